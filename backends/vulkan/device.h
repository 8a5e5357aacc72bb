#pragma once

// The least Vulkan that runs a compute shader on three buffers.

#include <vulkan/vulkan.h>

#include <array>
#include <cstddef>
#include <span>

namespace vulkan {

/// The shader's push constants.
struct Parameters {
  uint32_t count;
  VkBool32 applies_silu;
  VkBool32 multiplies;
  VkBool32 flushes;
};

/// Memory that the host and the device both see. It grows, and otherwise keeps its old contents.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { release(); }

  void reserve(size_t bytes);
  void* data() const { return data_; }
  VkBuffer handle() const { return buffer_; }

 private:
  void release();

  VkDevice device_ = VK_NULL_HANDLE;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  void* data_ = nullptr;
  size_t capacity_ = 0;
};

/// Lives as long as the process. Declines if there is no device with f16 arithmetic and storage.
VkPipeline make_pipeline(std::span<const uint32_t> spirv);

/// Returns once the host can read what the shader wrote.
void dispatch(VkPipeline pipeline, const std::array<const Buffer*, 3>& buffers,
              const Parameters& parameters);

}  // namespace vulkan
