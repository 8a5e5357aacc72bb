#include "core/isa.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <opfuzz/core/error.h>
#include <opfuzz/core/text.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace opfuzz {

std::vector<std::string> supported_isas() {
  std::vector<std::string> isas;
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    isas.emplace_back("avx512");
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) isas.emplace_back("avx2");
#endif
  isas.emplace_back("baseline");
  return isas;
}

const std::string& active_isa() {
  static const std::string isa = [] {
    const std::vector<std::string> isas = supported_isas();
    const char* wanted = std::getenv("OPFUZZ_ISA");
    if (wanted == nullptr) return isas.front();
    if (std::ranges::find(isas, folded(wanted)) != isas.end()) return folded(wanted);
    throw Error(fmt::format("OPFUZZ_ISA is '{}', but this processor runs only {}", wanted,
                            fmt::join(isas, ", ")));
  }();
  return isa;
}

std::string library_folder() {
  static const std::string folder = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&supported_isas), &library);
    return std::filesystem::canonical(library.dli_fname).parent_path().string();
  }();
  return folder;
}

void* isa_symbol(const char* name) {
  static void* const module = [] {
    const std::string path = fmt::format("{}/opfuzz/isa-{}.so", library_folder(), active_isa());
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) throw Error(fmt::format("opfuzz is not fully installed: {}", dlerror()));
    return handle;
  }();
  void* symbol = dlsym(module, name);
  if (symbol == nullptr) throw Error(fmt::format("opfuzz is not fully installed: {}", dlerror()));
  return symbol;
}

}  // namespace opfuzz
