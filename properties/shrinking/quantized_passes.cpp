// The passes over blocks and scales, whose values mean something only together.

#include <algorithm>
#include <cmath>

#include "core/scale_fields.h"
#include "properties/shrinking/passes.h"

namespace opfuzz::shrink {
namespace {

/// Gives some blocks scales of 1, and with `levels` that byte everywhere else.
void make_plain(Elements& blocks, int64_t first, int64_t count, std::optional<int> levels) {
  const opfuzz_encoding& encoding = encoding_of(blocks.dtype());
  const ScaleFields scales(encoding);
  for (int64_t block = first; block < first + count; ++block) {
    std::byte* bytes = blocks.at(block * encoding.bytes);
    if (levels) std::memset(bytes, *levels, encoding.bytes);
    for (int64_t field = 0; field < scales.count; ++field) scales.set(bytes, field, 1);
  }
}

void add_plain_blocks(Edits& edits, size_t call, size_t input) {
  constexpr int64_t kMostSingles = 8;
  const Elements& blocks = edits.current.calls[call].inputs[input].values;
  const int64_t count = blocks.size() / encoding_of(blocks.dtype()).bytes;
  // Bytes that give levels of 0 or 1 in the usual formats.
  for (const std::optional<int> levels :
       std::initializer_list<std::optional<int>>{0x88, 0x00, 0x99, 0x11, 0x01, {}}) {
    edits.add(call,
              [=](Call& edited) { make_plain(edited.inputs[input].values, 0, count, levels); });
    for (int64_t block = 0; count > 1 && count <= kMostSingles && block < count; ++block)
      edits.add(call,
                [=](Call& edited) { make_plain(edited.inputs[input].values, block, 1, levels); });
  }
}

/// Brings the first of these scales near 1, and moves the others with it, so that the multipliers
/// stay.
void add_shift(Edits& edits, size_t call, std::vector<size_t> scales) {
  const Elements& first = edits.current.calls[call].inputs[scales[0]].values;
  if (first.size() == 0) return;
  edits.add(call, [scales, shift = -std::ilogb(first.value(0))](Call& edited) {
    for (const size_t input : scales) {
      Elements& values = edited.inputs[input].values;
      for (int64_t i = 0; i < values.size(); ++i) values.set(i, std::ldexp(values.value(i), shift));
    }
  });
}

}  // namespace

void simpler_quantization(Edits& edits) {
  const Operator& op = *edits.target.op;
  for (size_t call = 0; call < edits.current.calls.size(); ++call) {
    const std::vector<Operand>& inputs = edits.current.calls[call].inputs;
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (is_block(inputs[input].dtype)) add_plain_blocks(edits, call, input);
    }
    if (!op.requantizes()) continue;
    for (const size_t factor : op.multipliers[0]) add_shift(edits, call, {factor, op.result_scale});
    if (op.multipliers.size() > 1)
      add_shift(edits, call, {op.multipliers[0][0], op.multipliers[1][0], op.result_scale});
  }
}

}  // namespace opfuzz::shrink
