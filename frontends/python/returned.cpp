#include "returned.h"

#include <fmt/format.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "formula_casters.h"

namespace opfuzz::python {
namespace {

using Region = Heartbeat::Region;

template <class... Arguments>
[[noreturn]] void fail(FailureKind kind, fmt::format_string<Arguments...> text,
                       Arguments&&... arguments) {
  throw KernelFault{
      {.kind = kind, .message = fmt::format(text, std::forward<Arguments>(arguments)...)}};
}

bool overlap(Region a, Region b) { return std::max(a.begin, b.begin) < std::min(a.end, b.end); }

Region region_of(uintptr_t start, DType dtype, const Shape& shape, const Strides& strides) {
  const Span span = span_of(shape, strides);
  return {start + span.begin * size_of(dtype), start + span.end * size_of(dtype)};
}

Region region_of(const Arena& arena) {
  const auto begin = reinterpret_cast<uintptr_t>(arena.span().data());
  return {begin, begin + arena.span().size()};
}

std::string output_text(const Invocation& invocation, size_t output) {
  return invocation.target.op->signature.describe_slot(invocation.call,
                                                       invocation.num_inputs + output);
}

/// As `transpose` and `slice` do, which every framework gives as views.
bool only_moves(const Invocation& invocation, size_t output) {
  Formula formula;
  invocation.target.op->build(formula, invocation.call, invocation.target.numerics);
  return formula.is_movement(formula.outputs[output].node, invocation.call.outputs[output].dtype);
}

}  // namespace

void ReturnedTensors::check_aliasing(const Invocation& invocation, size_t output,
                                     Region region) const {
  const Call& call = invocation.call;
  // Operands take the same memory in every call, so a view of one says nothing about a later call.
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    const Arena* arena = invocation.arenas[slot];
    if (arena == nullptr || !overlap(region, region_of(*arena))) continue;
    if (arena == invocation.arenas[call.inputs.size() + output] || only_moves(invocation, output))
      return;
    fail(FailureKind::aliasing, "returned {} in the memory of {}", output_text(invocation, output),
         invocation.target.op->signature.describe_slot(call, slot));
  }
  for (size_t i = 0; i < tensors_.size(); ++i) {
    if (!overlap(region, tensors_[i].region)) continue;
    // The parts of one buffer may interleave, as the real and imaginary parts of a number do.
    const bool is_of_this_call = i + output >= tensors_.size();
    if (is_of_this_call && region.begin != tensors_[i].region.begin) continue;
    fail(FailureKind::aliasing, "returned {} in the memory of {}", output_text(invocation, output),
         is_of_this_call ? "another output" : "an earlier call's result, which is still in use");
  }
}

void ReturnedTensors::take(const Invocation& invocation, const nb::list& results) {
  const std::vector<Operand>& outputs = invocation.call.outputs;
  if (results.size() != outputs.size()) {
    fail(FailureKind::wrong_shape, "returned {}, and not {}",
         counted(static_cast<int64_t>(results.size()), "tensor"), outputs.size());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Operand& output = outputs[i];
    const auto result = nb::borrow<nb::tuple>(results[i]);
    if (const auto type = nb::cast<std::string_view>(result[1]); type != name_of(output.dtype)) {
      fail(FailureKind::wrong_type, "returned {} for {}, which is {}", type,
           output_text(invocation, i), name_of(output.dtype));
    }
    const auto shape = nb::cast<std::vector<int64_t>>(result[2]);
    if (!std::ranges::equal(shape, output.shape)) {
      fail(FailureKind::wrong_shape, "returned the shape [{}] for {}, which is {}",
           fmt::join(shape, ", "), output_text(invocation, i), to_string(output.shape));
    }
    const Strides strides = nb::cast<Strides>(result[3]);
    const auto address = nb::cast<uintptr_t>(result[4]);
    const auto home = nb::cast<uintptr_t>(result[5]);
    Region region = home == 0 ? Region{} : region_of(home, output.dtype, output.shape, strides);
    check_aliasing(invocation, i, region);
    const auto holds_it = [&](const Arena* arena) {
      return arena != nullptr && overlap(region, region_of(*arena));
    };
    if (std::ranges::any_of(invocation.arenas, holds_it)) region = {};
    tensors_.push_back({result[0], region});

    const Arena& arena = *invocation.arenas[invocation.num_inputs + i];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python gives addresses as numbers.
    const auto* from = reinterpret_cast<const std::byte*>(address);
    if (!overlap(region_of(address, output.dtype, output.shape, strides), region_of(arena))) {
      copy_strided(output.dtype, output.shape, from, strides, arena.start(), output.strides);
      continue;
    }
    Elements between(output.dtype, output.size());
    const Strides dense = dense_strides(output.shape);
    copy_strided(output.dtype, output.shape, from, strides, between.data(), dense);
    copy_strided(output.dtype, output.shape, between.data(), dense, arena.start(), output.strides);
  }
}

}  // namespace opfuzz::python
