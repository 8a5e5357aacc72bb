#include <opfuzz/oracles/oracle.h>

#include "properties/shrinking/passes.h"

namespace opfuzz::shrink {

Edits::Edits(const Target& for_target, const Case& of, const Failure& failure)
    : target(for_target), current(of), failure_(failure) {}

std::vector<int64_t> Edits::suspects(size_t call) const {
  std::vector<int64_t> positions(current.calls[call].inputs.size(), -1);
  if (call != failure_.call || failure_.position < 0) return positions;
  const Oracle oracle(*target.op, current.calls[call], target.numerics);
  for (const Source& source : oracle.sources(failure_.output, failure_.position, 1)) {
    positions[source.input] = source.position;
  }
  return positions;
}

void Edits::add(size_t call, CallEdit edit) {
  list.emplace_back([&target = target, call, edit = std::move(edit)](Case& c) {
    edit(c.calls[call]);
    const std::vector<Operand>& edited = c.calls[call].inputs;
    for (size_t i = 0; i < edited.size(); ++i) {
      if (!target.input_limit(i).constant) continue;
      for (Call& other : c.calls) {
        require(i < other.inputs.size(), "the calls have different inputs");
        other.inputs[i] = edited[i];
      }
    }
  });
}

void Edits::add_here_and_everywhere(size_t call, const CallEdit& edit) {
  if (current.calls.size() > 1) {
    list.emplace_back([edit](Case& c) {
      for (Call& each : c.calls) edit(each);
    });
  }
  if (current.calls.size() > 2) {
    list.emplace_back([edit, shape = current.calls[call].inputs[0].shape](Case& c) {
      for (Call& each : c.calls) {
        if (each.inputs[0].shape == shape) edit(each);
      }
    });
  }
  add(call, edit);
}

}  // namespace opfuzz::shrink
