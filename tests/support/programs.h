#pragma once

// Runs the opfuzz command as a user would.

#include <filesystem>
#include <nlohmann/json.hpp>

namespace opfuzz::test {

/// A new, empty folder that is removed afterwards.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

struct Result {
  int status = -1;
  std::string output;     ///< Standard output and error together.
  nlohmann::json report;  ///< From --json, where that was asked for.
};

Result shell(const std::string& command);

/// Runs `opfuzz` with these arguments, inside the folder.
Result opfuzz_in(const Scratch& folder, const std::vector<std::string>& arguments);

/// Also asks for the JSON report. Without a folder, it runs in a fresh one.
Result opfuzz_report(std::vector<std::string> arguments, const Scratch& folder = {});

/// The path of the plugin that is built from a folder of tests/kernels.
inline std::string kernels(const std::string& folder) {
  return OPFUZZ_BINARY_DIR "/tests/kernels/" + folder + "_kernels.so";
}

std::string read_text(const std::filesystem::path& path);

}  // namespace opfuzz::test
