// Reductions, softmax and norms.

#include <cmath>

#include "backward.h"

namespace naive {
namespace {

NAIVE_KERNEL(reduce_sum_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, [](auto& pass, Row row, auto g, auto) {
    for (const Index& i : row) pass.add(0, i, g);
  });
};

NAIVE_KERNEL(reduce_mean_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, []<class R>(auto& pass, Row row, R g, R) {
    for (const Index& i : row) pass.add(0, i, g / static_cast<R>(row.size()));
  });
};

/// Ties share evenly.
constexpr auto kToExtremes = []<class R>(auto& pass, Row row, R g, R y) {
  const auto is_extreme = [&](const Index& i) { return pass.input(0, i) == y; };
  const auto ties = static_cast<R>(std::ranges::count_if(row, is_extreme));
  for (const Index& i : row) pass.add(0, i, is_extreme(i) ? g / ties : 0);
};

NAIVE_KERNEL(reduce_max_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, kToExtremes);
};

NAIVE_KERNEL(reduce_min_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, kToExtremes);
};

NAIVE_KERNEL(logsumexp_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_reduction(in, out, attrs, [](auto& pass, Row row, auto g, auto y) {
    for (const Index& i : row) pass.add(0, i, g * std::exp(pass.input(0, i) - y));
  });
};

NAIVE_KERNEL(add_sum_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[1].shape())) pass.add(1, i, pass.incoming(i));
    for (const Index& i : indices(in[0].shape())) {
      const R g = pass.incoming(i.without(normalize_axis(attrs.axis, i.rank()))) *
                  static_cast<R>(attrs.scale);
      pass.add(0, i, attrs.squares ? g * 2 * pass.input(0, i) : g);
    }
  });
};

NAIVE_KERNEL(cumsum_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    each_row_of(in[0].shape(), {attrs.axis}, [&](const Index&, Row row) {
      R total = 0;
      for (size_t step = 0; step < row.size(); ++step) {
        const Index& i = row[attrs.reverse ? step : row.size() - 1 - step];
        const R before = std::exchange(total, total + pass.incoming(i));
        pass.add(0, i, attrs.exclusive ? before : total);
      }
    });
  });
};

NAIVE_KERNEL(softmax_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    each_row_of(in[0].shape(), {attrs.axis}, [&](const Index&, Row row) {
      R dot = 0;
      for (const Index& i : row) dot += pass.incoming(i) * pass.input(1, i);
      for (const Index& i : row)
        pass.add(0, i, pass.input(1, i) * pass.incoming(i) - pass.input(1, i) * dot);
    });
  });
};

NAIVE_KERNEL(log_softmax_backward)(Tensors in, Tensors out, const auto& attrs) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    each_row_of(in[0].shape(), {attrs.axis}, [&](const Index&, Row row) {
      R total = 0;
      for (const Index& i : row) total += pass.incoming(i);
      for (const Index& i : row)
        pass.add(0, i, pass.incoming(i) - std::exp(pass.input(1, i)) * total);
    });
  });
};

/// `saved` is the position of the first statistic, if the kernel takes them.
void of_norm(Tensors in, Tensors out, const auto& attrs, bool is_centred, size_t saved = 0) {
  const int first_axis = normalize_axis(attrs.axis, in[0].rank());
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    each_row_of(
        in[0].shape(), all_axes(in[0].rank()).range(first_axis, in[0].rank()),
        [&](const Index& first, Row row) {
          const auto mean_of = [&](const auto& term) {
            R total = 0;
            for (const Index& i : row) total += term(i);
            return total / static_cast<R>(row.size());
          };
          const auto statistic = [&](size_t position) {
            return pass.input(position, first.range(0, first_axis));
          };
          R mean = 0;
          if (is_centred)
            mean = saved > 0 ? statistic(saved)
                             : mean_of([&](const Index& i) { return pass.input(0, i); });
          const auto centred = [&](const Index& i) { return pass.input(0, i) - mean; };
          const R variance = mean_of([&](const Index& i) { return centred(i) * centred(i); });
          const R rstd = saved > 0 ? statistic(in.size() - 2)
                                   : 1 / std::sqrt(variance + static_cast<R>(attrs.epsilon));
          const auto scaled = [&](const Index& i) { return pass.incoming(i) * pass.input(1, i); };
          const R offset = is_centred ? mean_of(scaled) : 0;
          const R slope =
              mean_of([&](const Index& i) { return scaled(i) * centred(i); }) * rstd * rstd;
          for (const Index& i : row) {
            pass.add(0, i, (scaled(i) - centred(i) * slope - offset) * rstd);
            pass.add(1, i, pass.incoming(i) * centred(i) * rstd);
            if (is_centred) pass.add(2, i, pass.incoming(i));
          }
        });
  });
}

NAIVE_KERNEL(layer_norm_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_norm(in, out, attrs, true);
};
NAIVE_KERNEL(rms_norm_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_norm(in, out, attrs, false);
};
NAIVE_KERNEL(layer_norm_stats_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_norm(in, out, attrs, true, 4);
};
NAIVE_KERNEL(rms_norm_stats_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_norm(in, out, attrs, false, 3);
};

}  // namespace
}  // namespace naive
