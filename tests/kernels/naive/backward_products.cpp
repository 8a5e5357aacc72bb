#include <cmath>

#include "backward.h"

namespace naive {
namespace {

NAIVE_KERNEL(matmul_backward)(Tensors in, Tensors out) {
  const bool has_rows = in[0].rank() > 1;
  const bool has_columns = in[1].rank() > 1;
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[2].shape())) {
      const int batch = i.rank() - (has_rows ? 1 : 0) - (has_columns ? 1 : 0);
      for (int64_t k = 0; k < in[0].shape(-1); ++k) {
        const Index in_a = i.range(0, batch + (has_rows ? 1 : 0)) + Index{k};
        const Index in_b = i.range(0, batch) + (has_columns ? Index{k, i[-1]} : Index{k});
        pass.add(0, in_a, pass.incoming(i) * pass.input(1, in_b));
        pass.add(1, in_b, pass.incoming(i) * pass.input(0, in_a));
      }
    }
  });
};

/// For y = alpha a b + beta c.
void of_product(Tensors in, Tensors out, const auto& attrs, double alpha, double beta,
                bool transposes_a, bool transposes_b) {
  backward(in, out, [&]<class R>(Backward<R>& pass) {
    for (const Index& i : indices(in[3].shape())) {
      const R g = past_clamp(pass, 3, i, attrs);
      if (in[2].bytes.present() && beta != 0) pass.add(2, i, g * static_cast<R>(beta));
      for (int64_t k = 0; k < in[0].shape(transposes_a ? 0 : 1); ++k) {
        const Index in_a = transposes_a ? Index{k, i[0]} : Index{i[0], k};
        const Index in_b = transposes_b ? Index{i[1], k} : Index{k, i[1]};
        pass.add(0, in_a, g * pass.input(1, in_b) * static_cast<R>(alpha));
        pass.add(1, in_b, g * pass.input(0, in_a) * static_cast<R>(alpha));
      }
    }
  });
}

NAIVE_KERNEL(gemm_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_product(in, out, attrs, attrs.alpha, attrs.beta, attrs.transA, attrs.transB);
};

NAIVE_KERNEL(linear_backward)(Tensors in, Tensors out, const auto& attrs) {
  of_product(in, out, attrs, 1, 1, false, true);
};

}  // namespace
}  // namespace naive
