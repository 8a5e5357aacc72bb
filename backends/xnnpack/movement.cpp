#include "operator.h"

namespace xnnpack {
namespace {

/// Of three functions, the one for the tensor's element size.
template <class T>
auto by_size(const opfuzz::Tensor<T>& /*tensor*/, auto x8, auto x16, auto x32) {
  return sizeof(T) == 1 ? x8 : (sizeof(T) == 2 ? x16 : x32);
}
#define XNNPACK_SIZED(tensor, name) by_size(tensor, name##_x8, name##_x16, name##_x32)

OPFUZZ_DECLARE(nd, pad, XNNPACK_CONSTANT_PAD);
OPFUZZ_TEST(nd, pad, f32, f16, u8)(auto x, auto y, auto attrs) {
  const auto create_pad = [&](double value, xnn_operator_t* op) {
    const auto element = static_cast<typename decltype(y)::value_type>(value);
    return XNNPACK_SIZED(y, xnn_create_constant_pad_nd)(&element, kNoFlags, op);
  };
  const std::vector<size_t> pads = sizes(attrs.pads);
  run(create(create_pad, attrs.value), XNNPACK_SIZED(y, xnn_setup_constant_pad_nd), x.rank(),
      sizes(x.shape()).data(), pads.data(), pads.data() + x.rank(), x.data(), y.data());
};

int64_t row_from(auto tensor, int64_t axis) {
  return tensor.shape().range(opfuzz::normalize_axis(axis, tensor.rank()), tensor.rank()).product();
}

// Concat and split are a strided copy for each part, as in XNNPACK's own later releases.

OPFUZZ_DECLARE(nc, concat, XNNPACK_LIMITS);
OPFUZZ_TEST(nc, concat, f32, f16, u8)(const auto& parts, auto y, auto attrs) {
  const int64_t whole = row_from(y, attrs.axis);
  auto* next = y.data();
  for (const auto& part : parts) {
    const int64_t row = row_from(part, attrs.axis);
    run(create(XNNPACK_SIZED(y, xnn_create_copy_nc), row, row, whole, kNoFlags),
        XNNPACK_SIZED(y, xnn_setup_copy_nc), y.size() / whole, part.data(), next);
    next += row;
  }
};

OPFUZZ_DECLARE(nc, split, XNNPACK_LIMITS);
OPFUZZ_TEST(nc, split, f32, f16, u8)(auto x, const auto& parts, auto attrs) {
  const int64_t whole = row_from(x, attrs.axis);
  const auto* next = x.data();
  for (const auto& part : parts) {
    const int64_t row = row_from(part, attrs.axis);
    run(create(XNNPACK_SIZED(x, xnn_create_copy_nc), row, whole, row, kNoFlags),
        XNNPACK_SIZED(x, xnn_setup_copy_nc), x.size() / whole, next, part.data());
    next += row;
  }
};

}  // namespace
}  // namespace xnnpack
