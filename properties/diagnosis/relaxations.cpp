#include "properties/diagnosis/relaxations.h"

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

using Reach = Relaxation::Reach;

/// The types that a kernel on these operands might compute in, below what `ieee` asks.
std::vector<DType> narrow_types(const Target& target, const Formula& formula) {
  const bool only_converts = !formula.computes();
  if (target.has(DType::f64) || (only_converts && target.dtype != target.result_dtype))
    return {DType::f32};
  if (target.has(DType::f16)) return {DType::f16};
  if (target.has(DType::bf16)) return {DType::bf16};
  return {DType::f16, DType::bf16};
}

/// The outermost first, since a kernel is likelier to approximate sigmoid than the exp inside it.
std::vector<std::string> function_names(const Formula& formula) {
  std::vector<std::string> names;
  for (const Step step : {Step::declared, Step::function, Step::pow, Step::reciprocal}) {
    for (auto node = formula.nodes.rbegin(); node != formula.nodes.rend(); ++node) {
      const std::string name(step == Step::declared ? node->name : name_of(node->function));
      if (node->step == step && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

Accuracy& accuracy_in(Numerics& numerics, const std::string& name) {
  return numerics.functions.try_emplace(name, usual_accuracy(name)).first->second;
}

void add_function(const std::string& name, bool has_f64, std::vector<Relaxation>& all) {
  Relaxation relative{
      .key = "functions." + name, .reach = Reach::last_bits, .is_relative_error = true};
  const int precision = format_of(has_f64 ? DType::f64 : DType::f32).precision;
  for (int half_steps = 2; half_steps <= 2 * (precision - 1 + kWorstErrorExponent); ++half_steps) {
    const double ulp = std::ldexp(half_steps % 2 == 0 ? 1 : 1.5, half_steps / 2);
    relative.degrees.emplace_back([=](Numerics& n) {
      const double most =
          std::ldexp(1, format_of(n.compute_dtype(has_f64)).precision - 1 + kWorstErrorExponent);
      Accuracy& accuracy = accuracy_in(n, name);
      accuracy.ulp = std::max(accuracy.ulp, std::min(ulp, most));
    });
  }
  Relaxation absolute{"functions." + name, Reach::last_bits};
  for (int tenth = -38; std::pow(10.0, tenth) < std::ldexp(1, kWorstErrorExponent); ++tenth) {
    for (const int digit : {1, 2, 3, 5}) {
      const double abs = std::stod(std::to_string(digit) + "e" + std::to_string(tenth));
      if (abs > std::ldexp(1, kWorstErrorExponent)) break;
      absolute.degrees.emplace_back([=](Numerics& n) {
        Accuracy& accuracy = accuracy_in(n, name);
        accuracy = {accuracy.ulp, std::max(accuracy.abs, abs), accuracy.ulp_per_x};
      });
    }
  }
  all.push_back(std::move(relative));
  all.push_back(std::move(absolute));
}

}  // namespace

std::vector<Relaxation> relaxations_for(const Target& target, const Call& call) {
  const Numerics& declared = target.numerics;
  Formula formula;
  target.op->build(formula, call);
  if (formula.is_integer() || declared.has_fixed_tolerance()) return {};
  std::vector<Relaxation> all;
  const auto add = [&](const char* key, Reach reach, std::optional<DType> narrow,
                       std::function<void(Numerics&)> change) {
    all.push_back({key, reach, narrow, {std::move(change)}});
  };
  const auto flush = [](DType dtype) {
    return [dtype](Numerics& n) { n.flush_subnormals.insert(dtype); };
  };
  const bool has_f64 = target.has(DType::f64);
  const std::vector<DType> narrows = narrow_types(target, formula);
  for (const DType dtype : {target.dtype, target.result_dtype, declared.compute_dtype(has_f64)}) {
    if (is_float(dtype)) add("flush_subnormals", Reach::special_values, {}, flush(dtype));
  }
  add("nan", Reach::special_values, {}, [](Numerics& n) { n.nan_unspecified = true; });
  add("signed_zero", Reach::special_values, {},
      [](Numerics& n) { n.zero_sign_unspecified = true; });
  if (formula.is_movement(formula.outputs[0].node, target.output_dtype(0))) return all;

  add("rounding", Reach::last_bits, {}, [](Numerics& n) { n.any_rounding = true; });
  if (formula.find({Step::contract}) != nullptr && !has_f64 &&
      declared.matmul_inputs != MatmulInputs::bf16) {
    if (!declared.matmul_format() && target.dtype == DType::f32)
      add("matmul_inputs", Reach::precision, {},
          [](Numerics& n) { n.matmul_inputs = MatmulInputs::tf32; });
    // In a 16-bit kernel this cuts only computed operands, such as attention's weights.
    for (const DType narrow : narrows) {
      add("matmul_inputs", Reach::precision, narrow, [narrow](Numerics& n) {
        n.matmul_inputs = narrow == DType::f16 ? MatmulInputs::f16 : MatmulInputs::bf16;
      });
    }
  }
  const auto is_narrower = [](DType dtype, DType than) {
    return format_of(than).contains(format_of(dtype));
  };
  const bool sums = formula.find({Step::sum, Step::mean, Step::cumsum, Step::contract}) != nullptr;
  for (const DType narrow : narrows) {
    if (sums && is_narrower(narrow, declared.accumulate_dtype(has_f64))) {
      add("accumulate", Reach::precision, narrow, [narrow](Numerics& n) { n.accumulate = narrow; });
    }
  }
  for (const DType narrow : narrows) {
    // Rounding twice shows only beside a tie, and not on ordinary values.
    const Reach reach =
        is_narrower(narrow, target.result_dtype) ? Reach::precision : Reach::last_bits;
    if (is_narrower(narrow, declared.compute_dtype(has_f64)))
      add("compute", reach, narrow, [narrow](Numerics& n) { n.compute = narrow; });
  }
  for (const std::string& name : function_names(formula)) add_function(name, has_f64, all);
  return all;
}

}  // namespace opfuzz
