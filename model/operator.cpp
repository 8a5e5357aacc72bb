#include <fmt/format.h>
#include <opfuzz/core/encoding.h>
#include <opfuzz/model/operator.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "model/cancellation.h"
#include "model/validation.h"

namespace opfuzz {
namespace {

struct Entry {
  std::vector<Operator (*)()> definitions;
  std::optional<Operator> op;
  std::vector<const Operator*> owned;  ///< The last hides the others. Empty if it has definitions.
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
    if (is_block(result_dtype)) {
      for (Formula::Output& output : formula.outputs)
        output.shape = stored_shape(result_dtype, output.shape);
    }
  } catch (const FormulaError& error) {
    throw Error(fmt::format("operator '{}': {}", name, error.what()));
  }
}

void Operator::build(Formula& formula, const Call& call, const Numerics& numerics) const {
  require(!call.outputs.empty(), "a call has no outputs");
  build(formula, call, call.outputs[0].dtype, numerics);
}

std::vector<Value> Operator::apply(std::span<const Value> inputs, std::vector<Attribute> attributes,
                                   DType dtype) const {
  if (!steps || inspect)
    throw FormulaError(fmt::format("'{}' has no formula that another can use", name));
  Call call{.attributes = std::move(attributes)};
  for (const Value& input : inputs)
    call.inputs.push_back({.dtype = dtype, .present = input.present(), .shape = input.shape()});
  validate_inputs(*this, call);
  struct Restore {
    DType& place;
    DType outer;
    ~Restore() { place = outer; }
  };
  DType& result_dtype = inputs[0].formula().result_dtype;
  const Restore restore{result_dtype, std::exchange(result_dtype, dtype)};
  return steps(inputs, call);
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

OwnedOperator::OwnedOperator(std::string_view name, std::string signature,
                             const std::function<void(Operator&)>& define)
    : signature_(std::move(signature)), op_(name, signature_) {
  if (is_permanent_operator(name)) throw Error(fmt::format("operator '{}' is defined twice", name));
  define(op_);
  if (!op_.record) throw Error(fmt::format("operator '{}' has no formula", name));
  const std::scoped_lock lock(registry_mutex);
  registry()[folded(name)].owned.push_back(&op_);
}

OwnedOperator::~OwnedOperator() {
  const std::scoped_lock lock(registry_mutex);
  const auto found = registry().find(folded(op_.name));
  Entry& entry = found->second;
  std::erase(entry.owned, &op_);
  if (entry.owned.empty() && entry.definitions.empty()) registry().erase(found);
}

bool is_permanent_operator(std::string_view name) {
  const std::scoped_lock lock(registry_mutex);
  const auto found = registry().find(folded(name));
  return found != registry().end() && !found->second.definitions.empty();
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
  if (!entry.owned.empty()) return *entry.owned.back();
  if (entry.definitions.size() > 1)
    throw Error(fmt::format("operator '{}' is defined twice", name));
  if (entry.op) return *entry.op;
  Operator op = entry.definitions[0]();
  if (!op.record) throw Error(fmt::format("operator '{}' has no formula", name));
  return entry.op.emplace(std::move(op));
}

}  // namespace opfuzz
