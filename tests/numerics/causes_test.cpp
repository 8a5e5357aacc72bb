// How often diagnosis names the true cause, over kernels that each have one.

#include "kernels/causes/causes.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "support/programs.h"

namespace opfuzz {
namespace {

using causes::Cause;
using causes::kCauses;

/// Each of these has a weaker or a neighbouring profile that also fits its shrunk case.
const std::set<std::string> kEasilyMistaken{"dropped_term.reduce_mean", "dropped_term.log_softmax",
                                            "zero_for_nan.attention",   "infinite_below_zero.sqrt",
                                            "stored.softmax",           "newton.sqrt",
                                            "by_tanh.sigmoid",          "by_exp2.exp",
                                            "poor_subnormals.log",      "kahan.reduce_sum",
                                            "coarse_scale.attention"};

/// What all the findings of one kernel say.
struct Diagnosis {
  std::set<std::string> lines;
  causes::Keys keys;
  bool has_unexplained = false;
  std::string reports;

  void add(const nlohmann::json& finding) {
    has_unexplained |= finding["explained_by"].empty();
    reports += finding["report"].get<std::string>();
    for (const std::string& line : finding["declare"].get<std::vector<std::string>>()) {
      lines.insert(line);
      keys.insert(line.substr(0, line.find(' ')));
    }
  }
};

std::string grade(const Cause& cause, const Diagnosis& diagnosis) {
  if (diagnosis.reports.empty()) return "not found";
  if (!std::ranges::includes(cause.keys, diagnosis.keys)) return "wrong";
  if (cause.keys == causes::kBug) return "right";
  if (diagnosis.has_unexplained || diagnosis.keys != cause.keys) return "silent";
  const auto has_detail = [&](const std::string& line) {
    return line.find(cause.detail) != std::string::npos;
  };
  return std::ranges::any_of(diagnosis.lines, has_detail) ? "right" : "wrong";
}

std::string text_of(const std::set<std::string>& items, const std::string& if_empty) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text.empty() ? if_empty : text;
}

TEST(Diagnosis, NamesTheTrueCauseOfMostKernelsAndSeldomAFalseOne) {
  const test::Result result =
      test::opfuzz_report({"check", test::kernels("causes"), "--cases", "2000"});
  ASSERT_EQ(result.status, 1) << result.output;
  std::map<std::string, Diagnosis> diagnoses;
  for (const nlohmann::json& target : result.report["targets"]) diagnoses[target["kernel"]];
  for (const nlohmann::json& finding : result.report["findings"])
    diagnoses[finding["kernel"]].add(finding);
  ASSERT_EQ(diagnoses.size(), kCauses.size()) << "The table must list every kernel.";

  std::map<std::string, size_t> totals{{"right", 0}, {"silent", 0}, {"wrong", 0}, {"not found", 0}};
  for (const Cause& cause : kCauses) {
    ASSERT_TRUE(diagnoses.contains(cause.kernel)) << cause.kernel;
    const Diagnosis& diagnosis = diagnoses[cause.kernel];
    const std::string outcome = grade(cause, diagnosis);
    ++totals[outcome];
    if (outcome == "right") continue;
    std::cout << outcome << " | " << cause.kernel << " | " << text_of(cause.keys, "a bug") << " | "
              << text_of(diagnosis.lines, "nothing named") << '\n';
    EXPECT_FALSE(kEasilyMistaken.contains(cause.kernel)) << diagnosis.reports;
  }
  for (const auto& [outcome, count] : totals)
    std::cout << outcome << ": " << count << " of " << kCauses.size() << '\n';
  EXPECT_GE(100 * totals["right"], 90 * kCauses.size());
  EXPECT_LE(100 * totals["wrong"], 2 * kCauses.size());

  // Shrinking must not slide from the wrong value to the NaN that a scale of 0 gives.
  EXPECT_THAT(diagnoses["coarse_scale.attention"].reports,
              testing::ContainsRegex(R"(y\[[0-9, ]+\] = -?[0-9])"));
}

}  // namespace
}  // namespace opfuzz
