#include "frontends/kernels/registry.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "frontends/kernels/assertions.h"

namespace opfuzz::detail {
namespace {

struct Kernel {
  std::string op;
  std::vector<KernelEntry> entries;
  std::string declaration;
  std::string input_types;  ///< As lines of the manifest.
  /// For a row of a table, its suite's name and the entry that declares the whole table.
  std::string suite;
  const Kernel* table = nullptr;
  bool is_table = false;
};

struct Registry {
  std::string common;
  std::map<std::string, Kernel, std::less<>> kernels;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

thread_local const opfuzz_call* running_call = nullptr;

}  // namespace

[[gnu::weak]] extern const Project project{"kernels", "corpus", "opfuzz-findings", ""};

std::string kernel_name(const KernelEntry& entry) {
  return std::string(entry.suite) + "." + std::string(entry.op);
}

std::string type_label(const KernelEntry& entry) {
  const auto [primary, weights, result] = entry.types;
  return std::string(primary) + (weights == primary ? "" : "-" + std::string(weights)) + "-" +
         std::string(result);
}

const char* declare_row(const char* suite, std::string_view op, const std::string& name,
                        const std::vector<Tile>& tiles, const std::string& toml) {
  auto& kernels = registry().kernels;
  Kernel& table = kernels[kernel_name({.suite = suite, .op = op})];
  table.is_table = true;
  std::string own = suite + ("_" + name);
  std::ranges::replace_if(own, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  // Rows of one name must not hide each other.
  while (kernels.contains(kernel_name({.suite = own.c_str(), .op = op}))) own += "_again";
  Kernel& row = kernels[kernel_name({.suite = own.c_str(), .op = op})];
  row = {.suite = own, .table = &table};
  for (const auto& [dimension, size] : tiles)
    row.declaration += "tiles.'" + dimension + "' = " + std::to_string(size) + "\n";
  row.declaration += toml + "\n";
  return row.suite.c_str();
}

void declare_input_type(const char* suite, std::string_view op, std::string_view input,
                        std::string_view type) {
  registry().kernels[kernel_name({.suite = suite, .op = op})].input_types +=
      "types." + std::string(input) + " = '" + std::string(type) + "'\n";
}

void add_kernel(const KernelEntry& entry) {
  Kernel& kernel = registry().kernels[kernel_name(entry)];
  kernel.op = entry.op;
  kernel.entries.push_back(entry);
}

bool declare(const char* suite, const char* op, std::string_view toml) {
  Kernel* kernel =
      suite == nullptr ? nullptr : &registry().kernels[kernel_name({.suite = suite, .op = op})];
  if (kernel != nullptr) kernel->op = op;
  (kernel != nullptr ? kernel->declaration : registry().common).append(toml).append("\n");
  return true;
}

const opfuzz_call& current_call() {
  if (running_call == nullptr)
    throw Error("this can only be used on the thread that runs a kernel");
  return *running_call;
}

const std::string& manifest_text() {
  static const std::string text = [] {
    std::string toml =
        "abi = 1\nname = '''" + std::string(project.name) + "'''\n" + registry().common;
    for (const auto& [name, kernel] : registry().kernels) {
      if (kernel.is_table && kernel.entries.empty()) continue;
      toml += "\n[kernels.\"" + name + "\"]\nop = \"" + kernel.op + "\"\ndtypes = [";
      for (const KernelEntry& entry : kernel.entries) toml += "\"" + type_label(entry) + "\", ";
      toml += "]\n" + kernel.input_types +
              (kernel.table != nullptr ? kernel.table->declaration : "") + kernel.declaration;
    }
    return toml;
  }();
  return text;
}

opfuzz_status run_registered(const opfuzz_call* call) {
  running_call = call;
  return status_of(*call, [&] {
    const auto& kernels = registry().kernels;
    thread_local auto kernel = kernels.end();
    if (kernel == kernels.end() || std::strcmp(kernel->first.c_str(), call->kernel) != 0)
      kernel = kernels.find(std::string_view(call->kernel));
    if (kernel == kernels.end()) decline("there is no such kernel");
    listen_for_assertions();
    bool has_run = false;
    try {
      has_run = std::ranges::any_of(kernel->second.entries, [&](const KernelEntry& entry) {
        return entry.run(*call, entry.row);
      });
    } catch (...) {
      // Declining afterwards does not undo a failed assertion.
      throw_for_assertions();
      throw;
    }
    throw_for_assertions();
    if (!has_run) decline("the kernel is not registered for these types");
  });
}

void release_state(void* state) { delete static_cast<InstanceState*>(state); }

}  // namespace opfuzz::detail
