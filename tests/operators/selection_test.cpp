// The checks of sorting and routing: each property, and the freedom that they leave.

#include <gmock/gmock.h>
#include <opfuzz/oracles/oracle.h>
#include <opfuzz/properties/comparison.h>

#include <cmath>

namespace opfuzz {
namespace {

using Row = std::initializer_list<long double>;

/// The first property that these outputs for one row lack, or "".
std::string flaw(const char* op, const char* attributes, Row x, std::initializer_list<Row> rows) {
  const Call call = make_call(op, {dense_operand({std::ssize(x)}, Elements(DType::f32, x))},
                              attributes, DType::f32);
  std::vector<Elements> outputs;
  for (const Row& row : rows) outputs.emplace_back(call.outputs.at(outputs.size()).dtype, row);
  const InspectionResult result =
      Oracle(find_operator(op), call, Numerics::ieee()).inspect(outputs);
  return result.violations.empty() ? "" : result.violations[0].property;
}

TEST(Selection, TopkTakesAnyOfTheTiesAndNothingElse) {
  const auto top_two = [](Row values, Row indices, bool sorted = true) {
    return flaw("topk",
                sorted ? "k = 2\nlargest = 1\nsorted = 1" : "k = 2\nlargest = 1\nsorted = 0",
                {3, 1, 5, 3}, {values, indices});
  };
  EXPECT_EQ(top_two({5, 3}, {2, 0}), "");
  EXPECT_EQ(top_two({5, 3}, {2, 3}), "");
  EXPECT_EQ(top_two({3, 5}, {0, 2}, false), "");
  EXPECT_EQ(top_two({3, 5}, {0, 2}), "neighbours out of order");
  EXPECT_EQ(top_two({3, 3}, {0, 3}), "elements that were passed over");
  EXPECT_EQ(top_two({5, 5}, {2, 2}), "indices that repeat");
  EXPECT_EQ(top_two({5, 3}, {2, 4}), "indices out of range");
  EXPECT_EQ(top_two({5, 1}, {2, 0}), "values that are not at their indices");
}

TEST(Selection, SortMovesSpecialValuesButMakesNone) {
  constexpr const char* kUp = "descending = 0\nstable = 0";
  EXPECT_EQ(flaw("sort", kUp, {NAN, 1, -INFINITY}, {{-INFINITY, 1, NAN}, {2, 1, 0}}), "");
  EXPECT_EQ(flaw("sort", kUp, {NAN, 1}, {{NAN, 1}, {0, 1}}), "neighbours out of order");
  EXPECT_EQ(flaw("sort", kUp, {1, -INFINITY}, {{-INFINITY, INFINITY}, {1, 0}}),
            "elements that are not finite");
}

TEST(Selection, OnlyAStableSortKeepsTiesInPlace) {
  EXPECT_EQ(flaw("argsort", "descending = 1\nstable = 0", {0, 2, -0.0}, {{1, 2, 0}}), "");
  EXPECT_EQ(flaw("argsort", "descending = 1\nstable = 1", {0, 2, -0.0}, {{1, 0, 2}}), "");
  EXPECT_EQ(flaw("argsort", "descending = 1\nstable = 1", {0, 2, -0.0}, {{1, 2, 0}}),
            "equal neighbours that changed places");
}

TEST(Selection, RoutingTiesExpertsWhoseScoresRoundAlike) {
  constexpr const char* kOne = "k = 1\nscoring = 'sigmoid'\nrenormalize = 0";
  EXPECT_EQ(flaw("moe_route", kOne, {30, 40, 0}, {{1}, {0}}), "");
  EXPECT_EQ(flaw("moe_route", kOne, {30, 40, 0}, {{0.5}, {2}}), "experts that were passed over");
  constexpr const char* kShares = "k = 2\nscoring = 'softmax'\nrenormalize = 1";
  EXPECT_EQ(flaw("moe_route", kShares, {0, 0, 0, 0}, {{0.5, 0.5}, {3, 1}}), "");
  EXPECT_EQ(flaw("moe_route", kShares, {0, 0, 0, 0}, {{0.25, 0.25}, {3, 1}}), "error of a weight");
}

}  // namespace
}  // namespace opfuzz
