// The header from which C++ kernels get their parameters, and the script that writes it.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <opfuzz/core/text.h>
#include <opfuzz/model/operator.h>

#include "support/programs.h"

namespace opfuzz::test {
namespace {

using testing::HasSubstr;

/// The output is the header, or the script's complaint.
Result extract(std::string_view source) {
  const Scratch folder;
  return shell(fmt::format(
      "{0} -DSOURCES={1} -DOUTPUT={2} -P {3} && cat {2}", shell_word(CMAKE_PROGRAM),
      shell_word(folder.write("operators.cpp", source)), shell_word(folder / "interfaces.h"),
      shell_word(OPFUZZ_SOURCE_DIR "/cmake/ExtractInterfaces.cmake")));
}

TEST(Interfaces, NameEveryBuiltInOperator) {
  const std::string header =
      read_text(OPFUZZ_BINARY_DIR "/generated/opfuzz/operators/interfaces.h");
  for (const std::string& name : operator_names())
    EXPECT_THAT(header,
                testing::ContainsRegex("OPFUZZ_INTERFACE_AS\\(BuiltInAttrs,\\s*" + name + ","));
}

TEST(Interfaces, AreFoundInBlocksOfAnyLayout) {
  const Result result = extract(R"x(OPFUZZ_OPERATOR(first, "x[n'] -> y") { op.types = kNumbers; }
    // OPFUZZ_OPERATOR(in_a_comment, "x -> y") isn't one.
    const char* text = "OPFUZZ_OPERATOR(in_a_string";
    OPFUZZ_OPERATOR (second, "x -> y", /* ) */ (Text, mode, text({":-)", "a;b"})))
    {
    })x");
  EXPECT_THAT(result.output, testing::EndsWith(R"x(interface.h>

OPFUZZ_INTERFACE_AS(BuiltInAttrs, first, "x[n'] -> y");
OPFUZZ_INTERFACE_AS(BuiltInAttrs, second, "x -> y", /* ) */ (Text, mode, text({":-)", "a;b"})));
)x"));
}

TEST(Interfaces, StopTheBuildIfTheyCannotBeRead) {
  for (const char* source :
       {"OPFUZZ_OPERATOR(open, \"x -> y\" {}", "#define MINE OPFUZZ_OPERATOR\nMINE(a)"}) {
    const Result result = extract(source);
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.output, HasSubstr("operators.cpp"));
  }
}

}  // namespace
}  // namespace opfuzz::test
