// Running sums of long rows, in blocks that pass on a carry.

#include <algorithm>

#include "zoo/long_rows/arithmetic.h"
#include "zoo/long_rows/slips.h"

namespace zoo {
namespace {

using enum Arithmetic;
using enum Kind;

constexpr int64_t kBlock = 64;

SumFault in_sums[]{
    {"cumsum_long", "carry_misses_term", long_logic, 4096, drops_at_boundary},
    {"cumsum_f16_lanes", "splits_overlap", long_logic, 2048, repeats_at_boundary},
};
LongFault half_carry("cumsum_long", "carry_in_f16", long_narrow, 2048);
LongFault stale_carry("cumsum_long", "one_block_has_stale_carry", long_logic, 32768);

void scan(Arithmetic arithmetic, std::span<float> row, bool is_exclusive) {
  const int64_t n = std::ssize(row);
  float carry = 0;
  float earlier_carry = 0;
  for (int64_t first = 0; first < n; first += kBlock) {
    const bool is_stale = stale_carry.at(n) && first == split_boundary(stale_carry, n);
    float base = is_stale ? earlier_carry : carry;
    if (half_carry.at(n)) base = f16(base);
    float local = 0;
    for (float& value : row.subspan(first, std::min(kBlock, n - first))) {
      const float before = local;
      local = add(arithmetic, local, value);
      value = add(arithmetic, base, is_exclusive ? before : local);
    }
    earlier_carry = carry;
    carry = add(arithmetic, carry, local);
  }
}

void cumsum(Args args, Arithmetic arithmetic) {
  const auto attrs = args.attrs<"cumsum">();
  const Shape shape = input_shape(args, 0);
  const Dims order = with_last({attrs.axis}, shape.rank());
  Row values = load(args, 0, order);
  if (values.empty()) return;
  const size_t n = shape[attrs.axis];
  Slips slips(Stage::total, shape.with(attrs.axis, 1).product());
  for (size_t start = 0; start < values.size(); start += n) {
    const std::span row(values.data() + start, n);
    if (attrs.reverse) std::ranges::reverse(row);
    scan(arithmetic, slips.apply(row), attrs.exclusive);
    if (attrs.reverse) std::ranges::reverse(row);
  }
  store(args, values, order);
}

[[maybe_unused]] const bool added =
    add_kernels({long_kernel<cumsum>("cumsum"), long_kernel<cumsum, f16_lanes>("cumsum")});

}  // namespace
}  // namespace zoo
