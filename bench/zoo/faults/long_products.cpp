// Matrix products with a long k.

#include "zoo/long_rows/arithmetic.h"
#include "zoo/long_rows/slips.h"

namespace zoo {
namespace {

using enum Arithmetic;
using enum Kind;

SumFault in_sums[]{
    {"matmul_long", "split_k_ends_early", long_logic, 4096, drops_at_boundary},
    {"matmul_long", "some_columns_drop_last", long_logic, 2048, in_some_rows<drops_last>},
    {"matmul_long", "split_k_partials_in_f16", long_narrow, 2048, partials_in_f16},
    {"matmul_long_f16", "split_k_partials_in_f16", long_narrow, 4096, partials_in_f16},
    {"matmul_f16_lanes", "pipeline_not_drained", long_logic, 4096, drops_last_vector},
    {"matmul_f16_steps", "split_k_overlaps", long_logic, 1024, repeats_at_boundary},
    {"gemm_long", "corner_reads_stale_vector", long_logic, 1024, in_last_row<reads_stale_vector>},
    {"gemm_f16_lanes", "uneven_split_k", long_logic, 8192, drops_uneven_rest},
};
LongFault c_twice("gemm_long", "split_k_adds_c_twice", long_logic, 4096);

/// The products of matrices whose rows both run along k.
class Products {
 public:
  Products(Arithmetic arithmetic, int64_t k, int64_t outputs)
      : arithmetic_(arithmetic), slips_(Stage::total, outputs), terms_(k) {}

  void append(const float* a, int64_t m, const float* b, int64_t n, Row& y) {
    const int64_t k = std::ssize(terms_);
    for (int64_t i = 0; i < m; ++i) {
      for (int64_t j = 0; j < n; ++j) y.push_back(dot(a + i * k, b + j * k));
    }
  }

 private:
  float dot(const float* row, const float* column) {
    for (size_t t = 0; t < terms_.size(); ++t) terms_[t] = step(arithmetic_, row[t] * column[t]);
    return sum(arithmetic_, slips_.apply(terms_));
  }

  Arithmetic arithmetic_;
  Slips slips_;
  Row terms_;
};

void matmul(Args args, Arithmetic arithmetic) {
  const int64_t outputs = output_shape(args).product();
  if (outputs == 0) return;
  Shape a_shape = input_shape(args, 0);
  Shape b_shape = input_shape(args, 1);
  const int64_t k = a_shape[-1];
  if (k == 0) return store(args, Row(outputs));
  const Dims b_order = with_last({b_shape.rank() == 1 ? -1 : -2}, b_shape.rank());
  const Row a_values = load(args, 0);
  const Row b_values = load(args, 1, b_order);
  if (a_shape.rank() == 1) a_shape = {1, k};
  b_shape = b_shape.rank() == 1 ? Shape{1, k} : b_shape.permuted(b_order);
  const Shape batch =
      broadcast_shapes(a_shape.range(0, a_shape.rank() - 2), b_shape.range(0, b_shape.rank() - 2));
  const In a = In(a_values.data(), a_shape).broadcast_to(batch + Shape{a_shape[-2], k});
  const In b = In(b_values.data(), b_shape).broadcast_to(batch + Shape{b_shape[-2], k});
  Products products(arithmetic, k, outputs);
  Row y;
  for (const Index& at : indices(batch))
    products.append(&a[at], a.shape(-2), &b[at], b.shape(-2), y);
  store(args, y);
}

void gemm(Args args, Arithmetic arithmetic) {
  const auto attrs = args.attrs<"gemm">();
  const Shape shape = output_shape(args);
  if (shape.product() == 0) return;
  const Row a = load(args, 0, attrs.transA ? Dims{1, 0} : Dims{0, 1});
  const Row b = load(args, 1, attrs.transB ? Dims{0, 1} : Dims{1, 0});
  const int64_t k = std::ssize(a) / shape[0];
  Row y;
  Products(arithmetic, k, shape.product()).append(a.data(), shape[0], b.data(), shape[1], y);
  for (float& value : y) value *= static_cast<float>(attrs.alpha);
  if (const Row c_values = load(args, 2); !c_values.empty() && attrs.beta != 0) {
    const In c = In(c_values.data(), input_shape(args, 2)).broadcast_to(shape);
    const float beta = static_cast<float>(attrs.beta) * (c_twice.at(k) ? 2.0F : 1.0F);
    for (int64_t i = 0; i < c.size(); ++i) y[i] += beta * c(i / shape[1], i % shape[1]);
  }
  store(args, y);
}

[[maybe_unused]] const bool added = add_kernels({
    long_kernel<matmul>("matmul"),
    long_kernel<matmul>("matmul", "f16"),
    long_kernel<matmul, f16_lanes>("matmul"),
    long_kernel<matmul, f16_steps>("matmul"),
    long_kernel<gemm>("gemm"),
    long_kernel<gemm, f16_lanes>("gemm"),
});

}  // namespace
}  // namespace zoo
