#include "model/derivation.h"

#include <fmt/format.h>
#include <opfuzz/core/text.h>
#include <opfuzz/model/binding.h>

#include <charconv>
#include <cmath>

namespace opfuzz {
namespace {

/// It also bounds the depth of recursion.
constexpr size_t kLongestText = 200;

class Parser {
 public:
  Parser(std::string_view text, const Signature& signature, std::vector<int>& used)
      : text_(folded(text)), rest_(text_), signature_(signature), used_(used) {}

  Derivation whole() {
    Derivation value = sum();
    if (!trimmed(rest_).empty()) fail("+, -, * or /");
    return value;
  }

 private:
  [[noreturn]] void fail(const char* expected) const {
    throw Error(fmt::format(
        "expected {} {}", expected,
        trimmed(rest_).empty() ? "at the end" : fmt::format("at '{}'", trimmed(rest_))));
  }

  bool take(std::string_view token) {
    rest_ = trimmed(rest_);
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  template <class Operation>
  static void join(Derivation& left, Derivation right, Operation operation) {
    left = [=, left = std::move(left), right = std::move(right)](const Binding& binding) {
      return operation(left(binding), right(binding));
    };
  }

  Derivation sum() {
    for (Derivation value = product();;) {
      if (take("+")) {
        join(value, product(), std::plus());
      } else if (take("-")) {
        join(value, product(), std::minus());
      } else {
        return value;
      }
    }
  }

  Derivation product() {
    for (Derivation value = factor();;) {
      if (take("*")) {
        join(value, factor(), std::multiplies());
      } else if (take("/")) {
        join(value, factor(), std::divides());
      } else {
        return value;
      }
    }
  }

  Derivation up_to_bracket() {
    Derivation value = sum();
    if (!take(")")) fail("')'");
    return value;
  }

  Derivation factor() {
    if (take("-")) return [inner = factor()](const Binding& binding) { return -inner(binding); };
    if (take("(")) return up_to_bracket();
    const std::string_view word =
        rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_."));
    if (word.empty()) fail("a number or a dimension");
    rest_.remove_prefix(word.size());
    if (word == "sqrt" && take("("))
      return
          [inner = up_to_bracket()](const Binding& binding) { return std::sqrt(inner(binding)); };
    double number = 0;
    if (std::from_chars(word.data(), word.data() + word.size(), number).ptr ==
        word.data() + word.size())
      return [number](const Binding&) { return number; };
    return extent_of(word);
  }

  /// A pack stands for the product of its axes.
  Derivation extent_of(std::string_view name) {
    std::vector<std::string> names;
    for (const Dimension& dimension : signature_.dimensions) {
      if (folded(dimension.name) == name) {
        used_.push_back(static_cast<int>(names.size()));
        return [at = names.size()](const Binding& binding) {
          return static_cast<double>(binding.extents[at].product());
        };
      }
      names.push_back(dimension.name);
    }
    throw Error(unknown_name("dimension", name, names));
  }

  const std::string text_;
  std::string_view rest_;
  const Signature& signature_;
  std::vector<int>& used_;
};

}  // namespace

Derivation parse_derivation(std::string_view text, const Signature& signature,
                            std::vector<int>& used) {
  if (text.size() > kLongestText)
    throw Error(fmt::format("it is longer than {} characters", kLongestText));
  return Parser(text, signature, used).whole();
}

}  // namespace opfuzz
