#include "programs.h"

#include <opfuzz/core/text.h>
#include <sys/wait.h>

#include <cstdio>

#include "core/files.h"

namespace opfuzz::test {

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "opfuzz-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw std::runtime_error("cannot create a scratch folder");
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
  write_file(path_ / name, content);
  return path_ / name;
}

Result shell(const std::string& command) {
  Result result;
  std::FILE* pipe = popen(("exec 2>&1 </dev/null; " + command).c_str(), "r");
  std::array<char, 4096> buffer{};
  while (std::fgets(buffer.data(), buffer.size(), pipe) != nullptr) result.output += buffer.data();
  const int status = pclose(pipe);
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return result;
}

Result opfuzz_in(const Scratch& folder, const std::vector<std::string>& arguments) {
  std::string command = "cd " + shell_word(folder.path().string()) + " && " +
                        shell_word(OPFUZZ_BINARY_DIR "/bin/opfuzz");
  for (const std::string& argument : arguments) command += " " + shell_word(argument);
  return shell(command);
}

Result opfuzz_report(std::vector<std::string> arguments, const Scratch& folder) {
  const std::string path = folder / "report.out";
  std::filesystem::remove(path);
  arguments.insert(arguments.end(), {"--json", path});
  Result result = opfuzz_in(folder, arguments);
  if (std::filesystem::exists(path)) result.report = nlohmann::json::parse(read_text(path));
  return result;
}

std::string read_text(const std::filesystem::path& path) { return read_file(path, UINTMAX_MAX); }

}  // namespace opfuzz::test
