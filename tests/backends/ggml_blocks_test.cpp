#include <dlfcn.h>
#include <gtest/gtest.h>
#include <opfuzz/core/encoding.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace opfuzz::test {
namespace {

/// The library is opened at run time, since linking would put the other libraries of its folder
/// before the system's.
decltype(opfuzz_encoding::decode) decoder_in_ggml(std::string type) {
  static void* const library = dlopen(OPFUZZ_GGML_BASE, RTLD_NOW);
  if (library == nullptr) return nullptr;
  if (type.ends_with("_k")) type.back() = 'K';
  return reinterpret_cast<decltype(opfuzz_encoding::decode)>(
      dlsym(library, ("dequantize_row_" + type).c_str()));
}

/// A fifth of the bytes are those that make a scale zero, subnormal, infinite or NaN.
Elements random_blocks(DType dtype, int64_t count) {
  constexpr std::array<uint8_t, 6> kEdges{0x00, 0x80, 0x7c, 0xfc, 0x7f, 0xff};
  std::mt19937 random;
  Elements blocks(dtype, count * encoding_of(dtype).bytes);
  std::generate_n(blocks.data(), blocks.size(), [&] {
    return static_cast<std::byte>(random() % 5 == 0 ? kEdges[random() % kEdges.size()] : random());
  });
  return blocks;
}

class BlockType : public testing::TestWithParam<std::string_view> {};

TEST_P(BlockType, IsDecodedAsGgmlDoes) {
  const DType dtype = parse_dtype(GetParam());
  const auto decode_by_ggml = decoder_in_ggml(std::string(GetParam()));
  ASSERT_NE(decode_by_ggml, nullptr);
  const Elements blocks = random_blocks(dtype, 4096);
  const Elements ours = decoded(blocks);
  Elements theirs(DType::f32, ours.size());
  decode_by_ggml(blocks.data(), reinterpret_cast<float*>(theirs.data()), theirs.size());
  for (int64_t i = 0; i < ours.size(); ++i) {
    // A NaN's sign and payload depend on the order of operands, and on whether an offset is negated
    // or subtracted. All else is equal to the bit, the signs of zeros included.
    if (ours.bits(i) == theirs.bits(i) ||
        (std::isnan(ours.value(i)) && std::isnan(theirs.value(i))))
      continue;
    FAIL() << "value " << i << " is " << element_text(DType::f32, ours.bits(i)) << ", and in ggml "
           << element_text(DType::f32, theirs.bits(i));
  }
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, BlockType, testing::ValuesIn(kBlockNames),
                         [](const auto& type) { return std::string(type.param); });

}  // namespace
}  // namespace opfuzz::test
