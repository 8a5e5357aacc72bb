// ONNX's expected outputs must lie in opfuzz's intervals.

#include <fnmatch.h>
#include <gmock/gmock.h>
#include <opfuzz/properties/comparison.h>

#include <fstream>
#include <set>

#include "onnx_data.h"
#include "translation.h"

namespace opfuzz::test {
namespace {

namespace fs = std::filesystem;

/// The node tests, and the converted tests of windows, which have more groups and dilations.
std::map<std::string, fs::path> test_folders() {
  std::map<std::string, fs::path> folders;
  for (const std::string suite : {"node", "pytorch-converted"}) {
    for (const auto& folder : fs::directory_iterator(fs::path(kOnnxData) / suite)) {
      const std::string name = folder.path().filename();
      if (suite == "node" || name.starts_with("test_Conv") || name.find("Pool2d") != name.npos)
        folders[name] = folder;
    }
  }
  return folders;
}

/// What opfuzz must say of the tests that are left out, by a pattern of their names.
std::map<std::string, std::string> left_out() {
  std::map<std::string, std::string> complaints;
  for (const auto& family : fs::directory_iterator(OPFUZZ_SOURCE_DIR "/tests/onnx/left_out")) {
    std::ifstream file(family.path());
    std::string complaint;
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("> ")) complaint = line.substr(2);
      if (line.starts_with("test_")) complaints[line] = complaint;
    }
  }
  return complaints;
}

/// Why the test cannot run or does not pass, or nothing. A test that passes adds its operator.
std::string complaint_about(const fs::path& folder, std::set<std::string>& operators) {
  try {
    NodeCase node = read_node_case(folder);
    const Call call = translated(node);
    // Further outputs, such as a norm's mean, are optional in ONNX.
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      const Mismatch mismatch =
          compare_with_operator(node.op, call, node.numerics, node.outputs.at(i), i);
      if (mismatch.count > 0) return mismatch.text();
    }
    operators.insert(node.op);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(OnnxNodeTests, PassOrAreListedWithTheirReason) {
  const std::map<std::string, std::string> listed = left_out();
  std::map<std::string, std::string> unused = listed;
  std::set<std::string> operators;
  int passed = 0;
  for (const auto& [name, folder] : test_folders()) {
    if (!is_shared(op_type_in(folder).value_or(""))) continue;
    const std::string complaint = complaint_about(folder, operators);
    const auto entry = std::ranges::find_if(listed, [&](const auto& pair) {
      return fnmatch(pair.first.c_str(), name.c_str(), 0) == 0;
    });
    if (entry != listed.end()) {
      EXPECT_THAT(complaint, testing::HasSubstr(entry->second)) << name;
      unused.erase(entry->first);
    } else {
      EXPECT_EQ(complaint, "") << name;
      ++passed;
    }
  }
  EXPECT_THAT(unused, testing::IsEmpty()) << "these are no tests of a shared operator";
  EXPECT_GE(operators.size(), 114);
  std::cout << passed << " tests of " << operators.size() << " operators ran\n";
}

}  // namespace
}  // namespace opfuzz::test
