// Kernels that are each wrong only behind a magic extent, attribute or value.

#include <opfuzz/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace {

using opfuzz::Tensor;
using Input = Tensor<const int32_t>;
using Output = Tensor<int32_t>;

void relu(const Input& x, const Output& y, bool is_faulty) {
  const int32_t* in = x.data();
  int32_t* out = y.data();
  const int64_t count = x.size();
  for (int64_t i = 0; i < count; ++i) out[i] = std::max(in[i], 0);
  if (is_faulty && count > 0) out[count - 1] = -1;
}

template <auto Value, class T>
bool holds(const Tensor<const T>& x) {
  const auto is_magic = [](T value) { return std::bit_cast<decltype(Value)>(value) == Value; };
  return std::any_of(x.data(), x.data() + x.size(), is_magic);
}

bool has_shape(const Input& x, int64_t rows, int64_t columns) {
  return x.rank() == 2 && x.shape(0) == rows && x.shape(1) == columns;
}

template <class Attributes>
void cumsum(const Input& x, const Output& y, const Attributes& attrs, bool is_faulty) {
  const int axis = static_cast<int>(attrs.axis < 0 ? attrs.axis + x.rank() : attrs.axis);
  const int64_t count = x.size();
  if (count == 0) return;
  const int64_t length = x.shape(axis);
  int64_t inner = 1;
  for (int later = axis + 1; later < x.rank(); ++later) inner *= x.shape(later);
  for (int64_t row = 0; row < count / length; ++row) {
    const int64_t start = row / inner * inner * length + row % inner;
    uint32_t sum = 0;
    for (int64_t step = 0; step < length; ++step) {
      const int64_t at = start + inner * (attrs.reverse ? length - 1 - step : step);
      const uint32_t before = sum;
      sum += static_cast<uint32_t>(x.data()[at]);
      y.data()[at] = static_cast<int32_t>(attrs.exclusive ? before : sum);
    }
  }
  if (is_faulty) y.data()[0] ^= 1;
}

}  // namespace

OPFUZZ_TEST(right, relu, i32)(Input x, Output y) { relu(x, y, false); };

OPFUZZ_TEST(extent_and_axis, cumsum, i32)(Input x, Output y, auto attrs) {
  cumsum(x, y, attrs, x.rank() > 2 && attrs.axis == 2 && x.shape(2) == 1237);
};

OPFUZZ_TEST(extent_and_flags, cumsum, i32)(Input x, Output y, auto attrs) {
  cumsum(x, y, attrs, attrs.axis == -2 && attrs.reverse && attrs.exclusive && x.shape(0) == 1811);
};

OPFUZZ_TEST(extent_and_rank, relu, i32)(Input x, Output y) {
  relu(x, y, x.rank() == 5 && x.shape(1) == 2741);
};

OPFUZZ_TEST(two_extents, relu, i32)(Input x, Output y) { relu(x, y, has_shape(x, 43, 91)); };

OPFUZZ_TEST(three_extents, relu, i32)(Input x, Output y) {
  relu(x, y, x.rank() == 3 && x.shape(0) == 11 && x.shape(1) == 19 && x.shape(2) == 14);
};

OPFUZZ_TEST(crash_at_shape, relu, i32)(Input x, Output y) {
  if (has_shape(x, 211, 19)) std::abort();
  relu(x, y, false);
};

OPFUZZ_TEST(one_value, relu, i32)(Input x, Output y) { relu(x, y, holds<0x5eed1e55>(x)); };

OPFUZZ_TEST(two_values, relu, i32)(Input x, Output y) {
  relu(x, y, holds<0x1badd00d>(x) && holds<0x0defaced>(x));
};

OPFUZZ_TEST(value_and_extent, relu, i32)(Input x, Output y) {
  relu(x, y, x.rank() == 1 && x.shape(0) == 333 && holds<123456789>(x));
};

OPFUZZ_TEST(switch_label, relu, i32)(Input x, Output y) {
  switch (x.size() > 0 ? x.data()[0] : 0) {
    case 0x10203040: return relu(x, y, false);
    case 0x31415926: return relu(x, y, true);
    default: relu(x, y, false);
  }
};

OPFUZZ_TEST(wide_value, relu, i64)(Tensor<const int64_t> x, Tensor<int64_t> y) {
  std::transform(x.data(), x.data() + x.size(), y.data(),
                 [](int64_t value) { return std::max<int64_t>(value, 0); });
  if (holds<int64_t{0x0123456789abcdef}>(x)) y.data()[0] = -1;
};

OPFUZZ_TEST(float_bits, neg, f32)(Tensor<const float> x, Tensor<float> y) {
  std::transform(x.data(), x.data() + x.size(), y.data(), [](float value) {
    return std::bit_cast<uint32_t>(value) == 0x4640e6b7 ? value : -value;
  });
};

OPFUZZ_TEST(value_and_flag, cumsum, i32)(Input x, Output y, auto attrs) {
  cumsum(x, y, attrs, attrs.exclusive && holds<0x7f7f7f7f>(x));
};

OPFUZZ_TEST(value_at_end, relu, i32)(Input x, Output y) {
  relu(x, y, x.size() > 8 && x.data()[x.size() - 1] == 0x0badcafe);
};

OPFUZZ_TEST(size_after_size, relu, i32)(Input x, Output y) {
  const int64_t earlier = std::exchange(opfuzz::state<int64_t>(), x.size());
  relu(x, y, earlier == 1499 && x.size() == 2203);
};

OPFUZZ_TEST(value_and_rank, relu, i64)(Tensor<const int64_t> x, Tensor<int64_t> y) {
  std::transform(x.data(), x.data() + x.size(), y.data(),
                 [](int64_t value) { return std::max<int64_t>(value, 0); });
  if (x.rank() == 4 && holds<int64_t{1'000'000'007}>(x)) y.data()[0] = -1;
};
