#include "properties/runs/target_filter.h"

#include <fmt/format.h>

#include <algorithm>

namespace opfuzz {
namespace {

/// Keeps the targets that have one of the wanted names.
template <class Names>
void keep_named(std::vector<Target>& targets, const std::vector<std::string>& wanted,
                const char* what, const Names& names_of) {
  if (wanted.empty()) return;
  const auto has = [&](const Target& target, const std::string& name) {
    return std::ranges::count(names_of(target), folded(name), folded) > 0;
  };
  for (const std::string& name : wanted) {
    if (std::ranges::any_of(targets, [&](const Target& target) { return has(target, name); }))
      continue;
    std::vector<std::string> known;
    for (const Target& target : targets) {
      if (std::ranges::count(known, names_of(target)[0]) == 0) known.push_back(names_of(target)[0]);
    }
    throw Error(
        fmt::format("no selected kernel has that {}: {}", what, unknown_name(what, name, known)));
  }
  std::erase_if(targets, [&](const Target& target) {
    return std::ranges::none_of(wanted, [&](const std::string& name) { return has(target, name); });
  });
}

}  // namespace

std::vector<std::string> split_names(const std::vector<std::string>& entries,
                                     const std::vector<std::string>& known) {
  std::vector<std::string> names;
  for (std::string_view rest : entries) {
    while (!rest.empty()) {
      // The longest known name comes first, and else the text up to the first comma.
      const size_t shortest = std::min(rest.find(','), rest.size());
      size_t end = rest.size();
      while (end > shortest && std::ranges::count(known, folded(rest.substr(0, end)), folded) == 0)
        end = rest.rfind(',', end - 1);
      names.emplace_back(rest.substr(0, end));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }
  return names;
}

void TargetFilter::apply(Manifest& manifest) const {
  std::vector<Target>& targets = manifest.targets;
  for (const std::string& name : split_names(ops)) find_operator(name);
  keep_named(targets, split_names(ops), "operator",
             [](const Target& target) { return std::array{target.op->name}; });
  keep_named(targets, split_names(kernels, manifest.kernels), "kernel", [&](const Target& target) {
    const Target* other = includes_counterparts ? manifest.counterpart_of(target) : nullptr;
    return std::array{target.kernel, other == nullptr ? target.kernel : other->kernel};
  });
  keep_named(targets, split_names(dtypes), "type", [](const Target& target) {
    return std::array{std::string(name_of(target.dtype)), target.type_label(),
                      std::string(name_of(target.weight_dtype))};
  });
}

}  // namespace opfuzz
