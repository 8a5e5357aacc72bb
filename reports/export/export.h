#pragma once

// Cases in forms that need no opfuzz. Each is judged by its target's numerics.

#include <opfuzz/model/target.h>
#include <opfuzz/oracles/oracle.h>

namespace opfuzz {

struct ExportedCase {
  const Target* target;
  Case c;
  std::string name;
};

/// The case, for each target that takes it.
std::vector<ExportedCase> cases_for(const std::vector<Target>& targets, const Case& c,
                                    const std::string& name);

/// `count` small cases for each target. A target that yields fewer is named in `notes`.
std::vector<ExportedCase> generate_suite(const std::vector<Target>& targets, uint64_t seed,
                                         int64_t count, std::vector<std::string>& notes);

/// Why intervals and plain buffers cannot state this case, if they cannot.
std::optional<std::string> why_not_exportable(const ExportedCase& exported);

/// A GoogleTest source with a test for each case. Throws Error if one is not exportable.
std::string gtest_source(const std::vector<ExportedCase>& cases);

/// A script that builds the inputs, and has a function that judges outputs.
std::string numpy_script(const ExportedCase& exported);

/// Names and contents: each input, and each output's reference where it has one.
std::vector<std::pair<std::string, std::string>> npy_files(const ExportedCase& exported);

/// An acceptance, narrowed to the values that a type holds.
struct AcceptedBits {
  bool has_range = false;
  uint64_t low = 0;  ///< -0 counts as less than +0.
  uint64_t high = 0;
};
AcceptedBits accepted_bits(const Acceptance& acceptance, DType dtype);
/// The same as a Python list of ranges, such as "[(1.0, 1.5), (nan, nan)]".
std::string accepted_literal(const Acceptance& acceptance, DType dtype);

/// A string literal that C++ and Python both read, whatever bytes the text holds.
std::string source_literal(std::string_view text);
/// With an underscore for all but letters and digits.
std::string source_name(std::string_view text);

/// The text of a file in `embedded/`, which exported tests start or end with.
std::string_view embedded_source(std::string_view file_name);

}  // namespace opfuzz
