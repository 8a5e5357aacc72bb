#include "model/files/npy.h"

#include <gmock/gmock.h>

#include "support/npy_files.h"

namespace opfuzz {
namespace {

using test::npy;

TEST(Npy, ReadsEitherMemoryOrderAndByteOrder) {
  const Operand expected = dense_operand({2, 3}, {DType::i32, {1, 2, 3, 4, 5, 6}});
  EXPECT_TRUE(npy_from_bytes(npy<int>("<i4", "(2, 3)", {1, 2, 3, 4, 5, 6}), "c") == expected);
  EXPECT_TRUE(npy_from_bytes(npy<int>("<i4", "(2, 3)", {1, 4, 2, 5, 3, 6}, true), "fortran") ==
              expected);
  EXPECT_TRUE(npy_from_bytes(npy<int>(">i4", "(2L, 3L)",
                                      {1 << 24, 2 << 24, 3 << 24, 4 << 24, 5 << 24, 6 << 24}),
                             "big") == expected);
}

TEST(Npy, ReadsScalarsAndEmptyArrays) {
  EXPECT_TRUE(npy_from_bytes(npy<float>("<f4", "()", {2.5}), "0-d") ==
              dense_operand({}, {DType::f32, {2.5}}));
  EXPECT_EQ(npy_from_bytes(npy<float>("<f4", "(3, 0)", {}, true), "empty").shape, (Shape{3, 0}));
}

TEST(Npy, TakesRawWordsAsTheStatedType) {
  EXPECT_EQ(
      npy_from_bytes(npy<uint16_t>("|V2", "(1,)", {0x3fc0}), "raw", DType::bf16).values.value(0),
      1.5);
}

TEST(Npy, RefusesWithTheCause) {
  const std::vector<std::pair<std::string, const char*>> files{
      {"hello", "not a .npy file"},
      {"PK\3\4", "zip archive"},
      {npy<float>("<f4", "(3,)", {1, 2}), "needs 12 bytes of data, but the file has 8"},
      {npy<float>("<f4", "(3,)", {}).substr(0, 20), "cut short"},
      {npy<float>("<c8", "(1,)", {1, 2}), "'<c8' is not one of opfuzz's types"},
      {npy<uint16_t>("|V2", "(1,)", {0}), "give --dtype"},
      {npy<float>("<f4", "(99999, 99999)", {}), "more than 2^30 elements"},
      {npy<float>("<f4", "(1,1,1,1,1,1,1)", {1}), "the limit is 6"},
  };
  for (const auto& file : files) {
    EXPECT_THAT([&] { npy_from_bytes(file.first, "x.npy"); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(file.second)));
  }
}

}  // namespace
}  // namespace opfuzz
