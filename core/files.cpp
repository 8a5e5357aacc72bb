#include "core/files.h"

#include <fmt/format.h>
#include <opfuzz/core/error.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <random>

namespace opfuzz {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail(const char* verb, const fs::path& path, std::error_code cause) {
  throw Error(fmt::format("cannot {} {}: {}", verb, path.string(), cause.message()));
}

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_through(const fs::path& path, std::string_view content, bool sync) {
  const File file(std::fopen(path.c_str(), "wbe"), std::fclose);
  const bool written =
      file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
      std::fflush(file.get()) == 0 && (!sync || fdatasync(fileno(file.get())) == 0);
  return written ? std::error_code() : last_error();
}

}  // namespace

std::string read_file(const fs::path& path, uintmax_t most_bytes) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) fail("read", path, error);
  if (size > most_bytes) {
    throw Error(fmt::format("{}: the file has {} bytes, and the limit is {}", path.string(), size,
                            most_bytes));
  }
  const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string content(size, '\0');
  if (!file || std::fread(content.data(), 1, size, file.get()) != size)
    fail("read", path, last_error());
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  // Renaming would replace a device, a pipe or a link, instead of writing to it.
  const fs::file_status status = fs::symlink_status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    error = write_through(path, content, false);
    if (error) fail("write", path, error);
    return;
  }
  error.clear();
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  // Unique among the machines, processes and threads that share a folder.
  const fs::path draft = path.parent_path() / fmt::format(".{}.{:x}.tmp", path.filename().string(),
                                                          std::random_device()());
  if (!error) error = write_through(draft, content, true);
  if (!error) fs::rename(draft, path, error);
  if (!error) return;
  std::error_code ignored;
  fs::remove(draft, ignored);
  fail("write", path, error);
}

}  // namespace opfuzz
