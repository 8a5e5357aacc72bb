// A libFuzzer target for the reader that OPFUZZ_READER names. Any input must be read, or be refused
// with an Error.

#include <cstdlib>

#include "model/files/case_file.h"
#include "model/files/npy.h"
#include "model/manifest.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace opfuzz;
  const char* chosen = std::getenv("OPFUZZ_READER");
  const std::string_view reader = chosen != nullptr ? chosen : "case";
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::optional<Case> c;
  try {
    if (reader == "npy") {
      npy_from_bytes(text, "input");
    } else if (reader == "manifest") {
      Manifest::parse(text, "input");
    } else {
      c = case_from_text(text, "input");
    }
  } catch (const Error&) {
    return 0;
  }
  // What was read must survive being saved.
  if (c && case_from_text(case_to_text(*c), "copy") != *c) std::abort();
  return 0;
}
