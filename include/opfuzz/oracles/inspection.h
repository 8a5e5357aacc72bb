#pragma once

// Judges outputs by their properties, where no interval can: an eigenvector has two signs.

#include <opfuzz/core/matrix.h>
#include <opfuzz/model/operator.h>

namespace opfuzz {

/// What a profile says about one step of a kernel. A check derives its limits from these.
struct Precision {
  Precision(const Numerics& numerics, const Call& call);

  long double roundoff = 0;    ///< Relative, of one arithmetic step.
  long double conversion = 0;  ///< Relative, of a product whose operands are cut, as to TF32.
  long double underflow = 0;   ///< Absolute, of a step whose result is subnormal.
  long double min_normal = 0;  ///< These two are those of the narrowest type in use.
  long double max = std::numeric_limits<long double>::max();
  bool is_directed = false;  ///< Roundings need not be to nearest.
};

/// A property that one item of a batch lacks.
struct Violation {
  std::string property;
  Index item;
  size_t output = 0;
  int64_t position = 0;  ///< Where the item starts in that output.
  long double error = 0;
  long double limit = 0;
};

struct InspectionResult {
  std::vector<Violation> violations;
  std::vector<bool> bounded;  ///< For each item that was inspected.
  int64_t failed_items = 0;
  bool has_undefined_item = false;
  /// The largest error, as a multiple of what is typical: see `Inspection::expect_typically`.
  long double typical_excess = 0;

  /// How many of an output's elements belong to bounded items.
  int64_t bounded_share_of(int64_t elements) const;
};

/// What `op.check` sees: one item of the batch, which is the pack that the first input starts with.
/// Unless the item is undefined, its outputs must also be finite, or hold only such infinities
/// and NaNs as the first input does.
class Inspection {
 public:
  /// A null output is not at hand, and the properties that read it are passed over.
  static InspectionResult run(const Operator& op, const Call& call, const Numerics& numerics,
                              std::span<const Elements* const> outputs);
  /// The shape of a call's batch.
  static Shape batch_of(const Signature& signature, const Call& call);

  const Call& call;
  const Precision precision;
  /// All that the kernel declares.
  const Numerics& numerics() const { return numerics_; }

  /// An operand's last axis gives the columns, so a vector is one row. Blocks are decoded.
  Matrix input(size_t position) const;
  Matrix output(size_t position) const;
  /// The item's elements as the kernel stored them, and so its blocks. Empty if not at hand.
  Elements stored_output(size_t position) const;

  /// `error`, which was computed from these outputs, must not exceed `limit`. The item counts as
  /// bounded while each limit is within a quarter of its `scale`.
  void expect(std::string_view property, std::initializer_list<size_t> outputs, long double error,
              long double limit, long double scale);
  /// On plain random values, the errors that follow stay within this share of their limits.
  void expect_typically(long double share) { typical_share_ = share; }
  /// For structure, which no rounding excuses.
  void expect_zero(std::string_view property, size_t output, long double error);
  /// The operator promises nothing for these inputs: any result passes, and so does an error.
  void undefined() { is_defined_ = false; }

 private:
  Inspection(const Operator& op, const Call& for_call, const Numerics& numerics,
             std::span<const Elements* const> outputs);
  void inspect_item();
  Matrix item_of(const Operand& operand, const Elements* values) const;
  Elements part_of(const Elements& values) const;
  void record(std::string_view property, std::initializer_list<size_t> outputs, long double error,
              long double limit);

  const Operator& op_;
  const Numerics& numerics_;
  const std::span<const Elements* const> outputs_;
  const Shape batch_;
  int64_t item_ = 0;
  long double typical_share_ = 1;
  bool is_defined_ = true;
  bool is_bounded_ = true;
  InspectionResult result_;
};

}  // namespace opfuzz
