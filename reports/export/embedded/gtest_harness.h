// Written by `opfuzz export`. It needs only C++17 and GoogleTest:
//   c++ -std=c++17 THIS_FILE ./my_plugin.so -lgtest -lgtest_main
// In place of a plugin, define opfuzz_run to call your kernel.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>
#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

// Laid out as DLPack's DLTensor. Elements start at data + byte_offset, and strides count elements.
struct KernelTensor {
  void* data;
  int32_t device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
};
struct KernelAttribute {
  const char* name;
  const int64_t* ints;
  size_t num_ints;
  double real;
  const char* text;
};
struct KernelShape {
  int32_t ndim;
  int64_t extents[6];
};
struct KernelCall {
  const char* op;
  const KernelTensor* inputs;
  size_t num_inputs;
  const KernelTensor* outputs;
  size_t num_outputs;
  const KernelAttribute* attributes;
  size_t num_attributes;
  void** state;
  char* message;
  size_t message_size;
  const char* kernel;
  KernelShape* inferred_shapes;
  const char* const* types;
  void* (*allocate)(const KernelCall* call, size_t bytes, size_t alignment);
};
// Returns 0 for success, 1 to decline the call, or 2 for an error.
extern "C" int opfuzz_run(const KernelCall* call);
extern "C" __attribute__((weak)) void opfuzz_release(void* state);

namespace {

enum : uint64_t { kRange = 1, kNan = 2, kPlusInfinity = 4, kMinusInfinity = 8 };

// For a float, `top` has the bits of its greatest value. Greater magnitudes are NaN.
struct Type {
  const char* name;
  uint8_t code, bits;
  uint64_t top;
};
struct Attribute {
  const char* name;
  std::vector<int64_t> ints;
  double real;
  const char* text;
};
struct Operand {
  const char* name;
  Type type;
  std::vector<int64_t> shape, strides;
  size_t capacity, start, byte_offset;
  int alias;
  uint64_t poison[2];
  // In row-major order: an input's bits, or an output's lowest bits, highest bits and flags.
  std::vector<uint64_t> data;
};
struct Call {
  std::vector<Attribute> attributes;
  std::vector<Operand> inputs, outputs;
};

// Page-aligned, and between inaccessible pages where the system has them.
inline std::shared_ptr<char> allocate(size_t bytes) {
  constexpr size_t kGuard = 65536;
  const size_t total = bytes + 2 * kGuard;
#ifdef MAP_ANONYMOUS
  char* all =
      static_cast<char*>(mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (all == MAP_FAILED || mprotect(all + kGuard, bytes, PROT_READ | PROT_WRITE) != 0)
    return nullptr;
  return {all + kGuard, [=](char*) { munmap(all, total); }};
#else
  char* all = new char[total];
  return {all + kGuard - reinterpret_cast<uintptr_t>(all) % kGuard, [=](char*) { delete[] all; }};
#endif
}

// What the kernel's instance has asked for.
std::vector<std::shared_ptr<char>> guarded;

inline void* allocate_guarded(const KernelCall* /*call*/, size_t bytes, size_t /*alignment*/) {
  constexpr size_t kPage = 65536;
  const size_t capacity = (bytes / kPage + 2) * kPage;
  char* memory = guarded.emplace_back(allocate(capacity)).get();
  return memory == nullptr ? nullptr : std::memset(memory, 0xa5, capacity);
}

inline size_t byte_of(const Operand& operand, size_t position) {
  int64_t offset = 0;
  for (size_t axis = operand.shape.size(); axis-- > 0; position /= operand.shape[axis])
    offset += static_cast<int64_t>(position % operand.shape[axis]) * operand.strides[axis];
  return operand.start + offset * (operand.type.bits / 8);
}

inline bool accepts(const Type& type, const uint64_t* accepted, uint64_t bits) {
  const uint64_t sign = uint64_t{1} << (type.bits - 1), flags = accepted[2];
  const auto order = [&](uint64_t each) {
    if (type.top != 0 && (each & sign) != 0) return ~each & (sign - 1);
    return type.top != 0 || type.code == 0 ? each ^ sign : each;
  };
  const bool has_unsigned_zero = type.code == 11 || type.code == 13;
  if (has_unsigned_zero ? bits == sign : type.top != 0 && (bits & ~sign) > type.top)
    return (flags & kNan) != 0;
  const bool is_infinite =
      type.top != 0 && type.code != 10 && !has_unsigned_zero && (bits & ~sign) == type.top;
  if (is_infinite && (flags & ((bits & sign) != 0 ? kMinusInfinity : kPlusInfinity)) != 0)
    return true;
  return (flags & kRange) != 0 && order(accepted[0]) <= order(bits) &&
         order(bits) <= order(accepted[1]);
}

inline void make_call(const char* op, const char* kernel, const Call& call, int turn,
                      void** state) {
  const size_t inputs = call.inputs.size();
  std::vector<Operand> operands = call.inputs;
  operands.insert(operands.end(), call.outputs.begin(), call.outputs.end());
  std::vector<std::shared_ptr<char>> memory(operands.size());
  std::vector<std::vector<char>> expected(operands.size());
  std::vector<KernelTensor> tensors(operands.size(),
                                    {nullptr, 1, 0, -1, 0, 0, 0, nullptr, nullptr, 0});
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    Operand& operand = operands[slot];
    const size_t size = operand.type.bits / 8;
    if (operand.name == nullptr) continue;
    if (operand.alias >= 0) {
      memory[slot] = memory[operand.alias];
      operand.start = operands[operand.alias].start;
    } else {
      char* bytes = (memory[slot] = allocate(operand.capacity)).get();
      ASSERT_NE(memory[slot], nullptr) << "out of memory";
      for (size_t at = 0; at < operand.capacity; at += size)
        std::memcpy(bytes + at, &operand.poison[turn % 2], size);
      for (size_t i = 0; slot < inputs && i < operand.data.size(); ++i)
        std::memcpy(bytes + byte_of(operand, i), &operand.data[i], size);
      expected[slot].assign(bytes, bytes + operand.capacity);
    }
    tensors[slot] = {memory[slot].get() + operand.start - operand.byte_offset,
                     1,
                     0,
                     static_cast<int32_t>(operand.shape.size()),
                     operand.type.code,
                     operand.type.bits,
                     1,
                     operand.shape.data(),
                     operand.strides.data(),
                     operand.byte_offset};
  }
  std::vector<const char*> types;
  for (const Operand& operand : operands)
    types.push_back(operand.name == nullptr ? "" : operand.type.name);
  std::vector<KernelAttribute> attributes;
  for (const Attribute& each : call.attributes)
    attributes.push_back({each.name, each.ints.data(), each.ints.size(), each.real, each.text});
  std::vector<KernelShape> inferred(call.outputs.size(), {-1, {}});
  char message[1024] = "";
  const KernelCall arguments{op,
                             tensors.data(),
                             inputs,
                             tensors.data() + inputs,
                             call.outputs.size(),
                             attributes.data(),
                             attributes.size(),
                             state,
                             message,
                             sizeof message - 1,
                             kernel,
                             inferred.data(),
                             types.data(),
                             allocate_guarded};
  const int status = opfuzz_run(&arguments);
  if (status == 1) GTEST_SKIP() << "the kernel declined: " << message;
  if (status == 3) GTEST_SKIP() << "this machine cannot run the kernel: " << message;
  ASSERT_EQ(status, 0) << message;

  for (size_t slot = inputs; slot < operands.size(); ++slot) {
    const Operand& output = operands[slot];
    const KernelShape& shape = inferred[slot - inputs];
    if (shape.ndim >= 0) {
      ASSERT_LE(shape.ndim, 6);
      ASSERT_EQ(std::vector<int64_t>(shape.extents, shape.extents + shape.ndim), output.shape)
          << output.name;
    }
    for (size_t i = 0; i < output.data.size() / 3; ++i) {
      const uint64_t* accepted = &output.data[3 * i];
      const size_t at = byte_of(output, i);
      uint64_t bits = 0;
      std::memcpy(&bits, memory[slot].get() + at, output.type.bits / 8);
      std::memcpy(&expected[output.alias < 0 ? slot : output.alias][at], &bits,
                  output.type.bits / 8);
      ASSERT_TRUE(accepts(output.type, accepted, bits))
          << "element " << i << " of " << output.name << std::hex << " has the bits 0x" << bits
          << ", outside 0x" << accepted[0] << " to 0x" << accepted[1] << " with flags 0x"
          << accepted[2];
    }
  }
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    ASSERT_TRUE(std::equal(expected[slot].begin(), expected[slot].end(), memory[slot].get()))
        << "a stray write into or beside " << operands[slot].name;
  }
}

inline void run(const char* op, const char* kernel, const std::vector<Call>& calls, int runs) {
  for (int turn = 0; turn < runs; ++turn) {
    void* state = nullptr;
    for (const Call& call : calls) {
      if (!testing::Test::HasFailure() && !testing::Test::IsSkipped())
        make_call(op, kernel, call, turn, &state);
    }
    if (state != nullptr && opfuzz_release != nullptr) opfuzz_release(state);
    guarded.clear();
  }
}

}  // namespace
