#include <opfuzz/gtest.h>

#include <cstring>

#include "device.h"

namespace vulkan {
namespace {

/// Kept across an instance's calls, so that a later call meets buffers of another size.
struct Buffers {
  Buffer gate;
  Buffer up;
  Buffer silu;
  Buffer y;
};

VkPipeline pipeline_for(size_t element_bytes) {
  static const std::vector<uint32_t> half{
#include "swiglu_f16.inc"
  };
  static const std::vector<uint32_t> single{
#include "swiglu_f32.inc"
  };
  static const std::array pipelines{make_pipeline(half), make_pipeline(single)};
  return pipelines.at(element_bytes == sizeof(float) ? 1 : 0);
}

enum class Variant : uint8_t { fused, unfused, flushing };

void swiglu(Variant variant, auto gate, auto up, auto y) {
  const size_t element_bytes = sizeof *y.data();
  const auto count = static_cast<uint32_t>(y.size());
  const size_t bytes = count * element_bytes;
  auto& buffers = opfuzz::state<Buffers>();
  const auto upload = [&](Buffer& buffer, const void* source) {
    buffer.reserve(bytes);
    std::memcpy(buffer.data(), source, bytes);
  };
  upload(buffers.gate, gate.data());
  upload(buffers.up, up.data());
  // The output goes up too, so that elements that are never written keep their poison.
  upload(buffers.y, y.data());

  VkPipeline pipeline = pipeline_for(element_bytes);
  if (variant == Variant::unfused) {
    buffers.silu.reserve(bytes);
    dispatch(pipeline, {&buffers.gate, &buffers.up, &buffers.silu},
             {.count = count, .applies_silu = VK_TRUE});
    dispatch(pipeline, {&buffers.silu, &buffers.up, &buffers.y},
             {.count = count, .multiplies = VK_TRUE});
  } else {
    dispatch(pipeline, {&buffers.gate, &buffers.up, &buffers.y},
             {count, VK_TRUE, VK_TRUE, variant == Variant::flushing ? VK_TRUE : VK_FALSE});
  }
  std::memcpy(static_cast<void*>(y.data()), buffers.y.data(), bytes);
}

OPFUZZ_DECLARE_ALL(R"(profile = "vulkan")");

/// Vulkan has no empty buffers.
constexpr const char* kLimits = "empty = false";

OPFUZZ_DECLARE(fused, swiglu, kLimits);
OPFUZZ_TEST(fused, swiglu, f32, f16)(auto gate, auto up, auto y) {
  swiglu(Variant::fused, gate, up, y);
};

OPFUZZ_DECLARE(unfused, swiglu, kLimits);
OPFUZZ_TEST(unfused, swiglu, f32, f16)(auto gate, auto up, auto y) {
  swiglu(Variant::unfused, gate, up, y);
};

OPFUZZ_DECLARE(flushing, swiglu, kLimits);
OPFUZZ_TEST(flushing, swiglu, f16)(auto gate, auto up, auto y) {
  swiglu(Variant::flushing, gate, up, y);
};

}  // namespace
}  // namespace vulkan
