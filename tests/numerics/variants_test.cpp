// Correct kernels: none is rejected under its true profile, and diagnosis finds that profile.

#include <gmock/gmock.h>

#include <set>

#include "execution/kernel_library.h"
#include "model/manifest.h"
#include "support/programs.h"

namespace opfuzz {
namespace {

using Lines = std::set<std::string>;

const std::vector<Target>& variants() {
  static const Manifest manifest =
      Manifest::parse(KernelLibrary::load(test::kernels("variants")).manifest, "variants");
  return manifest.targets;
}

std::vector<std::string> kernels_with_quirks() {
  std::vector<std::string> names;
  for (const Target& target : variants()) {
    if (target.numerics != Numerics{}) names.push_back(target.kernel);
  }
  return names;
}

/// A function's accuracy is measured, so only its name is compared.
std::string without_accuracy(const std::string& line) {
  return line.starts_with("functions.") ? line.substr(0, line.find(' ')) : line;
}

Lines lines_of(const Numerics& numerics) {
  Lines lines;
  for (const NumericsLine& line : changed_lines(numerics))
    lines.insert(without_accuracy(line.text()));
  return lines;
}

TEST(Variants, PassUnderTheirTrueProfilesWithMostElementsBounded) {
  const test::Result result =
      test::opfuzz_report({"check", test::kernels("variants"), "--cases", "2000"});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_GE(result.report["targets"].size(), 40);
  for (const nlohmann::json& target : result.report["targets"]) {
    EXPECT_GE(target["elements_bounded"].get<double>(), 0.9 * target["elements"].get<double>())
        << target["kernel"];
  }
}

class Quirk : public testing::TestWithParam<std::string> {
 protected:
  static const Target& target() {
    return *std::ranges::find(variants(), GetParam(), &Target::kernel);
  }
};

TEST_P(Quirk, IsNamedExactlyUnderIeee) {
  const test::Result result =
      test::opfuzz_report({"check", test::kernels("variants"), "--kernel", GetParam(), "--profile",
                           "ieee", "--cases", "1000"});
  Lines named;
  for (const nlohmann::json& finding : result.report["findings"]) {
    EXPECT_FALSE(finding["explained_by"].empty()) << result.output;
    for (const nlohmann::json& line : finding["declare"]) named.insert(without_accuracy(line));
  }
  EXPECT_EQ(named, lines_of(target().numerics)) << result.output;
}

TEST_P(Quirk, IsRecoveredByCalibration) {
  const test::Scratch folder;
  const auto run = [&](const char* command, const char* option, const char* seed) {
    return test::opfuzz_in(folder,
                           {command, test::kernels("variants"), "--kernel", GetParam(), option,
                            folder / "found.toml", "--cases", "500", "--seed", seed});
  };
  const test::Result calibration = run("calibrate", "--output", "0");
  ASSERT_EQ(calibration.status, 0) << calibration.output;
  EXPECT_EQ(lines_of(Profile::load(folder / "found.toml").look_up(query_for(target()))),
            lines_of(target().numerics));
  const test::Result check = run("check", "--profile", "100");
  EXPECT_EQ(check.status, 0) << check.output;
}

INSTANTIATE_TEST_SUITE_P(, Quirk, testing::ValuesIn(kernels_with_quirks()), [](const auto& test) {
  std::string name = test.param;
  std::ranges::replace(name, '.', '_');
  return name;
});

}  // namespace
}  // namespace opfuzz
