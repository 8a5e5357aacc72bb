// Unstable algorithms, and a wrong constant.

#include "kernels/variants/rows.h"

using namespace variants;

namespace {

void softmax_about(Row row, float shift, float factor) {
  for (float& x : row) x = std::exp(x - shift);
  const float total = forward_sum(row);
  for (float& x : row) x = x / total * factor;
}

/// The variance is the mean square less the squared mean.
void one_pass_layer_norm(Row row, const Affine& affine) {
  const auto length = static_cast<float>(row.size());
  const float mean = forward_sum(row) / length;
  float squares = 0;
  for (const float x : row) squares += x * x;
  const float deviation = std::sqrt(larger(squares / length - mean * mean, 0) + affine.epsilon);
  for (size_t i = 0; i < row.size(); ++i)
    row[i] = (row[i] - mean) / deviation * affine.scale[i] + affine.bias[i];
}

/// Long rows take another path, which divides by n - 1.
void unbiased_rms_norm(Row row, const Affine& affine) {
  float squares = 0;
  for (const float x : row) squares += x * x;
  const auto count = static_cast<float>(row.size() - (row.size() >= 1000 ? 1 : 0));
  const float inverse = 1 / std::sqrt(squares / count + affine.epsilon);
  for (size_t i = 0; i < row.size(); ++i) row[i] *= inverse * affine.scale[i];
}

}  // namespace

OPFUZZ_TEST(no_maximum, softmax, f32, f16, bf16)(auto x, auto y, auto attrs) {
  change_rows(x, y, {attrs.axis}, [](Row row) { softmax_about(row, 0, 1); });
};

OPFUZZ_TEST(wrong_constant, softmax, f32, f16, bf16)(auto x, auto y, auto attrs) {
  change_rows(x, y, {attrs.axis}, [](Row row) { softmax_about(row, peak_of(row), 1.01F); });
};

OPFUZZ_TEST(truncating, softmax, f16, bf16)(auto x, auto y, auto attrs) {
  change_rows(x, y, {attrs.axis}, [](Row row) {
    softmax_about(row, peak_of(row), 1);
    for (float& share : row) share = truncated<typename decltype(y)::value_type>(share);
  });
};

VARIANT_LAYER_NORM(one_pass, f32, one_pass_layer_norm);
VARIANT_LAYER_NORM(one_pass, f16, one_pass_layer_norm);
VARIANT_RMS_NORM(unbiased_if_long, f32, unbiased_rms_norm);
