#include "execution/local_executor.h"

#include <fmt/format.h>

#include "model/packing.h"

namespace opfuzz {

namespace {

void* allocate(const opfuzz_call* call, size_t bytes, size_t alignment) {
  const auto& invocation = static_cast<const Invocation&>(*call);
  return invocation.memory.allocate(bytes, alignment, invocation.poison,
                                    invocation.target.limits.over_read_bytes);
}

}  // namespace

LocalExecutor::LocalExecutor(KernelLibrary library, Heartbeat* heartbeat)
    : library_(std::move(library)),
      heartbeat_(heartbeat != nullptr ? heartbeat : &own_heartbeat_) {}

template <class Action>
void LocalExecutor::in_kernel(const Action& action) {
  heartbeat_->beat();
  leaks_.before_kernel();
  fesetmode(modes_);
  action();
  *modes_ = KernelLibrary::take_modes();
  leaks_.after_kernel();
  heartbeat_->beat();
}

void LocalExecutor::use_modes_of(const Target& target) {
  const auto key = std::tie(target.kernel, target.dtype, target.result_dtype);
  auto entry = modes_by_target_.find(key);
  if (entry == modes_by_target_.end()) entry = modes_by_target_.emplace(key, library_.modes).first;
  modes_ = &entry->second;
}

void LocalExecutor::place(const Target& target, const Call& call, Run run) {
  const size_t count = call.slots();
  while (arenas_.size() < count) arenas_.emplace_back();
  tensors_.resize(count);
  geometry_.resize(count);
  placed_.assign(count, nullptr);
  type_names_.resize(count);
  for (size_t slot = 0; slot < count; ++slot) {
    const Operand& operand = call.at(slot);
    const bool is_input = slot < call.inputs.size();
    DLTensor& tensor = tensors_[slot];
    tensor = {.device = {kDLCPU, 0}, .ndim = -1};
    Heartbeat::Region& region = heartbeat_->operands[slot % heartbeat_->operands.size()];
    region = {};
    const Arrangement arrangement = target.arrangement(call, slot);
    type_names_[slot] = name_of(arrangement.dtype).data();
    if (!operand.present) continue;
    Arena& arena = arenas_[operand.alias < 0 ? slot : operand.alias];
    if (operand.alias < 0) {
      const bool is_flipped = run.flipped_slot == static_cast<int64_t>(slot);
      const Poison poison = poison_of(call, run.number + (is_flipped ? 1 : 0));
      arena.place(operand, is_input, poison_bits(operand.dtype, poison, is_input), arrangement);
    }
    placed_[slot] = &arena;
    region.begin = reinterpret_cast<uintptr_t>(arena.span().data());
    region.end = region.begin + arena.span().size();
    geometry_[slot] = {operand.shape, operand.strides};
    tensor.data = arena.start() - operand.placement.byte_offset;
    tensor.byte_offset = operand.placement.byte_offset;
    tensor.ndim = operand.shape.rank();
    tensor.dtype = {info(operand.dtype).dlpack_code,
                    static_cast<uint8_t>(8 * size_of(operand.dtype)), 1};
    tensor.shape = geometry_[slot][0].begin();
    tensor.strides = geometry_[slot][1].begin();
  }
}

opfuzz_status LocalExecutor::invoke(const Target& target, const Call& call, Run run, void** state) {
  attribute_values_ = call.attributes;
  attributes_.clear();
  for (size_t i = 0; i < call.attributes.size(); ++i) {
    const Attribute& value = attribute_values_[i];
    attributes_.push_back({target.op->signature.attributes[i].name.c_str(), value.ints.data(),
                           value.ints.size(), value.real, value.text.c_str()});
  }
  inferred_.assign(call.outputs.size(), {.ndim = -1});
  message_.front() = '\0';
  const opfuzz_call arguments{.op = target.op->name.c_str(),
                              .inputs = tensors_.data(),
                              .num_inputs = call.inputs.size(),
                              .outputs = tensors_.data() + call.inputs.size(),
                              .num_outputs = call.outputs.size(),
                              .attributes = attributes_.data(),
                              .num_attributes = attributes_.size(),
                              .state = state,
                              .message = message_.data(),
                              .message_size = message_.size() - 1,
                              .kernel = target.kernel.c_str(),
                              .inferred_shapes = inferred_.data(),
                              .types = type_names_.data(),
                              .allocate = allocate};
  const Invocation invocation{arguments, target,      call,    poison_of(call, run.number),
                              placed_,   *heartbeat_, guarded_};
  opfuzz_status status = OPFUZZ_ERROR;
  std::exception_ptr from_front_end;

  in_kernel([&] {
    try {
      status = library_.run(&invocation);
    } catch (const KernelFault&) {
      from_front_end = std::current_exception();
    } catch (const TooSlow&) {
      from_front_end = std::current_exception();
    } catch (const SetUpError&) {
      from_front_end = std::current_exception();
    } catch (const std::exception& error) {
      *fmt::format_to_n(message_.data(), message_.size() - 1, "it threw: {}", error.what()).out =
          '\0';
    }
  });
  if (from_front_end) std::rethrow_exception(from_front_end);
  return status;
}

std::optional<Failure> LocalExecutor::collect(const Signature& signature, const Call& call,
                                              std::vector<Elements>& outputs) {
  const size_t inputs = call.inputs.size();
  const auto name = [&](size_t slot) { return signature.describe_slot(call, slot); };
  outputs.resize(call.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Operand& output = call.outputs[i];
    if (inferred_[i].ndim >= 0) {
      const Shape reported(std::span(inferred_[i].extents, std::min(inferred_[i].ndim, kMaxRank)));
      if (reported != output.shape || inferred_[i].ndim > kMaxRank) {
        return Failure{
            .kind = FailureKind::wrong_shape,
            .message = fmt::format("inferred the shape {} for {}, which is {}", to_string(reported),
                                   name(inputs + i), to_string(output.shape))};
      }
    }
    arenas_[output.alias < 0 ? inputs + i : output.alias].read(outputs[i]);
  }
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    const Operand& operand = call.at(slot);
    if (!operand.present || operand.alias >= 0) continue;
    const bool must_stay = slot < inputs && call.outputs[0].alias != static_cast<int>(slot);
    if (must_stay && !arenas_[slot].is_unchanged(scratch_)) {
      return Failure{.kind = FailureKind::input_modified, .message = "changed " + name(slot)};
    }
    if (auto stray = arenas_[slot].find_stray_write([&] { return name(slot); }))
      return Failure{.kind = FailureKind::out_of_bounds, .message = std::move(*stray)};
  }
  return guarded_.find_stray_write();
}

std::string LocalExecutor::given_reason() const {
  return message_.front() == '\0' ? "it gave no reason" : printable(message_.data());
}

void LocalExecutor::execute(const Target& target, const Case& c, Run run, Execution& execution) {
  execution.failure.reset();
  execution.refusal.reset();
  use_modes_of(target);
  execution.outputs.resize(c.calls.size());
  void* state = nullptr;
  guarded_.reset();
  size_t done = 0;
  for (; done < c.calls.size(); ++done) {
    const bool is_packed = has_packed_types(c.calls[done]);
    if (is_packed) packed_ = packed(c.calls[done]);
    const Call& call = is_packed ? packed_ : c.calls[done];
    heartbeat_->call = done;
    try {
      place(target, call, run);
    } catch (const Error& no_memory) {
      execution.refusal = {Refusal::no_memory, no_memory.what()};
      break;
    }
    try {
      const opfuzz_status status = invoke(target, call, run, &state);
      if (status == OPFUZZ_OK) {
        execution.failure = collect(target.op->signature, call, execution.outputs[done]);
        for (size_t i = 0; is_packed && !execution.failure && i < call.outputs.size(); ++i)
          unpack(c.calls[done].outputs[i], execution.outputs[done][i]);
      } else if (status == OPFUZZ_UNSUPPORTED || status == OPFUZZ_SKIPPED) {
        execution.refusal = {status == OPFUZZ_SKIPPED ? Refusal::skipped : Refusal::declined,
                             given_reason()};
      } else {
        execution.failure = Failure{.kind = FailureKind::error,
                                    .message = "failed on valid input: " + given_reason()};
      }
    } catch (const KernelFault& fault) {
      execution.failure = fault.failure;
    } catch (const TooSlow& slow) {
      execution.refusal = {Refusal::declined, slow.reason, true};
    }
    if (execution.failure) execution.failure->call = done;
    if (execution.failure || execution.refusal) break;
  }
  execution.outputs.resize(done);
  if (state != nullptr && library_.release != nullptr) in_kernel([&] { library_.release(state); });
  leaks_.abort_if_leaked();
}

}  // namespace opfuzz
