// The choice of a profile that accepts every failed run.

#include <algorithm>
#include <cmath>

#include "properties/diagnosis/diagnosis.h"

namespace opfuzz {

using Reach = Relaxation::Reach;
using Kind = Relaxation::Kind;

Diagnosis::Degrees Diagnosis::tightened(Degrees degrees) {
  // The least preferred are given up first.
  for (size_t i = degrees.size(); i-- > 0;) {
    size_t enough = degrees[i];
    for (size_t low = 0; low < enough;) {
      degrees[i] = low == 0 ? 0 : (low + enough) / 2;
      (all_pass(degrees) ? enough : low) = degrees[i];
      if (enough != degrees[i]) ++low;
    }
    degrees[i] = enough;
  }
  return degrees;
}

std::vector<Diagnosis::Degrees> Diagnosis::starting_points(Reach reach, bool leans) const {
  const std::vector<Relaxation>& all = *relaxations_;
  std::vector<Degrees> starts;
  // An approximate function errs either way by a ULP or so, as directed rounding would not.
  const bool has_functions = std::ranges::any_of(all, &Relaxation::is_of_function);
  const auto is_put_off = [&](const Relaxation& r) {
    return r.key == "rounding" && has_functions && !leans;
  };
  const auto add_singles = [&](Kind kind, Reach most) {
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i].kind != kind || all[i].reach > std::min(reach, most) || is_put_off(all[i]))
        continue;
      Degrees single(all.size(), 0);
      single[i] = all[i].degrees.size();
      if (std::ranges::count(starts, single) == 0) starts.push_back(std::move(single));
    }
  };
  const auto add_joint = [&](Reach most, bool with_functions, bool with_rounding) {
    for (Degrees degrees : weakest(std::min(reach, most))) {
      for (size_t i = 0; i < all.size(); ++i) {
        if ((all[i].is_of_function() && !with_functions) || (is_put_off(all[i]) && !with_rounding))
          degrees[i] = 0;
      }
      if (std::ranges::count(starts, degrees) == 0) starts.push_back(std::move(degrees));
    }
  };
  // Keys go singly before combined, and a function's accuracy comes last since it fits so much.
  // But an f32 kernel that kept the whole range on hostile values is not computing in f16.
  const bool is_wide = format_of(declared_.result_dtype).contains(format_of(DType::f32));
  add_singles(Kind::fact, Reach::special_values);
  // Rounding twice is a special case of rounding to either neighbour.
  add_singles(Kind::type, Reach::last_bits);
  add_singles(Kind::fact, Reach::last_bits);
  add_singles(Kind::cancellation, reach);
  add_singles(Kind::local_error, reach);
  add_singles(Kind::fact, reach);
  if (is_wide && reach == Reach::precision) add_singles(Kind::relative_error, reach);
  add_singles(Kind::type, reach);
  for (const Reach most : {Reach::last_bits, reach}) add_joint(most, false, false);
  for (const Kind kind : {Kind::relative_error, Kind::absolute_error}) add_singles(kind, reach);
  for (const bool with_rounding : {false, true}) {
    for (const Reach most : {Reach::last_bits, reach}) add_joint(most, true, with_rounding);
  }
  return starts;
}

std::optional<Diagnosis::Degrees> Diagnosis::with_wide_sums(Degrees degrees) const {
  const std::optional<DType> narrow = under(degrees).accumulate;
  if (narrow == declared_.numerics.accumulate) return std::nullopt;
  for (size_t i = 0; i < degrees.size(); ++i) {
    const Relaxation& relaxation = (*relaxations_)[i];
    if (relaxation.key == "accumulate") degrees[i] = 0;
    if (relaxation.key == "compute" && relaxation.narrow_type == narrow) degrees[i] = 1;
  }
  return degrees;
}

std::optional<Diagnosis::Degrees> Diagnosis::find_fit(const Presentation& seen) {
  const bool needs_looser = !all_pass(weakest(Reach::special_values)[0]);
  if (needs_looser) {
    if (!other_shapes_) other_shapes_ = survey(0);
    if (seen.shows(&Symptoms::has_wrong_factor) || other_shapes_->has_wrong_factor())
      return std::nullopt;
  }
  const Reach reach =
      is_imprecise_ || seen.shows(&Symptoms::is_imprecise) ? Reach::precision : Reach::last_bits;

  for (const Degrees& start : starting_points(reach, leans(seen))) {
    if (!all_pass(start)) continue;
    Degrees degrees = tightened(start);
    // On short rows a narrow accumulator and narrow steps look alike, but not on long ones.
    if (const std::optional<Degrees> other = with_wide_sums(degrees); other && all_pass(*other)) {
      if (long_sums().is_accurate() && is_convincing(under(*other), seen, needs_looser))
        return tightened(*other);
    }
    if (!is_convincing(under(degrees), seen, needs_looser)) continue;
    // A few runs do not show an algorithm's worst, and the line should hold on the next run too.
    for (size_t i = 0; i < degrees.size(); ++i) {
      const Relaxation& relaxation = (*relaxations_)[i];
      if (relaxation.kind == Kind::cancellation && degrees[i] > 0)
        degrees[i] = std::min(degrees[i] + 1, relaxation.degrees.size());
    }
    return degrees;
  }
  return std::nullopt;
}

}  // namespace opfuzz
