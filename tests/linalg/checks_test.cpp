// Edits the results of correct kernels, and sees what the checks make of them.

#include <opfuzz/properties/comparison.h>

#include <numeric>

#include "execution/local_executor.h"
#include "generators/case.h"
#include "model/case_text.h"
#include "model/manifest.h"
#include "operators.h"
#include "properties/judging/checker.h"
#include "support/programs.h"

namespace opfuzz::test {
namespace {

using testing::HasSubstr;
using Outputs = std::vector<Elements>;

const KernelLibrary& library() {
  static const KernelLibrary loaded = KernelLibrary::load(kernels("linalg"));
  return loaded;
}

std::vector<Target> textbook(const std::string& op) {
  std::vector<Target> targets = Manifest::parse(library().manifest, "linalg").targets;
  std::erase_if(targets, [&](const Target& target) { return target.kernel != "textbook." + op; });
  return targets;
}

/// The share of edited results that fail. An edit returns false where it does not apply.
double share_rejected(const Target& target,
                      const std::function<bool(const Call&, Outputs&)>& edit) {
  LocalExecutor executor(library());
  Checker checker(executor);
  CaseGenerator generator(target, {.max = 100});
  double edited = 0;
  double rejected = 0;
  for (int64_t index = 0; index < 120; ++index) {
    const Case& c = generator.generate(5, index);
    EXPECT_FALSE(checker.check(target, c).failure) << c;
    Execution execution = checker.execution();
    if (execution.outputs.empty() || !edit(c.calls[0], execution.outputs[0])) continue;
    ++edited;
    rejected += checker.judge(*target.op, target.numerics, c, execution).failure ? 1 : 0;
  }
  EXPECT_GE(edited, 10);
  return rejected / edited;
}

class Check : public testing::TestWithParam<std::string> {};

TEST_P(Check, RejectsASmallErrorInOneElementOfAnyOutput) {
  for (const Target& target : textbook(GetParam())) {
    const long double error = target.dtype == DType::f32 ? 1e-3 : 1e-11;
    for (size_t output = 0; output < target.op->signature.outputs.size(); ++output) {
      const double share = share_rejected(target, [&](const Call&, Outputs& outputs) {
        Elements& values = outputs[output];
        if (values.size() == 0) return false;
        int64_t largest = 0;
        for (int64_t i = 0; i < values.size(); ++i)
          largest = std::fabs(values.value(i)) > std::fabs(values.value(largest)) ? i : largest;
        values.set(largest, values.value(largest) * (1 + error));
        return std::isnormal(values.value(largest));
      });
      // The rest are ill-conditioned, or the element is itself only rounding noise.
      EXPECT_GE(share, 0.6) << target.type_label() << ", output " << output;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Check, linear_algebra(), operator_name);

/// For each output, the axis that numbers its vectors or values, and whether a sign is free there.
struct Freedom {
  std::string op;
  std::vector<int> axes;
  std::vector<size_t> flipped;
  bool any_order = true;
};

/// Calls `visit` with the positions of each element of the first vector, and of the second.
template <class Visit>
void for_first_two(const Shape& shape, int axis, const Visit& visit) {
  const Strides strides = dense_strides(shape);
  for (const Index& i : indices(shape.with(axis, 1)))
    visit(offset_of(i, strides), offset_of(i, strides) + strides[axis]);
}

class Decomposition : public testing::TestWithParam<Freedom> {
 protected:
  enum class Edit : uint8_t { flip, swap, repeat };

  /// Edits the first two vectors of all outputs, or of all but the first that it applies to.
  static void expect_share(Edit edit, bool is_consistent, const testing::Matcher<double>& share) {
    const Freedom& freedom = GetParam();
    std::vector<size_t> chosen = freedom.flipped;
    if (edit != Edit::flip) chosen.resize(freedom.axes.size());
    if (edit != Edit::flip) std::iota(chosen.begin(), chosen.end(), 0);
    if (!is_consistent) chosen.erase(chosen.begin());
    const auto apply = [&](const Call& call, Outputs& outputs) {
      const Shape& a = call.inputs[0].shape;
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (a.product() == 0 || call.outputs[i].shape[freedom.axes[i]] < 2) return false;
      }
      for (const size_t i : chosen) {
        for_first_two(call.outputs[i].shape, freedom.axes[i], [&](int64_t first, int64_t second) {
          const long double old = outputs[i].value(first);
          outputs[i].set(first, edit == Edit::flip ? -old : outputs[i].value(second));
          if (edit == Edit::swap) outputs[i].set(second, old);
        });
      }
      return true;
    };
    for (const Target& target : textbook(freedom.op))
      EXPECT_THAT(share_rejected(target, apply), share) << target.type_label();
  }
};

TEST_P(Decomposition, TakesEitherSign) { expect_share(Edit::flip, true, testing::Eq(0)); }

TEST_P(Decomposition, TakesAnyOrderThatItsFormAllows) {
  if (GetParam().any_order) return expect_share(Edit::swap, true, testing::Eq(0));
  expect_share(Edit::swap, true, testing::Ge(0.8));
}

TEST_P(Decomposition, RejectsOutputsInDifferentOrders) {
  expect_share(Edit::swap, false, testing::Ge(0.6));
}

TEST_P(Decomposition, RejectsOneVectorGivenTwice) {
  expect_share(Edit::repeat, true, testing::Ge(0.7));
}

INSTANTIATE_TEST_SUITE_P(, Decomposition,
                         testing::Values(Freedom{"qr", {-1, -2}, {0, 1}, false},
                                         Freedom{"eigh", {-1, -1}, {1}},
                                         Freedom{"eig", {-1, -1, -1, -1}, {2, 3}},
                                         Freedom{"svd", {-1, -1, -2}, {0, 2}},
                                         Freedom{"svd_lowrank", {-1, -1, -2}, {0, 2}}),
                         [](const auto& test) { return test.param.op; });

Operand matrix(std::initializer_list<long double> values) {
  return dense_operand({2, 2}, Elements(DType::f32, values));
}

TEST(Report, NamesAPropertyThatRelatesTwoOutputs) {
  const Call call = make_call("qr", {matrix({3, 0, 0, 4})}, "full_matrices = false", DType::f32);
  const Outputs outputs{matrix({-1, 0, 0, 1}).values, matrix({3, 0, 0, 4}).values};
  EXPECT_THAT(find_mismatch(find_operator("qr"), call, {}, 1, outputs).text(),
              HasSubstr("r: |q r - a|: 6, against a limit of 2.39e-05"));
}

TEST(LowRank, RejectsTripletsThatAreNotTheLargest) {
  const Call call = make_call("svd_lowrank", {matrix({3, 0, 0, 4})},
                              "rank = 1\ncenter = false\nrandomized = false", DType::f32);
  const auto faults = [&](const Elements& vector, long double value) {
    const Outputs outputs{vector, Elements(DType::f32, {value}), vector};
    return find_mismatch(find_operator("svd_lowrank"), call, {}, 0, outputs).count;
  };
  EXPECT_EQ(faults(Elements(DType::f32, {0, 1}), 4), 0);
  EXPECT_EQ(faults(Elements(DType::f32, {1, 0}), 3), 1);
}

TEST(SingularMatrix, MayBeReportedByTheKernel) {
  LocalExecutor executor(library());
  Checker checker(executor);
  const Target target = textbook("inverse").front();
  Case c{"inverse", {make_call("inverse", {matrix({1, 2, 2, 4})}, "", DType::f32)}};
  EXPECT_FALSE(checker.check(target, c).failure);
  const Execution refusal = checker.execution();
  ASSERT_TRUE(refusal.failure);
  c.calls[0].inputs[0] = matrix({1, 2, 2, 5});
  EXPECT_TRUE(checker.judge(*target.op, target.numerics, c, refusal).failure);
}

}  // namespace
}  // namespace opfuzz::test
