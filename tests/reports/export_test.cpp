#include "reports/export/export.h"

#include <opfuzz/core/text.h>

#include "faults.h"
#include "model/files/npy.h"

namespace opfuzz::test {
namespace {

/// Builds `folder/exported` from `exported.cpp`, with none of opfuzz's headers in reach.
Result compile(const Scratch& folder, const char* plugin) {
  return shell(fmt::format(
      "cd {} && {} -std=c++17 -Wall -Wextra -Werror exported.cpp {} -lgtest -lgtest_main -pthread "
      "-o exported",
      shell_word(folder.path().string()), shell_word(CXX_COMPILER), shell_word(plugin)));
}

Result run(const Scratch& folder, std::string_view filter = "*") {
  return shell(
      fmt::format("{} --gtest_filter={}", shell_word(folder / "exported"), shell_word(filter)));
}

TEST(Export, ATestFailsOnTheBuggyKernelAndPassesOnTheCorrectOne) {
  const Scratch folder;
  const std::string file = folder.write("a \"name\" */.json.json", relu_case(20, "nan"));
  ASSERT_EQ(opfuzz_in(folder, {"export", FAULTY_RELU, file, "-o", "exported.cpp"}).status, 0);
  const Result built = compile(folder, FAULTY_RELU);
  ASSERT_EQ(built.status, 0) << built.output;
  for (const auto& [fault, words] : {std::pair("nan", "element 0 of output 'y'"),
                                     {"tail", "element 19 of"},
                                     {"stray", "a stray write"}}) {
    set_faults(fault);
    const Result result = run(folder);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.output, HasSubstr(words));
  }
  set_faults("");
  EXPECT_THAT(run(folder).output, HasSubstr("[  PASSED  ] 1 test."));
}

TEST(Export, ASuitePassesOnCorrectKernelsOfEveryLayoutAndType) {
  const Scratch folder;
  const Result written = opfuzz_in(
      folder, {"export", "demo", "--suite", "4", "--op", "swiglu,pad,add", "-o", "exported.cpp"});
  ASSERT_EQ(written.status, 0) << written.output;
  const Result built = compile(folder, DEMO_PLUGIN);
  ASSERT_EQ(built.status, 0) << built.output;
  const Result result = run(folder, "*correct*");
  EXPECT_THAT(result.output, HasSubstr("[  PASSED  ] 36 tests."));
}

TEST(Export, ASuitePassesOnPackedWeights) {
  const Scratch folder;
  const std::string plugin = kernels("schemes");
  const Result written =
      opfuzz_in(folder, {"export", plugin, "--suite", "4", "--kernel",
                         "on_floats.linear,nibbles.qlinear_gemm", "-o", "exported.cpp"});
  ASSERT_EQ(written.status, 0) << written.output;
  const Result built = compile(folder, plugin.c_str());
  ASSERT_EQ(built.status, 0) << built.output;
  EXPECT_THAT(run(folder).output, HasSubstr("[  PASSED  ] 16 tests."));
}

TEST(Export, NarrowsAnIntervalToExactlyTheValuesThatPass) {
  const long double third = 1.0L / 3;
  for (const DType dtype : {DType::f8e4m3, DType::f8e5m2, DType::i8, DType::u8}) {
    for (const Acceptance& accepted : std::vector<Acceptance>{{.low = -third, .high = 17.5},
                                                              {.low = -HUGE_VAL, .high = HUGE_VAL},
                                                              {.low = -9, .high = -third},
                                                              {.low = NAN, .high = NAN},
                                                              {.low = 1e9, .high = 1e10},
                                                              {.low = 1.01, .high = 1.02}}) {
      const auto [has_range, low, high] = accepted_bits(accepted, dtype);
      for (uint64_t bits = 0; bits < 256; ++bits) {
        const long double value = decode(dtype, bits);
        ASSERT_EQ(has_range && decode(dtype, low) <= value && value <= decode(dtype, high),
                  accepted.admits(value))
            << name_of(dtype) << " " << value << " from " << accepted.low;
      }
    }
  }
  EXPECT_EQ(accepted_bits({}, DType::f16).low, 0x8000);
  EXPECT_EQ(accepted_bits({.signed_zero = true}, DType::f16).low, 0);
  EXPECT_EQ(accepted_bits({.low = -0.0L, .signed_zero = true}, DType::f16).high, 0x8000);
  EXPECT_EQ(accepted_bits({.low = -HUGE_VAL}, DType::i64).low, uint64_t{1} << 63);
}

TEST(Export, WritesArraysAndAScript) {
  const Scratch folder;
  const std::string file = folder.write("case.json", relu_case(2, "0x3fc00000"));
  opfuzz_in(folder, {"export", FAULTY_RELU, file, "-o", "arrays"});
  for (const char* name : {"arrays/x.npy", "arrays/y.expected.npy"})
    EXPECT_TRUE(read_npy(folder / name).values == Elements(DType::f32, {1.5, 1.5})) << name;
  opfuzz_in(folder, {"export", FAULTY_RELU, file, "-o", "case.py"});
  EXPECT_THAT(read_text(folder / "case.py"),
              testing::AllOf(HasSubstr(R"(np.array([1.5, 1.5], "float32").reshape([2]))"),
                             HasSubstr("[(1.5, 1.5)]")));
  EXPECT_EQ(source_literal("a\"\\\n"), R"("a\042\134\012")");
}

}  // namespace
}  // namespace opfuzz::test
