#include "device.h"

#include <opfuzz/call.h>

#include <algorithm>
#include <vector>

namespace vulkan {
namespace {

constexpr uint32_t kBindings = 3;
constexpr uint32_t kGroupSize = 64;
/// The least that every device allows.
constexpr uint32_t kMostGroups = 65535;

void check(VkResult result) {
  if (result != VK_SUCCESS)
    throw std::runtime_error("Vulkan failed with status " + std::to_string(result));
}

/// Calls a vkCreate function, and returns what it made.
template <class Parent, class Info, class Handle>
Handle create(VkResult (*function)(Parent, const Info*, const VkAllocationCallbacks*, Handle*),
              Parent parent, const std::type_identity_t<Info>& info) {
  Handle handle{};
  check(function(parent, &info, nullptr, &handle));
  return handle;
}

std::vector<VkPhysicalDevice> physical_devices() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  if (vkCreateInstance(&info, nullptr, &instance) != VK_SUCCESS) return {};
  uint32_t count = 0;
  if (vkEnumeratePhysicalDevices(instance, &count, nullptr) != VK_SUCCESS) return {};
  std::vector<VkPhysicalDevice> devices(count);
  check(vkEnumeratePhysicalDevices(instance, &count, devices.data()));
  return devices;
}

std::optional<uint32_t> compute_family(VkPhysicalDevice physical) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  for (uint32_t family = 0; family < count; ++family) {
    if ((families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return family;
  }
  return std::nullopt;
}

/// The first device that has f16, with all that a dispatch needs. It is never destroyed.
struct Device {
  Device() {
    for (VkPhysicalDevice candidate : physical_devices()) {
      const std::optional<uint32_t> family = compute_family(candidate);
      if (!family || !open(candidate, *family)) continue;
      make_layout();
      make_commands(*family);
      return;
    }
  }

  bool open(VkPhysicalDevice physical, uint32_t family) {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
    VkPhysicalDeviceVulkan11Features storage{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        .storageBuffer16BitAccess = VK_TRUE};
    const VkPhysicalDeviceVulkan12Features arithmetic{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &storage,
        .shaderFloat16 = VK_TRUE};
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &arithmetic,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queues};
    if (vkCreateDevice(physical, &info, nullptr, &handle) != VK_SUCCESS) return false;
    vkGetDeviceQueue(handle, family, 0, &queue);
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    return true;
  }

  void make_layout() {
    std::array<VkDescriptorSetLayoutBinding, kBindings> bindings{};
    for (uint32_t i = 0; i < kBindings; ++i)
      bindings.at(i) = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayout set_layout =
        create(vkCreateDescriptorSetLayout, handle,
               {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                .bindingCount = kBindings,
                .pBindings = bindings.data()});
    const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Parameters)};
    layout = create(vkCreatePipelineLayout, handle,
                    {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                     .setLayoutCount = 1,
                     .pSetLayouts = &set_layout,
                     .pushConstantRangeCount = 1,
                     .pPushConstantRanges = &constants});
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kBindings};
    const VkDescriptorSetAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = create(vkCreateDescriptorPool, handle,
                                 {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                  .maxSets = 1,
                                  .poolSizeCount = 1,
                                  .pPoolSizes = &size}),
        .descriptorSetCount = 1,
        .pSetLayouts = &set_layout};
    check(vkAllocateDescriptorSets(handle, &info, &set));
  }

  void make_commands(uint32_t family) {
    const VkCommandBufferAllocateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = create(vkCreateCommandPool, handle,
                              {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                               .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                               .queueFamilyIndex = family}),
        .commandBufferCount = 1};
    check(vkAllocateCommandBuffers(handle, &info, &commands));
  }

  uint32_t shared_memory_type(uint32_t allowed) const {
    constexpr VkFlags kShared =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) != 0 &&
          (memory.memoryTypes[type].propertyFlags & kShared) == kShared)
        return type;
    }
    opfuzz::skip("the device has no memory that the host can see");
  }

  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  VkPhysicalDeviceMemoryProperties memory{};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkDescriptorSet set = VK_NULL_HANDLE;
  VkCommandBuffer commands = VK_NULL_HANDLE;
};

const Device& device() {
  static const Device opened;
  if (opened.queue == VK_NULL_HANDLE)
    opfuzz::skip("there is no Vulkan 1.2 device with f16; mesa-vulkan-drivers has one");
  return opened;
}

}  // namespace

void Buffer::reserve(size_t bytes) {
  if (bytes <= capacity_) return;
  release();
  VkDevice handle = device().handle;
  buffer_ = create(vkCreateBuffer, handle,
                   {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                    .size = bytes,
                    .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(handle, buffer_, &needs);
  memory_ = create(vkAllocateMemory, handle,
                   {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                    .allocationSize = needs.size,
                    .memoryTypeIndex = device().shared_memory_type(needs.memoryTypeBits)});
  check(vkBindBufferMemory(handle, buffer_, memory_, 0));
  check(vkMapMemory(handle, memory_, 0, VK_WHOLE_SIZE, 0, &data_));
  capacity_ = bytes;
  device_ = handle;
}

void Buffer::release() {
  if (capacity_ == 0) return;
  vkDestroyBuffer(device_, buffer_, nullptr);
  vkFreeMemory(device_, memory_, nullptr);
  capacity_ = 0;
}

VkPipeline make_pipeline(std::span<const uint32_t> spirv) {
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = create(vkCreateShaderModule, device().handle,
                                 {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                  .codeSize = spirv.size_bytes(),
                                  .pCode = spirv.data()}),
                .pName = "main"},
      .layout = device().layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device().handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return pipeline;
}

void dispatch(VkPipeline pipeline, const std::array<const Buffer*, 3>& buffers,
              const Parameters& parameters) {
  const Device& gpu = device();
  std::array<VkDescriptorBufferInfo, kBindings> bound{};
  for (uint32_t i = 0; i < kBindings; ++i)
    bound.at(i) = {buffers.at(i)->handle(), 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = gpu.set,
                                   .descriptorCount = kBindings,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = bound.data()};
  vkUpdateDescriptorSets(gpu.handle, 1, &write, 0, nullptr);

  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(gpu.commands, &begin));
  vkCmdBindPipeline(gpu.commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(gpu.commands, VK_PIPELINE_BIND_POINT_COMPUTE, gpu.layout, 0, 1, &gpu.set,
                          0, nullptr);
  vkCmdPushConstants(gpu.commands, gpu.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof parameters,
                     &parameters);
  vkCmdDispatch(gpu.commands,
                std::min((parameters.count + kGroupSize - 1) / kGroupSize, kMostGroups), 1, 1);
  const VkMemoryBarrier written{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(gpu.commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &written, 0, nullptr, 0, nullptr);
  check(vkEndCommandBuffer(gpu.commands));

  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &gpu.commands};
  check(vkQueueSubmit(gpu.queue, 1, &submit, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(gpu.queue));
}

}  // namespace vulkan
