// Kernels that pick, join or split along an axis.

#include <csignal>

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;

Fault negative_index("gather", "negative_index", boundary, 2, "apache/tvm/issues/19436");
Fault byte_index("gather", "index_in_8_bits", threshold, 258);
Fault assumes_run("gather", "ends_imply_run", combination, 6);
Fault divides("concat", "divides_by_empty", shape, 1, "microsoft/onnxruntime/issues/681");
Fault few_inputs("concat", "fixed_input_table", threshold, [](Drawn p) { return p.tile + 1; });
Fault equal_parts("concat", "assumes_equal_parts", boundary, 4);
Fault second_output("split", "keeps_second_shape", stale_state, 3, "google/XNNPACK/pull/10471");

void gather(Args args) {
  const In x = args.in(0);
  const auto picks = args.in<i64>(1);
  const Out y = args.out();
  if (y.size() == 0) return;
  const int axis = normalize_axis(args.attrs<"gather">().axis, x.rank());
  const auto resolved = [&](int64_t pick) {
    const int64_t index = picks[pick] + (picks[pick] < 0 && !negative_index ? x.shape(axis) : 0);
    return byte_index ? static_cast<uint8_t>(index) : index;
  };
  const bool is_run = assumes_run && resolved(picks.size() - 1) - resolved(0) == picks.size() - 1;
  const In inner(x.data(), x.shape().range(axis + 1, x.rank()),
                 x.strides().range(axis + 1, x.rank()));
  int64_t position = 0;
  for (const Index& outer : indices(x.shape().range(0, axis))) {
    for (int64_t pick = 0; pick < picks.size(); ++pick) {
      const int64_t offset = offset_of(outer, x.strides()) +
                             (is_run ? resolved(0) + pick : resolved(pick)) * x.stride(axis);
      for (int64_t i = 0; i < inner.size(); ++i) y[position++] = (&inner[i])[offset];
    }
  }
}

void concat(Args args) {
  const Out y = args.out();
  const int64_t axis = args.attrs<"concat">().axis;
  Dims joined;
  int64_t offset = 0;
  for (size_t input = 0; input < args.call.num_inputs && y.size() > 0; ++input) {
    const In part = args.in(input);
    if (divides && part.size() == 0) std::raise(SIGFPE);
    if (part.size() == 0) continue;
    if (few_inputs && joined.rank() == few_inputs.tile) return;
    if (equal_parts && !joined.empty()) offset = joined.rank() * joined[0];
    const Out place(y.data() + offset * y.stride(axis), part.shape(), y.strides());
    for (const Index& i : part.indices()) place[i] = part[i];
    joined.push_back(part.shape(axis));
    offset += part.shape(axis);
  }
}

void split(Args args) {
  const In x = args.in(0);
  const auto attrs = args.attrs<"split">();
  int64_t offset = 0;
  for (int output = 0; output < attrs.split.rank() && x.size() > 0; ++output) {
    const Out y = args.out(output);
    const In part = x.slice(attrs.axis, offset, offset + attrs.split[output]);
    for (const Index& i : y.indices()) y[i] = part[i];
    offset += attrs.split[output];
    if (!second_output || output != 1) continue;
    const bool has_grown = !args.is_first_call() && x.size() > args.memory().shape.product();
    if (has_grown) report_shape(args.call, args.memory().ints, 1);
    args.memory() = {x.shape(), y.shape()};
  }
}

[[maybe_unused]] const bool added =
    add_kernels({{"gather", gather}, {"concat", concat}, {"split", split}});

}  // namespace
}  // namespace zoo
