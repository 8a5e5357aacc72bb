#include <opfuzz/gtest.h>
#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(soft_cap, "x[dims...] -> y", (Real, cap, real({30, 50}, 1, 100))) {
  op.formula([](const Value& x, const auto& attrs) { return attrs.cap * tanh(x / attrs.cap); });
}

OPFUZZ_TEST(Tour, soft_cap_backward, f32)(auto x, auto y, auto grad_y, auto grad_x, auto attrs) {
  for (int64_t i = 0; i < x.size(); ++i) {
    const float t = y[i] / static_cast<float>(attrs.cap);
    grad_x[i] = grad_y[i] * (1 - t * t);
  }
};
