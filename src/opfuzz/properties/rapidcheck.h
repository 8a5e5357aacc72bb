#pragma once

// Whole cases, for your own RapidCheck properties. These run in your process.

#include <opfuzz/generators/case.h>
#include <opfuzz/generators/rapidcheck.h>
#include <opfuzz/properties/case_text.h>
#include <opfuzz/properties/shrink/shrinker.h>

namespace opfuzz::gen {

/// Cases that the target admits, which shrink as opfuzz's own do.
inline rc::Gen<Case> cases(const Target& target, ElementRange elements = {}) {
  struct Candidates {
    std::function<std::optional<Case>()> next;
    rc::Maybe<Case> operator()() {
      std::optional<Case> candidate = next();
      return candidate ? rc::Maybe<Case>(std::move(*candidate)) : rc::Nothing;
    }
  };
  const auto generator = std::make_shared<CaseGenerator>(target, elements);
  return from_choices(
      [generator](Choices& choices) { return generator->generate(choices); },
      [target](const Case& c) { return rc::Seq<Case>(Candidates{shrink_candidates(target, c)}); });
}

}  // namespace opfuzz::gen
