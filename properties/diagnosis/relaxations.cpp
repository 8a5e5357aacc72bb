#include "properties/diagnosis/relaxations.h"

#include <algorithm>
#include <cmath>

#include "generators/distributions.h"
#include "model/cancellation.h"

namespace opfuzz {
namespace {

using Reach = Relaxation::Reach;
using Kind = Relaxation::Kind;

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
  for (const Step step :
       {Step::declared, Step::function, Step::pow, Step::atan2, Step::reciprocal}) {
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

/// The most ULP that a function is excused.
double most_ulps(const Numerics& numerics, bool has_f64) {
  return std::ldexp(1,
                    format_of(numerics.compute_dtype(has_f64)).precision - 1 + kWorstErrorExponent);
}

void add_function(const std::string& name, const Target& target, std::vector<Relaxation>& all) {
  const bool has_f64 = target.has(DType::f64);
  const std::string key = "functions." + name;
  Relaxation slope{.key = key, .reach = Reach::last_bits, .kind = Kind::local_error};
  Relaxation on_subnormals = slope;
  Relaxation relative{.key = key, .reach = Reach::last_bits, .kind = Kind::relative_error};
  // As when the argument is multiplied by a rounded log2(e).
  for (const double per_x : {0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0}) {
    slope.degrees.emplace_back([=](Numerics& n) {
      double& declared = accuracy_in(n, name).ulp_per_x;
      declared = std::max(declared, per_x);
    });
  }
  const double min_normal = format_of(target.dtype).min_normal;
  const int precision = format_of(has_f64 ? DType::f64 : DType::f32).precision;
  for (int half_steps = 2; half_steps <= 2 * (precision - 1 + kWorstErrorExponent); ++half_steps) {
    const double ulp = std::ldexp(half_steps % 2 == 0 ? 1 : 1.5, half_steps / 2);
    relative.degrees.emplace_back([=](Numerics& n) {
      double& declared = accuracy_in(n, name).ulp;
      declared = std::max(declared, std::min(ulp, most_ulps(n, has_f64)));
    });
    on_subnormals.degrees.emplace_back([=](Numerics& n) {
      Accuracy& accuracy = accuracy_in(n, name);
      if (accuracy.local_ulp == 0) accuracy.local_range = {-min_normal, min_normal};
      accuracy.local_ulp = std::max(accuracy.local_ulp, std::min(ulp, most_ulps(n, has_f64)));
    });
  }
  // These are not flat near zero, so a subnormal needs scaling that a fast path may leave out.
  if (name == "log" || name == "sqrt" || name == "rsqrt" || name == "div")
    all.push_back(std::move(on_subnormals));
  if (name == "exp" || name == "expm1") all.push_back(std::move(slope));
  Relaxation absolute{.key = key, .reach = Reach::last_bits, .kind = Kind::absolute_error};
  // An approximation of exp has a relative error. Only its tail may be cut off.
  const double most = name == "exp" ? 1e-6 : std::ldexp(1, kWorstErrorExponent);
  for (int tenth = -38; std::pow(10.0, tenth) < most; ++tenth) {
    for (const int digit : {1, 2, 3, 5}) {
      const double abs = std::stod(std::to_string(digit) + "e" + std::to_string(tenth));
      if (abs > most) break;
      absolute.degrees.emplace_back([=](Numerics& n) {
        Accuracy& accuracy = accuracy_in(n, name);
        accuracy.abs = std::max(accuracy.abs, abs);
        accuracy.abs_range = Accuracy::kEverywhere;
      });
    }
  }
  all.push_back(std::move(relative));
  all.push_back(std::move(absolute));
}

/// Whether the formula has other steps under these numerics.
bool changes_formula(const Target& target, const Formula& formula, const Numerics& numerics) {
  Formula other;
  target.op->build(other, *formula.call, numerics);
  return !std::ranges::equal(other.nodes, formula.nodes, [](const Node& a, const Node& b) {
    return a.step == b.step && (a.number == b.number || std::isnan(a.number));
  });
}

void add_cancellation(const Target& target, const Formula& formula, std::vector<Relaxation>& all) {
  Numerics cancelling = target.numerics;
  cancelling.cancellation = 1;
  Formula other;
  target.op->build(other, *formula.call, cancelling);
  // A plain sum is bounded by its terms' magnitudes already, and a function of one argument has
  // keys of its own.
  const bool has_differences = formula.find({Step::add, Step::subtract}) != nullptr &&
                               (formula.call->inputs.size() > 1 || !formula.rows.empty() ||
                                formula.find({Step::view}) != nullptr);
  if (!has_differences && other.magnitudes.empty()) return;
  const double roundoff = cancellation_roundoff(cancelling, target.has(DType::f64));
  Relaxation cancels{.key = "cancellation", .reach = Reach::last_bits, .kind = Kind::cancellation};
  // Only a transform over a whole tile scales its terms up.
  const int64_t most = other.magnitudes.empty() ? 128 : 2048;
  for (int64_t count = 2; count <= most; count *= 2) {
    const auto roundings = static_cast<double>(count);
    if (roundings * roundoff > std::ldexp(1, kWorstErrorExponent)) break;
    cancels.degrees.emplace_back(
        [=](Numerics& n) { n.cancellation = std::max(n.cancellation, roundings); });
  }
  all.push_back(std::move(cancels));
}

}  // namespace

std::vector<Relaxation> relaxations_for(const Target& target, const Call& call) {
  const Numerics& declared = target.numerics;
  Formula formula;
  target.op->build(formula, call, declared);
  const bool sums = std::ranges::any_of(formula.nodes, is_sum, &Node::step);
  // One step of error in an integer would pass for any narrow type's.
  if (declared.has_fixed_tolerance() || target.op->requantizes() || is_block(target.result_dtype))
    return {};
  std::vector<Relaxation> all;
  const auto add = [&](const char* key, Reach reach, std::optional<DType> narrow,
                       std::function<void(Numerics&)> change, Kind kind = Kind::fact) {
    all.push_back({key, reach, narrow, {std::move(change)}, kind});
  };
  if (sums && formula.has_integer_operands() && !declared.saturating_sums)
    add("integer_sums", Reach::special_values, {}, [](Numerics& n) { n.saturating_sums = true; });
  if (formula.is_integer() || (declared.saturating_sums && formula.has_integer_operands()))
    return all;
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

  if (formula.find({Step::mean}) != nullptr)
    add("means", Reach::last_bits, {}, [](Numerics& n) { n.running_means = true; });
  // A check's limits are too wide to tell a split product from a cut one.
  if (formula.find({Step::contract}) != nullptr && target.dtype == DType::f32 &&
      !declared.matmul_format() && !formula.is_checked) {
    for (const MatmulInputs split : {MatmulInputs::tf32x3, MatmulInputs::bf16x3})
      add("matmul_inputs", Reach::last_bits, {}, [split](Numerics& n) { n.matmul_inputs = split; });
  }
  add_cancellation(target, formula, all);
  add("rounding", Reach::last_bits, {}, [](Numerics& n) { n.any_rounding = true; });
  if (formula.find({Step::contract}) != nullptr && !has_f64 &&
      declared.matmul_inputs != MatmulInputs::bf16) {
    if ((!declared.matmul_format() || declared.splits_products()) && target.dtype == DType::f32)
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
  // Rounding twice shows only beside a tie, and not on ordinary values.
  const auto reach_of = [&](DType narrow) {
    return is_narrower(narrow, target.result_dtype) ? Reach::precision : Reach::last_bits;
  };
  Numerics storing = declared;
  storing.stored_intermediates = true;
  if (target.has(narrows[0]) && narrows[0] != DType::f32 &&
      changes_formula(target, formula, storing))
    add(
        "intermediates", reach_of(narrows[0]), narrows[0],
        [](Numerics& n) { n.stored_intermediates = true; }, Kind::type);
  for (const DType narrow : narrows) {
    if (sums && is_narrower(narrow, declared.accumulate_dtype(has_f64))) {
      add(
          "accumulate", Reach::precision, narrow, [narrow](Numerics& n) { n.accumulate = narrow; },
          Kind::type);
    }
  }
  for (const DType narrow : narrows) {
    if (is_narrower(narrow, declared.compute_dtype(has_f64)))
      add(
          "compute", reach_of(narrow), narrow, [narrow](Numerics& n) { n.compute = narrow; },
          Kind::type);
  }
  // An integer shows a function's error only at ties, where a wrong way of rounding looks the same.
  for (const std::string& name : function_names(formula)) {
    if (is_float(target.result_dtype)) add_function(name, target, all);
  }
  // Where infinities are exponentiated they are masks, which every kernel has to handle.
  if (sums && !ValueUse(target, formula).exponentiates)
    add("infinity", Reach::last_bits, {}, [](Numerics& n) { n.infinity_unspecified = true; });
  return all;
}

}  // namespace opfuzz
