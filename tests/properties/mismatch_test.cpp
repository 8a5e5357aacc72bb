#include <gmock/gmock.h>
#include <opfuzz/properties/matcher.h>
#include <opfuzz/properties/rapidcheck.h>

namespace opfuzz {
namespace {

using testing::HasSubstr;

std::string pattern_of(const Shape& shape, const std::function<bool(const Index&)>& is_wrong) {
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < shape.product(); ++i) {
    if (is_wrong(unravel(i, shape))) positions.push_back(i);
  }
  return describe_pattern(shape, positions);
}

TEST(Pattern, SaysWhereTheMismatchesLie) {
  EXPECT_EQ(pattern_of({4, 19}, [](const Index& i) { return i[1] >= 16; }),
            "the last 3 of each row");
  EXPECT_EQ(pattern_of({4, 19}, [](const Index& i) { return i[0] == 0; }),
            "the first along axis 0");
  EXPECT_EQ(pattern_of({4, 19}, [](const Index& i) { return i[0] == 3 && i[1] >= 16; }),
            "the last 3 of the tensor");
  EXPECT_EQ(pattern_of({64}, [](const Index& i) { return i[0] % 8 == 7; }),
            "one in every 8, from index 7, of the tensor");
  EXPECT_EQ(pattern_of({9, 9}, [](const Index& i) { return (i[0] * i[0] + i[1] * 5) % 7 == 0; }),
            "");
}

TEST(Report, ShowsTheCountTheFirstAndTheWorst) {
  std::vector<f16> x(16384, f16(3));
  std::vector<f16> y(16384, f16(-3));
  y[16380] = y[16381] = y[16382] = -3.002;
  const auto report = [&] {
    testing::StringMatchResultListener listener;
    testing::ExplainMatchResult(IsResultOf("neg", {operand_of(Tensor(x.data(), {128, 128}))}),
                                Tensor(y.data(), {128, 128}), &listener);
    return listener.str();
  };
  EXPECT_THAT(report(), HasSubstr("Mismatched elements: 3 / 16384 (0.02%)"));
  EXPECT_THAT(report(), HasSubstr("y[127, 124] = -3.002 (0xc201), off by 1 ULP\n    reference -3, "
                                  "accepted -3\n    from x[127, 124] = 3"));
  y[16383] = -4;
  EXPECT_THAT(report(), HasSubstr("worst: y[127, 127] = -4 (0xc400), off by 512 ULP"));
}

TEST(Matcher, ComparesWithinAFixedTolerance) {
  std::array<float, 2> expected{1, NAN};
  std::array<float, 2> actual{1.05F, NAN};
  EXPECT_THAT(Tensor(actual.data(), {2}), IsCloseTo(Tensor(expected.data(), {2}), 0.01, 0.05));
  EXPECT_THAT(Tensor(actual.data(), {2}),
              testing::Not(IsCloseTo(Tensor(expected.data(), {2}), 0.01, 0.01)));
}

TEST(RapidCheck, ShrinksACaseAsOpfuzzDoes) {
  const auto fails = [](const Case& c) {
    const int64_t n = c.calls.back().inputs[0].size();
    return n > 16 && n % 8 == 7;
  };
  const rc::Gen<Case> cases = gen::cases(Target("neg", DType::f32), {.max = 300});
  uint64_t seed = 0;
  while (!fails(cases(rc::Random(seed)).value())) ++seed;
  const Case smallest = rc::shrinkable::findLocalMin(cases(rc::Random(seed)), fails).first;
  EXPECT_EQ(smallest.input_elements(), 23) << smallest;
}

}  // namespace
}  // namespace opfuzz
