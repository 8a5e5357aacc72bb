#include <gmock/gmock.h>

#include "model/files/store.h"
#include "support/programs.h"

namespace opfuzz {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string sample() { return test::read_text(OPFUZZ_SOURCE_DIR "/tests/corpus/format_1.json"); }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(CaseFile, Format1OpensWhole) {
  const Case c = case_from_text(sample(), "sample");
  const Operand& x = c.calls.at(0).inputs.at(0);
  EXPECT_EQ(c.runs, 2);
  EXPECT_EQ(x.strides, Strides{-2});
  EXPECT_TRUE((x.placement == Placement{Guard::back, 2, 4}));
  EXPECT_EQ(x.values.bits(1), 0x7e01);
  EXPECT_TRUE(std::signbit(c.calls[0].attributes[2].real));
  EXPECT_EQ(c.calls[0].poison, Poison::number);
  EXPECT_EQ(c.calls.at(1).inputs[0].values.bits(22), 0xfc00);
  EXPECT_EQ(c.calls[1].inputs[0].values.bits(999), 0x3c00);
  EXPECT_EQ(c.calls[1].outputs[0].alias, 0);
  EXPECT_EQ(case_to_text(c, "Has every key of format 1, and must open in every later release."),
            sample());
}

TEST(CaseFile, ReadsWhatPeopleSaveAndType) {
  std::string typed = "\xEF\xBB\xBF" + replaced(replaced(sample(), "\"0x3e00 = 1.5\"", "1.5"),
                                                "\"edge\"", "\" Edge\"");
  typed = replaced(replaced(typed, "\"shape\"", "\"Shape\""), "\n", "\r\n");
  EXPECT_TRUE(case_from_text(typed, "typed") == case_from_text(sample(), "sample"));
}

TEST(CaseFile, NamesThePlaceAndTheCauseOfAFault) {
  const std::vector<std::array<const char*, 3>> faults{
      {"\"format\": 1", R"("format": 2, "new": 0)", "format 2 is newer than this opfuzz"},
      {"\"pad\"", "\"paad\"", "did you mean 'pad'?"},
      {"\"shape\": [3]", "\"shape\": [4]",
       "calls[0].inputs[0].values: shape [4] needs a list of 4 values"},
      {"\"shape\": [4]", "\"shape\": [5]", "output 'y' has shape [5], but the operator gives [4]"},
      {"\"shape\": [1000]", "\"shape\": [100000, 100000]", "more than 2^30 elements"},
      {"[1, 0]", "[1000000000, 1000000000]", "more than 2^30 elements"},
      {"[1, 0]", "[1]", "attribute 'pads' must hold 2 integers"},
      {"= 1.5", "= 2.5", "the two halves"},
      {"0x3e00", "0x13e00", "does not fit f16"},
      {"[-2]", "[0]", "elements that share memory differ"},
      {"[-2]", "[9223372036854775807]", "reach past 2^40 bytes"},
      {"\"distance\": 2", "\"distance\": 3", "whole elements"},
      {"[22,", "[1000,", "1000 is outside the range 0 to 999"},
      {"\"alias\": 0", "\"alias\": 1", "earlier input"},
      {"\"runs\": 2", R"("runs": 2, "runs": 3)", "given twice"},
      {"\"guard\"", "\"gaurd\"", "did you mean 'guard'?"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT(
        [&] { case_from_text(replaced(sample(), fault[0], fault[1]), "bad.json"); },
        ThrowsMessage<Error>(testing::AllOf(testing::StartsWith("bad.json"), HasSubstr(fault[2]))));
  }
  EXPECT_THAT([] { case_from_text(std::string(1000000, '['), "deep.json"); },
              ThrowsMessage<Error>(HasSubstr("nested")));
}

TEST(CaseFile, RefusesEveryTruncation) {
  const std::string text = sample();
  for (size_t length = 0; length + 1 < text.size(); ++length) {
    EXPECT_THROW(case_from_text(text.substr(0, length), "cut.json"), Error) << length;
  }
}

TEST(Store, NamesACaseByItsContentAndNeverOverwrites) {
  const test::Scratch folder;
  Case c = case_from_text(sample(), "sample");
  const SavedCase first = save_case(folder.path(), c, "one note");
  EXPECT_TRUE(first.is_new);
  EXPECT_FALSE(save_case(folder.path(), c, "another note").is_new);

  folder.write(case_name(c).string(), "damaged");
  EXPECT_TRUE(read_case(save_case(folder.path(), c, "").path) == c);
  EXPECT_EQ(test::read_text(first.path), "damaged");

  c.runs = 1;
  EXPECT_NE(folder.path() / case_name(c), first.path);
  EXPECT_EQ(case_files(folder.path()).size(), 2);
}

}  // namespace
}  // namespace opfuzz
