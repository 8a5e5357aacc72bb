#include "properties/triage/expectations.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/document.h"
#include "core/files.h"
#include "model/files/case_file.h"

namespace opfuzz {
namespace {

/// A test program NAME and its plugin NAME_plugin hold the same kernels.
std::string project_of(std::string_view plugin) {
  constexpr std::string_view kSuffix = "_plugin";
  const std::string name = folded(plugin);
  return name.ends_with(kSuffix) ? name.substr(0, name.size() - kSuffix.size()) : name;
}

}  // namespace

bool Expectation::concerns(const Target& target) const {
  return target.takes(c) && (kernel.empty() || folded(kernel) == folded(target.kernel));
}

std::vector<Expectation> read_expectations(const std::filesystem::path& path,
                                           const Manifest& manifest,
                                           std::vector<std::string>& notes) {
  const Document document =
      Document::from_toml(read_file(path, Document::kMaxTomlBytes), path.string());
  const std::optional<Field> entries = Table(document.root(), {"expected"}).find("expected");
  std::vector<Expectation> expectations;
  for (const Field& entry : entries ? entries->items() : std::vector<Field>{}) {
    const Table table(entry, {"plugin", "kernel", "case", "reason"});
    const std::string reason(trimmed(table["reason"].text()));
    if (reason.empty()) table["reason"].fail("give a reason");
    const std::optional<Field> plugin = table.find("plugin");
    if (plugin && project_of(plugin->text()) != project_of(manifest.name)) continue;
    const std::string kernel = table.find("kernel") ? table["kernel"].text() : "";
    // No error, since a kernel may be left out of some builds.
    if (!kernel.empty() && std::ranges::count(manifest.kernels, folded(kernel), folded) == 0) {
      notes.push_back(fmt::format("{}: {}", table["kernel"].place(),
                                  unknown_name("kernel", kernel, manifest.kernels)));
    }
    for (const Field& item : table["case"].items()) {
      const std::filesystem::path file = path.parent_path() / item.text();
      Case c = item.blame([&] { return read_case(file); });
      expectations.push_back({kernel, reason, file, std::move(c)});
    }
  }
  return expectations;
}

}  // namespace opfuzz
