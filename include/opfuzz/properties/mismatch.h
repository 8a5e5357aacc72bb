#pragma once

#include <opfuzz/oracles/oracle.h>

namespace opfuzz {

struct WrongElement {
  Index index;
  uint64_t bits = 0;
  Acceptance acceptance;
  double ulp = 0;  ///< From the reference, in ULP of the output's type. Infinite across NaN.
  std::string inputs;
};

/// A summary of one output that is small enough to draw.
struct MismatchPicture {
  /// The error of one element, and the errors that would pass, in ULP from the reference.
  struct Point {
    double x = 0;
    double error = 0;
    double low = 0;
    double high = 0;
    bool is_wrong = false;
  };
  /// The output with its last axis across: '#' for a block that holds a wrong element, else '.'.
  std::vector<std::string> map;
  std::string caption;
  std::string x_label;
  std::vector<Point> points;  ///< A sample of the elements whose error is finite, in order of x.
};

/// How one output differs from what passes.
struct Mismatch {
  std::string output;
  DType dtype = DType::f32;
  Shape shape;
  int64_t count = 0;
  std::vector<WrongElement> first;
  std::optional<WrongElement> worst;  ///< Unless it is among the first.
  std::string pattern;                ///< Where the wrong elements lie, if there is a pattern.
  /// For checked outputs, these words stand in for the elements: a headline, then the properties.
  std::vector<std::string> properties;
  MismatchPicture picture{};
  bool is_count_cut_short = false;  ///< There may be more wrong elements than `count`.
  int64_t bounded = 0;              ///< Of the output's elements, if none is wrong.

  /// "Mismatched elements: 3 / 16384 (0.02%)", and the pattern.
  std::string headline() const;
  /// The headline, and a few lines for each element.
  std::string text() const;
};

struct MismatchRules {
  size_t most_counted = SIZE_MAX;
  bool rejects_nan = false;  ///< Even where the reference is NaN.
};

/// Judges all of one output.
Mismatch find_mismatch(const Operator& op, const Call& call, const Numerics& numerics,
                       size_t output, const Elements& actual, MismatchRules rules = {});
/// The same, given all the outputs. Checked outputs need this form: their properties relate them.
Mismatch find_mismatch(const Operator& op, const Call& call, const Numerics& numerics,
                       size_t output, std::span<const Elements> outputs, MismatchRules rules = {});

/// `rejected` is not empty, and in order.
MismatchPicture draw_mismatch(Oracle& oracle, const Signature& signature, const Call& call,
                              size_t output, const Elements& actual,
                              const std::vector<int64_t>& rejected);

/// "the last 3 of each row", or nothing. Positions are row-major and in order.
std::string describe_pattern(const Shape& shape, const std::vector<int64_t>& positions);

}  // namespace opfuzz
