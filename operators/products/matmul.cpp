#include <opfuzz/operators/building_blocks.h>
#include <opfuzz/operators/define.h>

#include <cmath>

OPFUZZ_OPERATOR(matmul, "a[~batch..., m?, k], b[~batch..., k, n?] -> y[batch..., m, n]") {
  op.summary = "NumPy's matmul";
  op.types = kNumbers;
  op.formula([](const Value& a, const Value& b) { return matmul(a, b); });
}

OPFUZZ_OPERATOR(gemm, "a[m, k], b[k, n], c[~m, ~n]? -> y[m, n]",
                (Real, alpha, real({1, 1, 1, -1, 0.5F, 2}, 0.1F, 3)),
                (Real, beta, real({1, 0, 0, -1, 0.5F}, -2, 2)), (Flag, transA, transposes(0)),
                (Flag, transB, transposes(1)), (Real, min, lower_bound()),
                (Real, max, upper_bound())) {
  op.summary = "alpha * a * b + beta * c; with beta = 0, c is ignored";
  op.formula([](const Value& a, const Value& b, const Value& c, const auto& attrs) {
    require(attrs.alpha != 0, "libraries disagree on whether alpha = 0 ignores a and b");
    const Value left = attrs.transA ? transpose(a, {1, 0}) : a;
    const Value right = attrs.transB ? b : transpose(b, {1, 0});
    const bool uses_c = c.present() && attrs.beta != 0;
    const Value addend = !uses_c ? Value() : (attrs.beta == 1 ? c : attrs.beta * c);
    if (attrs.alpha == 1)
      return clamped(contract_then_add(left, right, addend), attrs.min, attrs.max);
    // Kernels scale either operand as they pack it, or the sum.
    const Value packed = contract(attrs.alpha * left, right, addend);
    const Value scaled = intermediate(attrs.alpha * intermediate(contract(left, right)));
    const Value others =
        any_of(contract(left, attrs.alpha * right, addend), uses_c ? scaled + addend : scaled);
    return clamped(with_scale(any_of(packed, others), scale_of(packed)), attrs.min, attrs.max);
  });
  op.adjust_values = [](Choices& choices, Call& call) {
    Operand& c = call.inputs[2];
    if (c.present && call.attributes[1].real == 0)
      c.values.fill_bits(encode(c.dtype, choices.pick({NAN, NAN, INFINITY})));
  };
}
