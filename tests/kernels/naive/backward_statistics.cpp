// Variances, lengths, products, the norms of images, and operators that indices or labels steer.

#include <cmath>

#include "backward.h"
#include "indexing.h"

namespace naive {
namespace {

template <class R>
R sum_over(Row row, const auto& term) {
  R total = 0;
  for (const Index& i : row) total += term(i);
  return total;
}

template <class R>
R mean_over(Row row, const auto& term) {
  return sum_over<R>(row, term) / static_cast<R>(row.size());
}

/// Gives each element `factor` times its distance from the mean, over the degrees of freedom.
template <class R>
void by_deviation(Backward<R>& pass, Row row, R factor, int64_t correction) {
  const R mean = mean_over<R>(row, [&](const Index& i) { return pass.input(0, i); });
  const auto freedom = static_cast<R>(std::ssize(row) - correction);
  for (const Index& i : row) pass.add(0, i, factor * (pass.input(0, i) - mean) / freedom);
}

NAIVE_KERNEL(reduce_var_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, [&](auto& pass, Row row, auto g, auto) {
    by_deviation(pass, row, 2 * g, attrs.correction);
  });
};

NAIVE_KERNEL(reduce_std_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, [&](auto& pass, Row row, auto g, auto y) {
    by_deviation(pass, row, y == 0 ? 0 : g / y, attrs.correction);
  });
};

NAIVE_KERNEL(reduce_l1_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, [](auto& pass, Row row, auto g, auto) {
    for (const Index& i : row) pass.add(0, i, pass.input(0, i) < 0 ? -g : g);
  });
};

NAIVE_KERNEL(reduce_l2_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, [](auto& pass, Row row, auto g, auto y) {
    for (const Index& i : row) pass.add(0, i, y == 0 ? 0 : g * (pass.input(0, i) / y));
  });
};

/// For each factor, `g` times those before it and those after it.
template <class R>
std::vector<R> times_others(R g, const std::vector<R>& factors) {
  std::vector<R> parts(factors.size());
  R before = 1;
  for (size_t i = 0; i < factors.size(); before *= factors[i++]) parts[i] = before;
  for (size_t i = factors.size(); i-- > 0; g *= factors[i]) parts[i] *= g;
  return parts;
}

NAIVE_KERNEL(reduce_prod_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, []<class R>(auto& pass, Row row, R g, R) {
    std::vector<R> factors;
    for (const Index& i : row) factors.push_back(pass.input(0, i));
    for (size_t next = 0; const R part : times_others(g, factors)) pass.add(0, row[next++], part);
  });
};

NAIVE_KERNEL(cumprod_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    each_row_of(in[0].shape(), {attrs.axis}, [&](const Index&, std::vector<Index> row) {
      if (attrs.reverse) std::ranges::reverse(row);
      const size_t shift = attrs.exclusive ? 1 : 0;
      std::vector<R> before{1};
      for (const Index& i : row) before.push_back(before.back() * pass.input(0, i));
      // By Horner's rule, from the far end.
      R later = 0;
      for (size_t end = row.size(); end > shift; --end) {
        const size_t at = end - 1 - shift;
        if (end < row.size()) later *= pass.input(0, row[at + 1]);
        later += pass.incoming(row[end - 1]);
        pass.add(0, row[at], before[at] * later);
      }
    });
  });
};

NAIVE_KERNEL(l2_normalize_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    each_row_of(in[0].shape(), {attrs.axis}, [&](const Index&, Row row) {
      const R length = std::sqrt(
          sum_over<R>(row, [&](const Index& i) { return pass.input(0, i) * pass.input(0, i); }));
      const auto least = static_cast<R>(attrs.epsilon);
      const R along =
          sum_over<R>(row, [&](const Index& i) { return pass.incoming(i) * pass.input(1, i); });
      for (const Index& i : row)
        pass.add(0, i,
                 length < least ? pass.incoming(i) / least
                                : (pass.incoming(i) - pass.input(1, i) * along) / length);
    });
  });
};

/// Each row over `axes` is cut into `groups`, which are standardised.
void of_planes(Tensors in, Tensors out, const Dims& axes, int64_t groups, double epsilon) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    const auto of_group = [&](Row row) {
      const R mean = mean_over<R>(row, [&](const Index& i) { return pass.input(0, i); });
      const auto centred = [&](const Index& i) { return pass.input(0, i) - mean; };
      const R variance = mean_over<R>(row, [&](const Index& i) { return centred(i) * centred(i); });
      const R rstd = 1 / std::sqrt(variance + static_cast<R>(epsilon));
      const auto scaled = [&](const Index& i) { return pass.incoming(i) * pass.input(1, {i[1]}); };
      const R offset = mean_over<R>(row, scaled);
      const R slope =
          mean_over<R>(row, [&](const Index& i) { return scaled(i) * centred(i); }) * rstd;
      for (const Index& i : row) {
        pass.add(0, i, (scaled(i) - offset - centred(i) * rstd * slope) * rstd);
        pass.add(1, {i[1]}, pass.incoming(i) * centred(i) * rstd);
        pass.add(2, {i[1]}, pass.incoming(i));
      }
    };
    each_row_of(in[0].shape(), axes, [&](const Index&, Row row) {
      const int64_t length = std::ssize(row) / groups;
      for (auto first = row.begin(); first != row.end(); first += length)
        of_group({first, first + length});
    });
  });
}

NAIVE_KERNEL(instance_norm_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_planes(in, out, all_axes(in[0].rank()).without(1).without(0), 1, attrs.epsilon);
};

NAIVE_KERNEL(batch_norm_training_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_planes(in, out, all_axes(in[0].rank()).without(1), 1, attrs.epsilon);
};

NAIVE_KERNEL(group_norm_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_planes(in, out, all_axes(in[0].rank()).without(0), attrs.num_groups, attrs.epsilon);
};

NAIVE_KERNEL(batch_norm_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[0].shape())) {
      const Index channel{i[1]};
      const R rstd = 1 / std::sqrt(pass.input(4, channel) + static_cast<R>(attrs.epsilon));
      const R normal = (pass.input(0, i) - pass.input(3, channel)) * rstd;
      const R by_x = pass.incoming(i) * pass.input(1, channel) * rstd;
      pass.add(0, i, by_x);
      pass.add(1, channel, pass.incoming(i) * normal);
      pass.add(2, channel, pass.incoming(i));
      pass.add(3, channel, -by_x);
      pass.add(4, channel, -by_x * normal * rstd / 2);
    }
  });
};

NAIVE_KERNEL(scatter_backward)(Tensors in, Tensors out, const auto& attrs) {
  const Shape& shape = in[0].shape();
  std::vector<std::vector<Index>> arrivals(shape.product());
  for (const Index& i : indices(in[1].shape()))
    arrivals[offset_of(named_by(in[1], i, attrs.axis, shape[attrs.axis]), dense_strides(shape))]
        .push_back(i);
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (size_t next = 0; const Index& place : indices(shape)) {
      Row updates = arrivals[next++];
      std::vector<R> values{pass.input(0, place)};
      for (const Index& i : updates) values.push_back(pass.input(2, i));
      const R g = pass.incoming(place);
      std::vector<R> parts(values.size(), attrs.reduction == "add" ? g : 0);
      if (attrs.reduction == "none") parts.back() = g;
      if (attrs.reduction == "mul") parts = times_others(g, values);
      if (attrs.reduction == "max") parts[std::ranges::max_element(values) - values.begin()] = g;
      if (attrs.reduction == "min") parts[std::ranges::min_element(values) - values.begin()] = g;
      pass.add(0, place, parts[0]);
      for (size_t i = 0; i < updates.size(); ++i) pass.add(1, updates[i], parts[i + 1]);
    }
  });
};

NAIVE_KERNEL(einsum_backward)(Tensors in, Tensors out, const auto& attrs) {
  const bool has_b = in[1].bytes.present();
  const Loops loops(attrs.equation, {&in[0], &in[1], &in[2]});
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(loops.extents)) {
      const R g = pass.incoming(i.permuted(loops.of[2]));
      const Index in_a = i.permuted(loops.of[0]);
      const Index in_b = i.permuted(loops.of[1]);
      pass.add(0, in_a, has_b ? g * in[1].get<R>(in_b) : g);
      if (has_b) pass.add(1, in_b, g * in[0].get<R>(in_a));
    }
  });
};

const bool kAreAdded = add_backward_of_movement("gather_elements_backward") &&
                       add_backward_of_movement("trilu_backward");

}  // namespace
}  // namespace naive
