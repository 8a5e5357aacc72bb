#pragma once

#include <opfuzz/core/value_reductions.h>
#include <opfuzz/oracles/oracle.h>

#include <cmath>

#include "model/profile.h"

namespace opfuzz::test {

/// The values that pass, as the two ends of a range.
using Range = std::pair<long double, long double>;
inline constexpr Range kAnything{-HUGE_VAL, HUGE_VAL};

using FormulaOfTwo = std::function<Value(const Value& a, const Value& b)>;

/// A formula on two vectors.
struct OneCall {
  OneCall(const FormulaOfTwo& formula, const Elements& a, const Elements& b, DType result,
          std::string_view profile = "")
      : op("mine", "a[m], b[n] -> y"),
        call{.inputs = {dense_operand({a.size()}, a), dense_operand({b.size()}, b)}},
        numerics(parse_numerics(std::string(profile))) {
    op.record = [formula](Formula& graph) {
      const Value first = Value::input(graph, 0);
      const Value y = formula(first, Value::input(graph, 1));
      graph.outputs.push_back({y.node(), y.scale_node(), y.shape()});
    };
    Formula graph;
    op.build(graph, call, result);
    call.outputs = {dense_operand(result, graph.outputs[0].shape)};
  }

  /// Of the first element.
  Acceptance acceptance() const { return Oracle(op, call, numerics).acceptance(0, 0); }
  Range range() const {
    const Acceptance accepted = acceptance();
    return {accepted.low, accepted.high};
  }

  Operator op;
  Call call;
  Numerics numerics;
};

}  // namespace opfuzz::test

/// A formula of `a` and `b`, in a row of a table.
#define FORMULA(...) \
  [](const Value& a, [[maybe_unused]] const Value& b) -> Value { return __VA_ARGS__; }
