#include "properties/runs/saved_cases.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/files/store.h"

namespace opfuzz {

namespace fs = std::filesystem;

bool load_case(const fs::path& file, std::vector<LoadedCase>& cases,
               std::vector<std::string>& errors, const std::string& as_op) {
  try {
    std::string note;
    Case c = read_case(file, &note, as_op);
    cases.push_back({file, std::move(c), std::move(note)});
    return true;
  } catch (const Error& error) {
    // Another run may have finished shrinking it since the folder was listed.
    std::error_code missing;
    if (!is_unshrunk(file) || exists(file, missing)) errors.emplace_back(error.what());
    return false;
  }
}

Corpus::Corpus(const Manifest& manifest, const RunOptions& options) {
  for (const Target& target : manifest.targets) by_operator_.try_emplace(target.op->name);
  const fs::path folder = options.saved_cases.value_or(options.corpus);
  std::error_code error;
  // There is none until the first finding is saved.
  if (fs::symlink_status(folder, error).type() == fs::file_type::not_found) return;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) errors.push_back(fmt::format("cannot list {}: {}", folder.string(), error.message()));
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    try {
      add(entry, options);
    } catch (const Error& unlisted) {
      errors.emplace_back(unlisted.what());
    }
  }
}

void Corpus::add(const fs::path& entry, const RunOptions& options) {
  const std::string name = folded(entry.filename().string());
  const bool is_operators = is_operator(name);
  const bool is_unused = is_operators && !by_operator_.contains(name);
  const std::string renamed =
      is_unused && by_operator_.contains(name + kReferenceSuffix) ? name + kReferenceSuffix : "";
  if (name.starts_with('.') || (is_unused && renamed.empty())) return;
  std::error_code unreadable;
  if (!is_operators && !fs::is_directory(entry, unreadable) && !name.ends_with(".json")) return;
  for (const fs::path& file : case_files(entry)) {
    if (options.is_stopped()) return;
    // Elsewhere there may be reports, and cases of operators that other plugins define.
    if (!is_operators &&
        !may_hold_case_of(file, [&](const std::string& op) { return by_operator_.contains(op); }))
      continue;
    std::vector<LoadedCase> loaded;
    // The folder may also hold cases of the built-in operator, for other tests.
    std::vector<std::string> misfits;
    if (!load_case(file, loaded, renamed.empty() ? errors : misfits, renamed)) continue;
    const auto cases = by_operator_.find(loaded[0].c.op);
    if (cases != by_operator_.end()) {
      cases->second.push_back(std::move(loaded[0]));
    } else {
      notes_.push_back(fmt::format("{} was not run: it is a case of {}, in the folder of {}",
                                   file.string(), loaded[0].c.op, name));
    }
  }
}

void Corpus::finish(Report& report) const {
  report.errors.insert(report.errors.begin(), errors.begin(), errors.end());
  report.notes.insert(report.notes.begin(), notes_.begin(), notes_.end());
}

std::string outside_of(const Target& target, const char* limit) {
  return fmt::format("it is outside what kernel '{}' declares under '{}'", target.kernel, limit);
}

std::string with_others(const std::string& first, int64_t count) {
  return count == 1 ? first : fmt::format("{} (nor were {} more)", first, count - 1);
}

}  // namespace opfuzz
