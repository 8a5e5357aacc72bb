// Element by element, on several inputs.

#include <cmath>
#include <csignal>

#include "zoo/fault.h"

namespace zoo {
namespace {

using enum Kind;

Fault flat_rank("mul", "flat_path_rank", shape, 2, "pytorch/executorch/pull/11590");
Fault keeps_shape("sub", "keeps_shape", stale_state, 6, "pytorch/executorch/issues/10421");
Fault one_layout("add", "one_layout_for_both", layout, 4, "pytorch/pytorch/pull/64100");
Fault swaps_scalar("sub", "swaps_scalar", shape, 3);
Fault middle_axis("add", "middle_broadcast", combination, 6);
Fault zero_stride("add", "zero_stride_as_scalar", layout, 5);
Fault copies_first("add", "copies_b_first", aliasing, 2);
Fault same_pointer("sub", "same_pointer_is_zero", combination, 2);
Fault skips_zero("mul", "skips_zero", special_value, 2);
Fault row_tail("mul", "broadcast_row_tail", combination,
               [](Drawn p) { return p.width + p.remainder + 2; });
Fault fast_quotient("div", "huge_divisor_gives_zero", magnitude, 2);
Fault maximum_nan("maximum", "loses_nan", special_value, 2, "apache/tvm/issues/19579");
Fault through_float("add_i32", "through_f32", precision, 2);
Fault blends("where", "blends", special_value, 3);
Fault unguarded_exp("swiglu", "unguarded_exp", magnitude, 2, "ggml-org/llama.cpp/pull/17344");
Fault short_offset("swiglu", "offset_past_2_31", layout, 4, "vllm-project/vllm/pull/53409");
Fault wrong_tail("swiglu", "wrong_tail", remainder, 46);
Fault crashing_tail("swiglu", "crashing_tail", remainder, 46);
Fault half_truncates("swiglu_f16", "truncates", rounding, 2);
Fault half_flushes("swiglu_f16", "flushes", magnitude, 2);

/// An input as the loop reads it, by the output's row-major positions.
In stretched(Args args, size_t input) {
  const In x = args.in(input);
  const Shape shape = args.out().shape();
  if (one_layout && input == 1 && args.in(0).is_dense() && args.in(0).shape() == x.shape())
    return packed(x);
  if (zero_stride && x.rank() > 0 && x.shape(-1) > 1 && x.stride(-1) == 0)
    return In(x.data(), {}).broadcast_to(shape);
  const In view = x.broadcast_to(shape);
  if (middle_axis && input == middle_axis.operand && x.rank() >= 3 && x.shape(-2) == 1 &&
      x.shape(-1) > 1 && shape[-2] > 1)
    return {view.data(), shape, view.strides().with(-3, 0)};
  return view;
}

void combine(Args args, float (*function)(float, float)) {
  const Out y = args.out();
  if (y.size() == 0) return;
  const In a = stretched(args, 0);
  const In b = stretched(args, 1);
  for (const Index& i : y.indices()) {
    const float right = b[i];
    if (copies_first) y[i] = right;
    y[i] = function(a[i], right);
  }
}

void add(Args args) {
  combine(args, [](float a, float b) { return a + b; });
}

void sub(Args args) {
  const In a = args.in(0);
  const In b = args.in(1);
  const int64_t size = args.out().size();
  if (keeps_shape && size > 0) {
    if (!args.is_first_call() && a.size() < size && b.size() < size)
      report_shape(args.call, a.shape());
    args.memory();
  }
  if (same_pointer && a.data() == b.data()) return combine(args, [](float, float) { return 0.0F; });
  if (swaps_scalar && a.size() == 1 && b.size() > 1)
    return combine(args, [](float p, float q) { return q - p; });
  combine(args, [](float p, float q) { return p - q; });
}

void mul(Args args) {
  const In a = args.in(0);
  const In b = args.in(1);
  const Out y = args.out();
  if (flat_rank && y.size() > 0 && a.size() == y.size() && b.size() == y.size())
    report_shape(args.call, a.shape());
  combine(args, [](float p, float q) {
    return skips_zero && q == 0 ? std::copysign(1.0F, p) * q : p * q;
  });
  const In column = args.in(row_tail.operand);
  if (row_tail && y.size() > 0 && column.size() > 1 && column.shape(-1) == 1 &&
      row_tail.leaves_remainder(y.shape(-1)))
    y[y.size() - 1] = 0;
}

void divide(Args args) {
  combine(args, [](float a, float b) {
    return fast_quotient && std::fabs(b) > 0x1p126F ? a * (0 / b) : a / b;
  });
}

void maximum(Args args) {
  combine(args, [](float a, float b) { return a > b || (std::isnan(a) && !maximum_nan) ? a : b; });
}

void add_i32(Args args) {
  const Tensor<i32> y = args.out<i32>();
  const auto a = args.in<i32>(0).broadcast_to(y.shape());
  const auto b = args.in<i32>(1).broadcast_to(y.shape());
  for (const Index& i : y.indices()) {
    const int64_t sum = int64_t{a[i]} + b[i];
    y[i] = static_cast<i32>(through_float ? static_cast<int64_t>(static_cast<float>(sum)) : sum);
  }
}

void where(Args args) {
  const Out y = args.out();
  const auto condition = args.in<bool>(0).broadcast_to(y.shape());
  const In a = args.in(1).broadcast_to(y.shape());
  const In b = args.in(2).broadcast_to(y.shape());
  for (const Index& i : y.indices()) {
    y[i] = condition[i] ? a[i] : b[i];
    if (blends) y[i] += 0 * (condition[i] ? b[i] : a[i]);
  }
}

float gated(float gate, float up) {
  // A vector exp builds its result's exponent with a shift, which wraps.
  const float argument =
      unguarded_exp && std::isfinite(gate) ? std::remainder(-gate, 177.4F) : -gate;
  return gate / (1 + std::exp(argument)) * up;
}

void swiglu(Args args) {
  const In gate = args.in(0);
  const In up = args.in(1);
  const Out y = args.out();
  const bool has_seven_left = y.size() > 16 && y.size() % 8 == 7;
  if (crashing_tail && has_seven_left) std::raise(SIGSEGV);
  for (const Index& i : y.indices()) {
    const int64_t offset = offset_of(i, gate.strides());
    y[i] = gated(gate.data()[short_offset ? static_cast<int32_t>(offset) : offset], up[i]);
  }
  if (wrong_tail && has_seven_left) y[y.size() - 1] = y[y.size() - 2];
}

void swiglu_f16(Args args) {
  const auto gate = args.in<f16>(0);
  const auto up = args.in<f16>(1);
  const Tensor<f16> y = args.out<f16>();
  for (const Index& i : y.indices()) {
    const float result = gated(gate[i], up[i]);
    y[i] = half_truncates ? truncated<f16>(result) : f16(result);
    if (half_flushes && std::fabs(result) < 0x1p-14F) y[i] = 0;
  }
}

[[maybe_unused]] const bool added = add_kernels({
    {"add", add, kInPlace},
    {"add", add_i32, kInPlace, "i32"},
    {"sub", sub, kInPlace},
    {"mul", mul, kInPlace},
    {"div", divide, kInPlace},
    {"maximum", maximum, kInPlace},
    {"where", where},
    {"swiglu", swiglu, kInPlace},
    {"swiglu", swiglu_f16, kInPlace, "f16"},
});

}  // namespace
}  // namespace zoo
