#include <gmock/gmock.h>
#include <opfuzz/core/tensor.h>
#include <opfuzz/generators/rapidcheck.h>
#include <opfuzz/model/layout.h>
#include <rapidcheck/gtest.h>

#include <numeric>
#include <set>

namespace opfuzz {
namespace {

using testing::ElementsAre;

std::vector<int> elements_of(const Tensor<int>& tensor) {
  std::vector<int> elements;
  for (const Index& i : tensor.indices()) elements.push_back(tensor[i]);
  return elements;
}

class TensorViews : public testing::Test {
 protected:
  std::array<int, 6> storage{0, 1, 2, 3, 4, 5};
  Tensor<int> matrix{storage.data(), {2, 3}};
};

TEST_F(TensorViews, IndexByCoordinatesOrByPosition) {
  EXPECT_EQ(matrix(1, 2), 5);
  EXPECT_EQ((matrix[Index{1, 0}]), 3);
  EXPECT_EQ(matrix.transpose({1, 0})[1], 3);
  EXPECT_EQ(matrix.shape(-1), 3);
}

TEST_F(TensorViews, Slice) {
  EXPECT_THAT(elements_of(matrix.slice(1, 1, 99)), ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(elements_of(matrix.slice(-1, -1, INT64_MIN, -2)), ElementsAre(2, 0, 5, 3));
  EXPECT_EQ(matrix.slice(0, 1, 1).size(), 0);
}

TEST_F(TensorViews, SelectLineAndBroadcast) {
  EXPECT_THAT(elements_of(matrix.select(1, 2)), ElementsAre(2, 5));
  EXPECT_THAT(elements_of(matrix.line(1, {1, 2})), ElementsAre(3, 4, 5));
  EXPECT_THAT(elements_of(matrix.select(0, 0).broadcast_to({2, 3})), ElementsAre(0, 1, 2, 0, 1, 2));
}

TEST_F(TensorViews, RankZeroHasOneElement) {
  EXPECT_THAT(elements_of(Tensor<int>(&storage[4], {})), ElementsAre(4));
}

TEST_F(TensorViews, RefuseWhatDoesNotFit) {
  EXPECT_THROW(matrix.transpose({0, 0}), InvalidCase);
  EXPECT_THROW(matrix.broadcast_to({2, 4}), InvalidCase);
  EXPECT_THROW(matrix.slice(2, 0, 1), InvalidCase);
}

RC_GTEST_PROP(Strides, OfAnOutputGiveEachElementItsOwnAddress, ()) {
  const Shape shape = *gen::shape(300);
  const Strides strides = *gen::strides(shape, Layouts::any, /*is_input=*/false);
  const Span span = span_of(shape, strides);
  std::set<int64_t> offsets;
  for (const Index& i : indices(shape)) offsets.insert(offset_of(i, strides));
  RC_ASSERT(std::ssize(offsets) == shape.product());
  RC_ASSERT(is_nested(shape, strides));
  if (offsets.empty()) return;
  RC_ASSERT(*offsets.begin() == span.begin);
  RC_ASSERT(*offsets.rbegin() == span.end - 1);
}

RC_GTEST_PROP(Strides, SurviveTheirRecipe, ()) {
  const Shape shape = *gen::shape(300);
  RC_PRE(shape.product() > 0);
  const Strides strides = *gen::strides(shape);
  RC_ASSERT(StrideRecipe(shape, strides).strides_for(shape) == strides);
}

RC_GTEST_PROP(Elements, GatherAsATensorViewDoes, ()) {
  const Shape shape = *gen::shape(300);
  const Dims order = *gen::permutation(shape.rank());
  Elements values(DType::i32, shape.product());
  auto* numbers = reinterpret_cast<int*>(values.data());
  std::iota(numbers, numbers + values.size(), 0);
  const Tensor<int> view = Tensor<int>(numbers, shape).transpose(order);
  Elements gathered = values.gathered(0, view.shape(), view.strides());
  RC_ASSERT(elements_of({reinterpret_cast<int*>(gathered.data()), view.shape()}) ==
            elements_of(view));
}

TEST(SmallFloats, AreTwoPlainBytes) {
  static_assert(sizeof(f16) == 2 && std::is_trivially_copyable_v<f16> &&
                std::is_trivially_copyable_v<bf16>);
  f16 one = 1;
  EXPECT_EQ(*Tensor<f16>(&one, {}).data<uint16_t>(), 0x3c00);
}

}  // namespace
}  // namespace opfuzz
