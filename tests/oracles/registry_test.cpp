#include <gmock/gmock.h>
#include <opfuzz/core/error.h>

#include "model/profile.h"
#include "support/programs.h"

namespace opfuzz {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Registry, EveryBuiltInProfileLoadsAndHasASource) {
  const std::vector<std::string> names = Profile::built_in_names();
  EXPECT_THAT(names, testing::IsSupersetOf({"ieee", "vulkan", "webgpu", "opencl", "cuda",
                                            "cuda-fast-math", "tf32", "xnnpack", "pytorch"}));
  EXPECT_EQ(std::ranges::count_if(
                names, [](const std::string& name) { return name.starts_with("executorch-"); }),
            15);
  for (const std::string& name : names) EXPECT_NE(Profile::load(name).source, "") << name;
}

TEST(Registry, TheMostSpecificTableWins) {
  const test::Scratch folder;
  folder.write("parent.toml", "[numerics]\nrtol = 7\n[ops.exp.numerics.f16]\natol = 99\n");
  Profile profile = Profile::load(folder.write("child.toml", R"(profile = "parent.toml"
    [numerics]
    atol = 1
    f16.atol = 2
    [ops.exp.numerics]
    atol = 3
    f16.atol = 4
    [kernels.fast.numerics]
    atol = 5)"));
  EXPECT_EQ(profile.look_up({"log", DType::f32}).atol, 1);
  EXPECT_EQ(profile.look_up({"log", DType::f16}).atol, 2);
  EXPECT_EQ(profile.look_up({"exp", DType::f32}).atol, 3);
  EXPECT_EQ(profile.look_up({"exp", DType::f16}).atol, 4);
  EXPECT_EQ(profile.look_up({"exp", DType::f16, "fast"}).atol, 5);
  EXPECT_EQ(profile.look_up({"exp", DType::f16}).rtol, 7);
  EXPECT_THAT(profile.places({"exp", DType::f16})["atol"], HasSubstr("child.toml:7"));
  profile.override_with("atol = 6", "the test");
  EXPECT_EQ(profile.look_up({"exp", DType::f16, "fast"}).atol, 6);
}

TEST(Registry, FixedTablesFallBackAsTheirSourceDoes) {
  const Profile xnnpack = Profile::load("executorch-xnnpack");
  EXPECT_EQ(xnnpack.look_up({"add", DType::f16}).atol, 2e-3);
  EXPECT_EQ(xnnpack.look_up({"add", DType::bf16}).atol, 1e-3);
  EXPECT_EQ(xnnpack.look_up({"add", DType::f32}).qtol, 0);
  EXPECT_EQ(xnnpack.look_up({.op = "add", .dtype = DType::i8, .is_quantized = true}).qtol, 1);
  EXPECT_EQ(Profile::load("pytorch").look_up({"add", DType::bf16}).rtol, 1.6e-2);
}

TEST(Registry, ReadsAFileAsPeopleSaveIt) {
  const test::Scratch folder;
  const Profile profile = Profile::load(folder.write(
      "p.toml", "\xEF\xBB\xBF[Numerics]\r\n  Compute= \" F16\"\r\nflush_subnormals = \"f16\"\r\n"));
  EXPECT_EQ(profile.look_up({}), parse_numerics("compute = 'f16'\nflush_subnormals = ['f16']"));
}

TEST(Registry, NamesThePlaceAndTheCauseOfAMistake) {
  const test::Scratch folder;
  const auto expect_error = [&](const std::string& text, const char* message) {
    EXPECT_THAT([&] { Profile::load(folder.write("p.toml", text)); },
                ThrowsMessage<Error>(HasSubstr(message)))
        << text.substr(0, 80);
  };
  expect_error("[numerics]\n\ncompote = 'f16'",
               "p.toml:3: numerics.compote: unknown key 'compote'; did you mean 'compute'?");
  expect_error("[numerics]\ncompute = 'i8'", "i8 cannot be used here");
  expect_error("[numerics]\natol = -1", "not negative");
  expect_error("[numerics]\natol = 1\nATOL = 2", "given twice");
  expect_error("[numerics.fp16]\natol = 1", "did you mean 'f16'?");
  expect_error("numerics.functions.expo = {ulp = 1}", "did you mean 'exp'?");
  expect_error("[ops.sofmax.numerics]", "did you mean 'softmax'?");
  expect_error("profile = 'p.toml'", "in a circle");
  expect_error("profile = 'vulcan'", "did you mean 'vulkan'?");
  expect_error("[numerics", "p.toml:1:");
  expect_error("", "the profile is empty");
  expect_error(std::string(2 << 20, '#'), "the limit is");
  std::string long_key;
  for (int i = 0; i < 100000; ++i) long_key += "a.";
  expect_error(long_key + "a = 1", "more than 512 dots");
}

TEST(Registry, WritesNumericsAsItReadsThem) {
  for (const std::string& name : Profile::built_in_names()) {
    const Numerics numerics = Profile::load(name).look_up({"exp", DType::f16});
    std::string text;
    for (const NumericsLine& line : changed_lines(numerics)) text += line.text() + "\n";
    EXPECT_TRUE(parse_numerics(text) == numerics) << text;
  }
}

}  // namespace
}  // namespace opfuzz
