#pragma once

// Whole cases, for your own RapidCheck properties. These run in your process.

#include <opfuzz/generators/rapidcheck.h>

namespace opfuzz {
namespace detail {

/// The sizes of case that go with a size of RapidCheck.
ElementRange range_at_size(int size);
/// The result draws a case from its choices, at a RapidCheck size.
std::function<Case(Choices&, int size)> case_drawer(const Target& target, ElementRange elements);
/// The simpler cases that the shrinker would try next, made one at a time on demand. Each call of
/// the result gives the next, until there is none.
std::function<std::optional<Case>()> simpler_cases(const Target& target, const Case& c);

}  // namespace detail

namespace gen {

/// Cases that the target admits, which shrink as opfuzz's own do. RapidCheck's size limits the
/// largest operand: to 16 elements at size 0, with no limit from its nominal size of 100.
inline rc::Gen<Case> cases(const Target& target, ElementRange elements = {}) {
  struct Candidates {
    std::function<std::optional<Case>()> next;
    rc::Maybe<Case> operator()() {
      std::optional<Case> candidate = next();
      return candidate ? rc::Maybe<Case>(std::move(*candidate)) : rc::Nothing;
    }
  };
  return
      [target, draw = detail::case_drawer(target, elements)](const rc::Random& random, int size) {
        Choices choices(rc::Random(random).next());
        return rc::shrinkable::shrinkRecur(draw(choices, size), [target](const Case& c) {
          return rc::Seq<Case>(Candidates{detail::simpler_cases(target, c)});
        });
      };
}

}  // namespace gen
}  // namespace opfuzz
