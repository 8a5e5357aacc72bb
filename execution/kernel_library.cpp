#include "execution/kernel_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/core/error.h>
#include <opfuzz/core/text.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/isa.h"

namespace opfuzz {
namespace {

namespace fs = std::filesystem;

/// Each bundled plugin, and how to get it when it was not built.
const std::map<std::string, std::string_view>& bundled_plugins() {
  static const std::map<std::string, std::string_view> plugins{

#include "bundled_plugins.inc"
  };
  return plugins;
}

}  // namespace

std::vector<std::string> defined_names() {
  std::vector<std::string> names = operator_names();
  std::ranges::copy(defined_encodings(), std::back_inserter(names));
  return names;
}

std::string find_plugin(const std::string& name_or_path) {
  std::error_code error;
  const auto bundled = bundled_plugins().find(folded(name_or_path));
  if (bundled != bundled_plugins().end()) {
    const fs::path folder = fs::path(library_folder()) / "opfuzz" / "plugins";
    for (const char* ending : {".so", "/kernels.py"}) {
      const fs::path path = folder / (bundled->first + ending);
      if (fs::exists(path, error)) return path;
    }
    throw Error(
        fmt::format("the bundled plugin '{}' was not built. {}", bundled->first, bundled->second));
  }
  const fs::path path = fs::canonical(name_or_path, error);
  if (const std::string beside = name_or_path + "_plugin.so"; !error && fs::exists(beside, error)) {
    throw Error(fmt::format("{} is a test program; its plugin is {}", name_or_path, beside));
  }
  if (!path.empty()) return path;
  if (name_or_path.find_first_of("./") != std::string::npos) {
    throw Error(fmt::format("cannot open the plugin {}: {}", name_or_path, error.message()));
  }
  std::vector<std::string> names;
  for (const auto& plugin : bundled_plugins()) names.push_back(plugin.first);
  throw Error(unknown_name("plugin", name_or_path, names));
}

femode_t KernelLibrary::take_modes() {
  femode_t modes;
  fegetmode(&modes);
  fesetmode(FE_DFL_MODE);
  return modes;
}

KernelLibrary KernelLibrary::load(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Error(fmt::format("cannot load the plugin: {}", dlerror()));
  const auto required = [&](const char* name) {
    void* symbol = dlsym(handle, name);
    if (symbol != nullptr) return symbol;
    throw Error(fmt::format("{} is not an opfuzz plugin: it does not export {}", path, name));
  };
  if (void* list = dlsym(handle, "opfuzz_encodings")) {
    size_t count = 0;
    const opfuzz_encoding* encodings = reinterpret_cast<decltype(&opfuzz_encodings)>(list)(&count);
    for (size_t i = 0; i < count; ++i) define_encoding(encodings[i]);
  }
  const char* manifest =
      reinterpret_cast<decltype(&opfuzz_manifest)>(required("opfuzz_manifest"))();
  if (manifest == nullptr) throw Error(fmt::format("{}: opfuzz_manifest returned null", path));
  return {fmt::format("the manifest of {}", path), manifest,
          reinterpret_cast<decltype(&opfuzz_run)>(required("opfuzz_run")),
          reinterpret_cast<decltype(&opfuzz_release)>(dlsym(handle, "opfuzz_release"))};
}

}  // namespace opfuzz
