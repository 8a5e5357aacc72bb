// The backward passes of softmax, reductions, scans and gathers.

#include <algorithm>

#include "zoo/floats.h"

namespace zoo {
namespace {

using enum Kind;

Fault tail_dot("softmax_backward", "dot_skips_last", remainder,
               [](Drawn p) { return 3 * (p.width + p.remainder); });
Fault through_softmax("log_softmax_backward", "divides_by_softmax", magnitude, 6,
                      "FluxML/NNlib.jl/issues/68");
Fault all_tied("reduce_max_backward", "ties_count_twice", special_value, 4,
               "Theano/Theano/issues/4568");
Fault nearly_tied("reduce_max_backward", "close_counts_as_tie", rounding, 4,
                  "mni-ml/framework/pull/22");
Fault divides_product("reduce_prod_backward", "divides_by_zero", special_value, 3);
Fault inclusive("cumsum_backward", "reverse_is_inclusive", combination, 3);
Fault last_pick("gather_backward", "repeats_in_a_vector_collide", combination, 7);
Fault negative_pick("gather_backward", "skips_negative_index", boundary, 4);

/// Calls `visit(y, gradient)` for each line along the axis, which leaves its result in the second.
void along_axis(Args args, int64_t axis, void (*visit)(Args, const Out&, const Out&)) {
  const Floats y = load(args, 1);
  const Floats gradient = load(args, 2);
  if (y.size() == 0) return;
  for (const Index& at : indices(y.shape().with(axis, 1)))
    visit(args, y.line(axis, at), gradient.line(axis, at));
  store(args, gradient);
}

void softmax(Args args) {
  along_axis(args, args.attrs<"softmax">().axis, [](Args, const Out& y, const Out& gradient) {
    const int64_t n = y.size();
    const float total =
        dot(y.slice(0, 0, tail_dot && tail_dot.leaves_remainder(n) ? n - 1 : n), gradient);
    for (int64_t i = 0; i < n; ++i) gradient(i) = y(i) * (gradient(i) - total);
  });
}

void log_softmax(Args args) {
  along_axis(args, args.attrs<"log_softmax">().axis, [](Args, const Out& y, const Out& gradient) {
    float total = 0;
    for (int64_t i = 0; i < y.size(); ++i) {
      if (through_softmax) gradient(i) = gradient(i) / std::exp(y(i)) * std::exp(y(i));
      total += gradient(i);
    }
    for (int64_t i = 0; i < y.size(); ++i) gradient(i) -= std::exp(y(i)) * total;
  });
}

void cumsum(Args args) {
  along_axis(args, args.attrs<"cumsum">().axis, [](Args own, const Out&, const Out& gradient) {
    const auto attrs = own.attrs<"cumsum">();
    const bool is_exclusive = attrs.exclusive && !(inclusive && attrs.reverse);
    float total = 0;
    for (int64_t i = 0; i < gradient.size(); ++i) {
      float& element = gradient(attrs.reverse ? i : gradient.size() - 1 - i);
      const float before = total;
      total += element;
      element = is_exclusive ? before : total;
    }
  });
}

void reduce_max(Args args) {
  const Floats x = load(args, 0);
  const Floats y = load(args, 1);
  const Floats gradient = load(args, 2);
  const Floats grad_x = zeros_for(args);
  const auto rows = reduced_positions(x.shape(), args.attrs<"reduce_max">().axes);
  for (int64_t row = 0; row < y.size(); ++row) {
    const auto is_peak = [&](int64_t i) {
      return x[i] == y[row] || std::isnan(x[i]) ||
             (nearly_tied && y[row] - x[i] < 1e-5F * std::fabs(y[row]));
    };
    const float ties = all_tied ? 1 : as_float(std::ranges::count_if(rows[row], is_peak));
    for (const int64_t i : rows[row]) grad_x[i] = is_peak(i) ? gradient[row] / ties : 0;
  }
  store(args, grad_x);
}

void reduce_prod(Args args) {
  const Floats x = load(args, 0);
  const Floats y = load(args, 1);
  const Floats gradient = load(args, 2);
  const Floats grad_x = zeros_for(args);
  const auto rows = reduced_positions(x.shape(), args.attrs<"reduce_prod">().axes);
  for (int64_t row = 0; row < y.size(); ++row) {
    float before = 1;
    for (const int64_t i : rows[row]) {
      grad_x[i] = before;
      before *= x[i];
    }
    float after = 1;
    for (auto i = rows[row].rbegin(); i != rows[row].rend(); ++i) {
      grad_x[*i] = gradient[row] * (divides_product ? y[row] / x[*i] : grad_x[*i] * after);
      after *= x[*i];
    }
  }
  store(args, grad_x);
}

void gather(Args args) {
  const auto picks = args.in<int64_t>(1);
  const Floats gradient = load(args, 3);
  const Floats grad_x = zeros_for(args);
  const int axis = normalize_axis(args.attrs<"gather">().axis, grad_x.rank());
  const int64_t n = grad_x.shape(axis);
  const int64_t inner = grad_x.shape().range(axis + 1, grad_x.rank()).product();
  for (int64_t i = 0; i < gradient.size(); ++i) {
    const int64_t pick = i / inner % picks.size();
    const int64_t index = picks[pick];
    bool is_lost = negative_pick && index < 0;
    // Of the lanes that update one place at once, only the last has effect.
    for (int64_t lane = pick + 1; last_pick && lane % last_pick.width != 0 && lane < picks.size();
         ++lane)
      is_lost = is_lost || picks[lane] == index;
    if (!is_lost)
      grad_x[(i / inner / picks.size() * n + (index + n) % n) * inner + i % inner] += gradient[i];
  }
  store(args, grad_x);
}

[[maybe_unused]] const bool added = add_kernels({
    {"softmax_backward", softmax},
    {"log_softmax_backward", log_softmax},
    {"cumsum_backward", cumsum},
    {"reduce_max_backward", reduce_max},
    {"reduce_prod_backward", reduce_prod},
    {"gather_backward", gather},
});

}  // namespace
}  // namespace zoo
