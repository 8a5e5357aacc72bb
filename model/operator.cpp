#include <fmt/format.h>
#include <opfuzz/model/operator.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "model/cancellation.h"

namespace opfuzz {
namespace {

struct Entry {
  std::vector<Operator (*)()> definitions;
  std::optional<Operator> op;
};

std::mutex registry_mutex;

std::map<std::string, Entry>& registry() {
  static std::map<std::string, Entry> operators;
  return operators;
}

}  // namespace

void Operator::build(Formula& formula, const Call& call, DType result_dtype,
                     const Numerics& numerics) const {
  formula.reset(call, result_dtype, numerics);
  try {
    record(formula);
    if (numerics.cancellation > 0) admit_cancellation(formula);
  } catch (const FormulaError& error) {
    throw Error(fmt::format("operator '{}': {}", name, error.what()));
  }
}

void Operator::build(Formula& formula, const Call& call, const Numerics& numerics) const {
  require(!call.outputs.empty(), "a call has no outputs");
  build(formula, call, call.outputs[0].dtype, numerics);
}

bool Operator::gives_shapes_of(const Call& call, const Numerics& numerics) const {
  Formula formula;
  build(formula, call, numerics);
  return std::ranges::equal(formula.outputs, call.outputs, {}, &Formula::Output::shape,
                            &Operand::shape);
}

bool register_operator(std::string_view name, Operator (*define)()) {
  const std::scoped_lock lock(registry_mutex);
  registry()[folded(name)].definitions.push_back(define);
  return true;
}

std::vector<std::string> operator_names() {
  const std::scoped_lock lock(registry_mutex);
  std::vector<std::string> names;
  for (const auto& entry : registry()) names.push_back(entry.first);
  return names;
}

const Operator& find_operator(std::string_view name) {
  std::unique_lock lock(registry_mutex);
  const auto found = registry().find(folded(name));
  if (found == registry().end()) {
    lock.unlock();
    throw Error(unknown_name("operator", name, operator_names()));
  }
  Entry& entry = found->second;
  if (entry.definitions.size() > 1)
    throw Error(fmt::format("operator '{}' is defined twice", name));
  if (entry.op) return *entry.op;
  Operator op = entry.definitions[0]();
  if (!op.record) throw Error(fmt::format("operator '{}' has no formula", name));
  return entry.op.emplace(std::move(op));
}

}  // namespace opfuzz
