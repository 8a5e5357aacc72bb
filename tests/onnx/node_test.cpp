// ONNX's expected outputs must lie in opfuzz's intervals.

#include <gmock/gmock.h>
#include <opfuzz/properties/comparison.h>

#include <fstream>
#include <set>

#include "onnx_data.h"
#include "translation.h"

namespace opfuzz::test {
namespace {

namespace fs = std::filesystem;

/// The node tests, and the converted tests of 2-D windows, which alone have groups and dilations.
std::map<std::string, fs::path> test_folders() {
  std::map<std::string, fs::path> folders;
  for (const std::string suite : {"node", "pytorch-converted"}) {
    for (const auto& folder : fs::directory_iterator(fs::path(kOnnxData) / suite)) {
      const std::string name = folder.path().filename();
      if (suite == "node" || name.starts_with("test_Conv2d") || name.find("Pool2d") != name.npos)
        folders[name] = folder;
    }
  }
  return folders;
}

/// What opfuzz must say of each test that is left out.
std::map<std::string, std::string> left_out() {
  std::map<std::string, std::string> complaints;
  std::ifstream file(OPFUZZ_SOURCE_DIR "/tests/onnx/left_out.txt");
  std::string complaint;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("> ")) complaint = line.substr(2);
    if (line.starts_with("test_")) complaints[line] = complaint;
  }
  return complaints;
}

/// Why the test cannot run or does not pass, or nothing.
std::string complaint_about(const Operator& op, const fs::path& folder) {
  try {
    const NodeCase node = read_node_case(folder);
    const Call call = call_for(op, node);
    // The package's bfloat16 results were made by truncation.
    const Numerics numerics{.any_rounding = call.outputs[0].dtype == DType::bf16};
    // Further outputs, such as a norm's mean, are optional in ONNX.
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      const Mismatch mismatch =
          compare_with_operator(op.name, call, numerics, node.outputs.at(i), i);
      if (mismatch.count > 0) return mismatch.text();
    }
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(OnnxNodeTests, PassOrAreListedWithTheirReason) {
  std::map<std::string, std::string> listed = left_out();
  std::set<std::string> operators;
  int passed = 0;
  for (const auto& [name, folder] : test_folders()) {
    const Operator* op = operator_for(op_type_in(folder).value_or(""));
    if (op == nullptr) continue;
    const std::string complaint = complaint_about(*op, folder);
    if (const auto entry = listed.extract(name)) {
      EXPECT_THAT(complaint, testing::HasSubstr(entry.mapped())) << name;
    } else {
      EXPECT_EQ(complaint, "") << name;
      operators.insert(op->name);
      ++passed;
    }
  }
  EXPECT_THAT(listed, testing::IsEmpty()) << "these are no tests of a shared operator";
  EXPECT_GE(operators.size(), 58);
  std::cout << passed << " tests of " << operators.size() << " operators ran\n";
}

}  // namespace
}  // namespace opfuzz::test
