// Finds operators by name.

#include <fmt/format.h>
#include <opfuzz/model/operator.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace opfuzz {
namespace {

/// An operator that is made when it is first asked for.
struct Lazy {
  std::vector<Operator (*)()> definitions;
  std::optional<Operator> op;

  const Operator& get(std::string_view name) {
    if (definitions.size() > 1) throw Error(fmt::format("operator '{}' is defined twice", name));
    if (op) return *op;
    Operator made = definitions[0]();
    if (!made.record) throw Error(fmt::format("operator '{}' has no formula", name));
    return op.emplace(std::move(made));
  }
};

/// Each member hides those before it.
struct Entry {
  Lazy built_in;
  Lazy users;
  std::vector<const Operator*> owned;

  bool is_permanent() const { return !built_in.definitions.empty() || !users.definitions.empty(); }
};

struct Registry {
  std::recursive_mutex mutex;
  std::map<std::string, Entry> entries;
  std::map<const Operator*, Operator> gradients;  ///< By their forward operators.

  const Operator* find(const std::string& name) {
    const auto found = entries.find(name);
    if (found == entries.end()) return nullptr;
    auto& [built_in, users, owned] = found->second;
    if (!owned.empty()) return owned.back();
    return &(users.definitions.empty() ? built_in : users).get(name);
  }

  const Operator* find_forward(const std::string& name) {
    if (!name.ends_with(kBackwardSuffix)) return nullptr;
    return find(name.substr(0, name.size() - kBackwardSuffix.size()));
  }
};

Registry& registry() {
  static Registry operators;
  return operators;
}

}  // namespace

bool register_operator(std::string_view name, Operator (*define)(), bool is_built_in) {
  const std::scoped_lock lock(registry().mutex);
  Entry& entry = registry().entries[folded(name)];
  (is_built_in ? entry.built_in : entry.users).definitions.push_back(define);
  return true;
}

OwnedOperator::OwnedOperator(std::string_view name, std::string_view signature,
                             const std::function<void(Operator&)>& define)
    : op_(name, signature) {
  define(op_);
  if (!op_.record) throw Error(fmt::format("operator '{}' has no formula", name));
  const std::scoped_lock lock(registry().mutex);
  Entry& entry = registry().entries[folded(name)];
  if (!entry.users.definitions.empty())
    throw Error(fmt::format("operator '{}' is defined twice", name));
  entry.owned.push_back(&op_);
}

OwnedOperator::~OwnedOperator() {
  const std::scoped_lock lock(registry().mutex);
  registry().gradients.erase(&op_);
  const auto found = registry().entries.find(folded(op_.name));
  Entry& entry = found->second;
  std::erase(entry.owned, &op_);
  if (entry.owned.empty() && !entry.is_permanent()) registry().entries.erase(found);
}

bool is_permanent_operator(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().entries.find(folded(name));
  return found != registry().entries.end() && found->second.is_permanent();
}

std::vector<std::string> operator_names() {
  const std::scoped_lock lock(registry().mutex);
  std::vector<std::string> names;
  for (const auto& entry : registry().entries) names.push_back(entry.first);
  return names;
}

std::vector<std::string> gradient_names() {
  std::vector<std::string> names;
  for (const std::string& name : operator_names()) {
    if (find_operator(name).has_gradient()) names.push_back(name + std::string(kBackwardSuffix));
  }
  return names;
}

bool is_operator(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  if (registry().entries.contains(folded(name))) return true;
  const Operator* forward = registry().find_forward(folded(name));
  return forward != nullptr && forward->has_gradient();
}

const Operator& built_in_operator(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().entries.find(folded(name));
  if (found == registry().entries.end() || found->second.built_in.definitions.empty())
    throw Error(unknown_name("built-in operator", name, operator_names()));
  return found->second.built_in.get(name);
}

const Operator& find_operator(std::string_view name) {
  const std::scoped_lock lock(registry().mutex);
  if (const Operator* op = registry().find(folded(name))) return *op;
  const Operator* forward = registry().find_forward(folded(name));
  if (forward == nullptr) {
    const bool is_gradient = folded(name).ends_with(kBackwardSuffix);
    throw Error(unknown_name("operator", name, is_gradient ? gradient_names() : operator_names()));
  }
  if (!forward->has_gradient()) {
    throw Error(fmt::format(
        "'{}' has no gradient: that takes a formula from floats to floats of the same type",
        forward->name));
  }
  auto found = registry().gradients.find(forward);
  if (found == registry().gradients.end())
    found = registry().gradients.emplace(forward, forward->differentiate(*forward)).first;
  return found->second;
}

}  // namespace opfuzz
