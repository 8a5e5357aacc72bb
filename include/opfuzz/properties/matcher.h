#pragma once

// GoogleMock matchers for tensors.

#include <gmock/gmock.h>
#include <opfuzz/model/numerics_keys.h>
#include <opfuzz/properties/comparison.h>

namespace opfuzz {

/// Matches a Tensor that a comparison finds nothing wrong with.
class TensorMatcher {
 public:
  using is_gtest_matcher = void;

  TensorMatcher(std::string description,
                std::function<std::optional<std::string>(const Operand&)> compare)
      : description_(std::move(description)), compare_(std::move(compare)) {}

  template <class T>
  bool MatchAndExplain(const Tensor<T>& actual, std::ostream* explanation) const {
    const std::optional<std::string> fault = compare_(operand_of(actual));
    if (fault && explanation != nullptr) *explanation << '\n' << *fault;
    return !fault;
  }
  void DescribeTo(std::ostream* stream) const { *stream << "is " << description_; }
  void DescribeNegationTo(std::ostream* stream) const { *stream << "is not " << description_; }

 private:
  std::string description_;
  std::function<std::optional<std::string>(const Operand&)> compare_;
};

/// `EXPECT_THAT(y, IsResultOf("softmax", {operand_of(x)}, "axis = -1"))`. Attributes and numerics
/// are lines of TOML.
inline TensorMatcher IsResultOf(const std::string& op, const std::vector<Operand>& inputs,
                                const std::string& attributes = "",
                                const std::string& numerics = "") {
  return {
      "a correct result of " + op, [=](const Operand& actual) {
        return fault_in(compare_with_operator(op, make_call(op, inputs, attributes, actual.dtype),
                                              parse_numerics(numerics), actual));
      }};
}

/// For the last call of a generated case.
inline TensorMatcher IsResultOf(const Case& c, const Numerics& numerics = {}, size_t output = 0) {
  return {"a correct result of " + c.op, [=](const Operand& actual) {
            return fault_in(compare_with_operator(c.op, c.calls.back(), numerics, actual, output));
          }};
}

/// Within a fixed tolerance of `expected`, with NaN equal to NaN.
template <class T>
TensorMatcher IsCloseTo(const Tensor<T>& expected, double atol, double rtol) {
  return {"close to the expected tensor", [=, copy = operand_of(expected)](const Operand& actual) {
            return fault_in(compare_with_expected(copy, {.atol = atol, .rtol = rtol}, actual));
          }};
}

template <class T>
void PrintTo(const Tensor<T>& tensor, std::ostream* stream) {
  *stream << name_of(dtype_of<T>) << tensor.shape();
}

}  // namespace opfuzz
