#include "python_kernels.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <opfuzz/call.h>

#include <algorithm>

#include "allocations.h"
#include "conversions.h"
#include "returned.h"

namespace opfuzz::python {
namespace {

/// Null between calls. The GIL guards it.
const Invocation* running = nullptr;

/// Never destroyed, since a kernel may keep a tensor for as long as it likes.
Allocations& allocations() {
  static auto* const all = new Allocations;
  return *all;
}

/// The fields of an Operand of _frameworks/base.py.
nb::object operand_of(const Invocation& invocation, size_t slot) {
  const Operand& operand = invocation.call.at(slot);
  if (!operand.present) return nb::none();
  const Arena& arena = *invocation.arenas[slot];
  const int64_t element = size_of(operand.dtype);
  const int64_t start = (arena.start() - arena.watched().data()) / element;
  return nb::make_tuple(memoryview_of(arena.watched()), name_of(operand.dtype),
                        tuple_of(operand.shape), tuple_of(operand.strides), start,
                        std::min(start, operand.placement.byte_offset / element), operand.alias,
                        slot);
}

/// As DLPack's Python protocol has it: a consumer renames the capsule, and then owns the tensor.
nb::object dlpack_of(const Invocation& invocation, size_t slot) {
  struct Exported : DLManagedTensor {
    Shape shape;
    Strides strides;
  };
  constexpr const char* kName = "dltensor";
  const Operand& operand = invocation.call.at(slot);
  const size_t inputs = invocation.num_inputs;
  auto* exported = new Exported{{}, operand.shape, operand.strides};
  exported->deleter = [](DLManagedTensor* self) { delete static_cast<Exported*>(self); };
  DLTensor& tensor = exported->dl_tensor;
  tensor = slot < inputs ? invocation.inputs[slot] : invocation.outputs[slot - inputs];
  tensor.data = invocation.arenas[slot]->start();
  tensor.byte_offset = 0;
  tensor.shape = exported->shape.begin();
  tensor.strides = exported->strides.begin();
  return nb::steal(PyCapsule_New(exported, kName, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, kName) != 0)
      delete static_cast<Exported*>(PyCapsule_GetPointer(capsule, kName));
  }));
}

/// For a Stop tuple of _runner.py.
opfuzz_status stop(const Invocation& invocation, const nb::tuple& why) {
  const auto kind = nb::cast<std::string_view>(why[0]);
  const auto message = nb::cast<std::string>(why[1]);
  if (kind == "set_up") throw SetUpError(message);
  if (kind == "too_slow") throw TooSlow{message};
  if (kind == "declined") return status_of(invocation, [&] { throw Declined(message); });
  if (kind == "skipped") return status_of(invocation, [&] { skip(message); });
  const auto failure = std::ranges::find(kFailureNames, kind) - kFailureNames.begin();
  throw KernelFault{{.kind = static_cast<FailureKind>(failure),
                     .message = printable(message),
                     .printed = printable(nb::cast<std::string_view>(why[2]))}};
}

opfuzz_status run(nb::handle plugin, const Invocation& invocation) {
  const nb::gil_scoped_acquire gil;
  nb::list operands;
  for (size_t slot = 0; slot < invocation.call.slots(); ++slot)
    operands.append(operand_of(invocation, slot));
  nb::object answer;
  running = &invocation;
  try {
    answer = plugin.attr("run")(invocation.kernel, operands, invocation.num_inputs,
                                attributes_of(invocation.target.op->signature, invocation.call));
  } catch (const nb::python_error& error) {
    // The runner catches all that a kernel raises, so this is opfuzz's own.
    answer = nb::make_tuple("set_up", error.what());
  }
  running = nullptr;
  invocation.heartbeat.is_compiling = false;
  const std::optional<Failure> stray = allocations().check();
  if (nb::isinstance<nb::tuple>(answer)) return stop(invocation, nb::borrow<nb::tuple>(answer));
  if (stray) throw KernelFault{*stray};
  if (answer.is_none()) return OPFUZZ_OK;
  void*& state = *invocation.state;
  if (state == nullptr) state = new ReturnedTensors;
  static_cast<ReturnedTensors*>(state)->take(invocation, nb::borrow<nb::list>(answer));
  return OPFUZZ_OK;
}

void release(void* state) {
  const nb::gil_scoped_acquire gil;
  delete static_cast<ReturnedTensors*>(state);
}

}  // namespace

KernelLibrary library_of(nb::handle plugin) {
  return {nb::cast<std::string>(plugin.attr("origin")),
          nb::cast<std::string>(plugin.attr("manifest")),
          [plugin](const Invocation* invocation) { return run(plugin, *invocation); }, release};
}

void bind_calls(nb::module_& module) {
  module.def("allocate", [](std::string_view dtype, int64_t elements) {
    return running == nullptr ? nb::none()
                              : allocations().allocate(*running, parse_dtype(dtype), elements);
  });
  module.def("dlpack", [](size_t slot) { return dlpack_of(*running, slot); });
  module.def("show_progress", [] {
    if (running != nullptr) running->heartbeat.beats += 2;
  });
  module.def("set_compiling", [](bool is_compiling) {
    if (running != nullptr) running->heartbeat.is_compiling = is_compiling;
  });
}

}  // namespace opfuzz::python
