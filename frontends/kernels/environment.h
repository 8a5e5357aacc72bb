#pragma once

// The OPFUZZ_* variables by which a user steers a test program or a libFuzzer target.

#include <opfuzz/core/error.h>
#include <opfuzz/core/text.h>

#include <cstdlib>

namespace opfuzz::detail {

/// Calls `use` with the variable's text, if it is set, and names it in any Error.
template <class Use>
void if_set(const char* name, const Use& use) {
  const char* text = std::getenv(name);
  try {
    if (text != nullptr) use(std::string(text));
  } catch (const Error& error) {
    throw Error(std::string(name) + ": " + error.what());
  }
}

inline bool is_switched_on(const char* name) {
  bool is_on = false;
  if_set(name, [&](const std::string& text) {
    const std::string word = folded(text);
    is_on = word == "1" || word == "true" || word == "on" || word == "yes";
    if (!is_on && !word.empty() && word != "0" && word != "false" && word != "off" && word != "no")
      throw Error("expected 1 or 0, and not '" + text + "'");
  });
  return is_on;
}

}  // namespace opfuzz::detail
