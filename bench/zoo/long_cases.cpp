#include "zoo/long_cases.h"

#include <map>
#include <random>

#include "model/validation.h"

namespace zoo {
namespace {

constexpr int64_t kRows = 32;
constexpr int64_t kTerms = 4096;
constexpr int64_t kDepth = 64;
/// Room for an over-read, as the heap leaves.
constexpr int64_t kSlackBytes = 256;

struct Plan {
  std::vector<Shape> inputs;                    ///< Later ones are absent.
  std::map<std::string, Attribute> attributes;  ///< The others are 0.
};

Attribute ints(const Dims& values) { return {.ints = values}; }
Attribute real(float value) { return {.real = value}; }
Attribute text(const char* value) { return {.text = value}; }

std::optional<Plan> plan_for(const std::string& op) {
  const Shape rows{kRows, kTerms};
  const Shape row{kTerms};
  const Shape columns{kTerms, kRows};
  const Shape cache{1, 1, kTerms, kDepth};
  const Attribute last = ints({1});
  const Attribute no_pads = ints({0, 0, 0, 0});
  if (op == "reduce_sum" || op == "reduce_mean" || op == "logsumexp")
    return Plan{{rows}, {{"axes", last}}};
  if (op == "softmax" || op == "log_softmax" || op == "cumsum")
    return Plan{{rows}, {{"axis", last}}};
  if (op == "rms_norm") return Plan{{rows, row}, {{"axis", last}, {"epsilon", real(1e-5F)}}};
  if (op == "layer_norm") return Plan{{rows, row, row}, {{"axis", last}, {"epsilon", real(1e-5F)}}};
  if (op == "matmul") return Plan{{rows, columns}, {}};
  if (op == "gemm")
    return Plan{{rows, columns, Shape{kRows}}, {{"alpha", real(1)}, {"beta", real(1)}}};
  if (op == "attention")
    return Plan{{cache.with(2, kRows), cache, cache},
                {{"scale", real(0.125F)}, {"causal", text("none")}, {"masked_rows", text("nan")}}};
  if (op == "avg_pool2d")
    return Plan{{Shape{1, kRows, 64, 64}},
                {{"kernel_shape", ints({64, 64})}, {"strides", ints({1, 1})}, {"pads", no_pads}}};
  // A patch embedding.
  if (op == "conv2d")
    return Plan{{Shape{1, 16, 64, 64}, Shape{kRows, 16, 16, 16}, Shape{kRows}},
                {{"group", ints({1})},
                 {"strides", ints({16, 16})},
                 {"dilations", ints({1, 1})},
                 {"pads", no_pads}}};
  return std::nullopt;
}

Operand normal_operand(DType dtype, const Shape& shape, std::mt19937_64& engine) {
  std::normal_distribution<float> normal;
  Elements values(dtype, shape.product());
  for (int64_t i = 0; i < values.size(); ++i) values.set(i, normal(engine));
  return dense_operand(shape, std::move(values));
}

}  // namespace

std::optional<Case> long_case(const Target& target, uint64_t seed) {
  const Operator& op = *target.op;
  const std::optional<Plan> plan = plan_for(op.name);
  if (!plan) return std::nullopt;
  Call call{.poison = Poison::number};
  for (const AttributeSpec& spec : op.signature.attributes) {
    const auto given = plan->attributes.find(spec.name);
    call.attributes.push_back(given == plan->attributes.end() ? ints({0}) : given->second);
  }
  std::mt19937_64 engine(seed);
  for (const Shape& shape : plan->inputs)
    call.inputs.push_back(normal_operand(target.dtype, shape, engine));
  while (call.inputs.size() < op.signature.inputs.size())
    call.inputs.push_back({.dtype = target.input_dtype(call.inputs.size()), .present = false});
  Formula formula;
  op.build(formula, call, target.result_dtype);
  call.outputs.push_back(dense_operand(target.output_dtype(0), formula.outputs[0].shape));
  for (size_t slot = 0; slot < call.slots(); ++slot) {
    if (call.at(slot).present) call.at(slot).placement.distance = kSlackBytes;
  }
  Case c{op.name, {std::move(call)}};
  validate(c);
  return c;
}

}  // namespace zoo
