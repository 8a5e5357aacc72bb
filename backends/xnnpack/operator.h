#pragma once

// Creates, sets up and runs XNNPACK's operators.

#include <opfuzz/gtest.h>
#include <xnnpack.h>

#include <cmath>
#include <memory>

/// XNNPACK may read XNN_EXTRA_BYTES past a tensor, and refuses empty axes.
#define XNNPACK_LIMITS "over_read_bytes = 16\nempty = false\n"
#define XNNPACK_CLAMPS XNNPACK_LIMITS "clamp = true\n"
/// An operator that requantizes takes multipliers from `low` to just below 256.
#define XNNPACK_MULTIPLIER(low) "multiplier = [" #low ", 255.99]\n"
/// A matrix with a stride between its rows, which is all that an `nc` operator sees.
#define XNNPACK_ROWS XNNPACK_LIMITS "layouts = \"padded\"\nmax_rank = 2\n"

#define XNNPACK_CONSTANT_PAD XNNPACK_LIMITS "attributes = { mode = ['constant'], pads.min = 0 }\n"
/// Without AVX-512, a term of sigmoid's exponential flushes to zero before the result does.
#define XNNPACK_SIGMOID "numerics.functions.sigmoid.abs = 1.5e-38\n"

namespace xnnpack {

inline constexpr uint32_t kNoFlags = 0;
inline constexpr float kNoMin = -INFINITY;
inline constexpr float kNoMax = INFINITY;

inline void check(xnn_status status) {
  if (status == xnn_status_success) return;
  if (status == xnn_status_invalid_parameter || status == xnn_status_unsupported_parameter)
    opfuzz::decline("XNNPACK refuses these parameters");
  if (status == xnn_status_unsupported_hardware)
    opfuzz::skip("XNNPACK has no such kernel for this processor");
  throw std::runtime_error("XNNPACK failed with status " + std::to_string(status));
}

struct Instance {
  std::vector<uint64_t> parameters;
  std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)> op{nullptr, xnn_delete_operator};
};

/// The instance's operator. It is kept while its parameters stay the same, so that later calls set
/// the same operator up again. Pointers must lead to operands that are declared constant.
template <class Create, class... Parameters>
xnn_operator_t create(Create create_operator, Parameters... parameters) {
  const auto bits = []<class T>(T parameter) -> uint64_t {
    if constexpr (std::is_pointer_v<T>) {
      return parameter != nullptr;
    } else {
      return std::bit_cast<uint64_t>(static_cast<double>(parameter));
    }
  };
  const std::vector<uint64_t> wanted{bits(parameters)...};
  auto& instance = opfuzz::state<Instance>();
  if (instance.op == nullptr || instance.parameters != wanted) {
    check(xnn_initialize(nullptr));
    xnn_operator_t op = nullptr;
    check(create_operator(parameters..., &op));
    instance.op.reset(op);
    instance.parameters = wanted;
  }
  return instance.op.get();
}

/// Runs on the calling thread.
template <class Setup, class... Arguments>
void run(xnn_operator_t op, Setup setup, Arguments... arguments) {
  check(setup(op, arguments..., nullptr));
  check(xnn_run_operator(op, nullptr));
}

/// The f32 or the f16 function, as the tensor's type needs.
template <class T>
auto by_type(const opfuzz::Tensor<T>& /*tensor*/, auto for_f32, auto for_f16) {
  if constexpr (sizeof(T) == sizeof(float)) {
    return for_f32;
  } else {
    return for_f16;
  }
}

/// The qs8 or the qu8 function, likewise.
template <class T>
auto by_sign(const opfuzz::Tensor<T>& /*tensor*/, auto for_i8, auto for_u8) {
  if constexpr (std::is_signed_v<T>) {
    return for_i8;
  } else {
    return for_u8;
  }
}

inline std::vector<size_t> sizes(const opfuzz::Dims& dims) { return {dims.begin(), dims.end()}; }

/// A tensor whose rows, along its last axis, are evenly spaced.
struct Rows {
  template <class T>
  explicit Rows(const opfuzz::Tensor<T>& x)
      : width(x.rank() == 0 ? 1 : x.shape(-1)), count(x.size() / width), stride(width) {
    // The stride of an axis of one element says nothing.
    for (int axis = 0; axis < x.rank() - 1; ++axis) {
      if (x.shape(axis) > 1) stride = x.stride(axis);
    }
  }
  int64_t width;
  int64_t count;
  int64_t stride;
};

/// Runs an `nc` operator whose input and output have one shape.
void run_rows(auto create_operator, auto setup, auto x, auto y, auto... parameters) {
  const Rows in(x);
  run(create(create_operator, in.width, in.stride, Rows(y).stride, parameters..., kNoFlags), setup,
      in.count, x.data(), y.data());
}

void run_binary(auto create_operator, auto setup, auto a, auto b, auto y, auto... parameters) {
  run(create(create_operator, parameters..., kNoFlags), setup, a.rank(), sizes(a.shape()).data(),
      b.rank(), sizes(b.shape()).data(), a.data(), b.data(), y.data());
}

/// XNNPACK lists its pads clockwise from the top.
xnn_operator_t create_window(auto create_operator, const opfuzz::Dims& kernel, const auto& attrs,
                             auto... rest) {
  return create(create_operator, attrs.pads[0], attrs.pads[3], attrs.pads[2], attrs.pads[1],
                kernel[0], kernel[1], attrs.strides[0], attrs.strides[1], rest..., kNoFlags);
}

}  // namespace xnnpack

/// An operator's two functions, and the same chosen between f32 and f16 by a tensor's type.
#define XNNPACK_PAIR(name) xnn_create_##name, xnn_setup_##name
#define XNNPACK_FLOAT(tensor, name) xnnpack::by_type(tensor, name##_f32, name##_f16)
#define XNNPACK_FLOAT_PAIR(tensor, name) \
  XNNPACK_FLOAT(tensor, xnn_create_##name), XNNPACK_FLOAT(tensor, xnn_setup_##name)
/// The same between qs8 and qu8.
#define XNNPACK_BYTE(tensor, name) xnnpack::by_sign(tensor, name##_qs8, name##_qu8)
#define XNNPACK_BYTE_PAIR(tensor, name) \
  XNNPACK_BYTE(tensor, xnn_create_##name), XNNPACK_BYTE(tensor, xnn_setup_##name)
