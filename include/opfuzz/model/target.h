#pragma once

#include <opfuzz/model/layout.h>
#include <opfuzz/model/operator.h>

namespace opfuzz {

class Binding;

struct ExtentLimit {
  int64_t min = 0;
  int64_t max = kMaxCaseElements;
  int64_t multiple_of = 1;
  std::vector<int64_t> one_of;

  bool admits(int64_t extent) const;
  /// The largest admitted extent up to `wanted`, or else the smallest. -1 if there is none.
  int64_t nearest(int64_t wanted) const;
};

/// Works a number out from a call's dimensions.
using Derivation = std::function<double(const Binding&)>;

struct AttributeLimit {
  /// If not empty, the attribute follows from the shapes: its value, or each entry of its list.
  std::vector<Derivation> equals;
  /// For a list, whole lists. Empty if any will do.
  std::vector<Attribute> one_of;
  /// Applies to an integer, and to each entry of a list.
  ExtentLimit entries{.min = std::numeric_limits<int64_t>::min(),
                      .max = std::numeric_limits<int64_t>::max()};
  double min_real = -std::numeric_limits<double>::infinity();
  double max_real = std::numeric_limits<double>::infinity();

  bool admits(const AttributeSpec& spec, const Attribute& value) const;
};

/// Finite values between two bounds.
struct ValueLimit {
  double low = -std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::max();
  bool admits(long double value) const { return value >= low && value <= high; }
};

/// Where one operand's layout differs from the kernel's.
struct LayoutLimit {
  std::optional<Layouts> layouts;
  std::optional<AxisOrder> order;
  std::optional<int64_t> alignment;
};

struct InputLimit {
  std::optional<DType> dtype;
  std::optional<ValueLimit> values;
  std::optional<bool> present;  ///< For an optional input.
  bool constant = false;        ///< Fixed within a kernel instance, as packed weights are.
  std::optional<int> rank{};
  int same_as = -1;  ///< Another input, whose values it has.
  LayoutLimit layout{};
  bool gradient = true;  ///< Whether a backward kernel gives this input's.
};

/// A kernel's preconditions.
struct Limits {
  Layouts layouts = Layouts::dense;
  bool negative_strides = true;  ///< Where `layouts` has them.
  bool in_place = false;
  bool empty = true;
  bool broadcast = true;
  int min_rank = 0;
  int max_rank = kMaxRank;
  int64_t alignment = 0;
  int64_t over_read_bytes = 0;
  int64_t max_offset = kMaxSpanBytes;   ///< The most elements that an operand's strides may span.
  ExtentLimit last;                     ///< The innermost axis of the first input.
  std::vector<ExtentLimit> dimensions;  ///< These three follow the signature's order.
  std::vector<AttributeLimit> attributes;  ///<
  std::vector<InputLimit> inputs;          ///<
  std::vector<LayoutLimit> outputs{};
  AxisOrder order{};
  bool clamp = false;  ///< Whether the bounds of a fused clamp may be anything but open.
  ValueLimit multiplier{0x1p-44, 255};  ///< Of an operator that requantizes.
  int accumulates = -1;                 ///< An input in whose memory the first output always lies.
  /// Pairs of a dimension and the extent that it must have.
  std::vector<std::pair<int, Derivation>> derived_dimensions{};
  /// Pairs of a dimension and the step in which the kernel goes along it.
  std::vector<std::pair<int, int64_t>> tiles{};
};

/// The least and the greatest multiplier of a call that requantizes.
ValueLimit multiplier_range(const Operator& op, const Call& call);

/// One kernel on one type: the unit that is searched, counted and reported.
struct Target {
  const Operator* op;
  std::string kernel;
  DType dtype;
  DType result_dtype;
  DType weight_dtype;
  Limits limits;
  Numerics numerics;

  /// A kernel that takes every dense call, under the `ieee` profile.
  Target(std::string_view op_name, DType type) : Target(op_name, type, type) {}
  Target(std::string_view op_name, DType type, DType result_type)
      : Target(op_name, type, type, result_type) {}
  Target(std::string_view op_name, DType type, DType weight_type, DType result_type);

  /// Limits the last dimension of each block operand to whole blocks. Call it again after a change
  /// to the types or the dimensions' limits. Throws an Error if that leaves no extent.
  void keep_blocks_whole();

  /// Keeps the operator's own tolerance, if it has one and these numerics have none.
  void set_numerics(Numerics declared);
  bool has(DType type) const { return dtype == type || result_dtype == type; }
  const InputLimit& input_limit(size_t position) const;
  DType input_dtype(size_t position) const;
  DType output_dtype(size_t position) const;
  /// For a call that has this many inputs.
  Arrangement arrangement(size_t slot, size_t inputs) const;
  Arrangement arrangement(const Call& call, size_t slot) const {
    return arrangement(slot, call.inputs.size());
  }
  /// Whether `min_rank` binds this input. It does not bind side inputs, such as a norm's scale.
  bool is_main_input(size_t position) const;
  /// "f16", "f32-f16" where the result has another type, or "u8-i8-u8" where the weights do.
  std::string type_label() const;

  bool has_types_of(const Call& call) const;
  /// Whether any dimension or attribute is declared with `equals`.
  bool derives() const;
  /// Sets the dimensions, or the attributes, that follow from other dimensions. Throws InvalidCase
  /// if that gives no number, or a negative extent.
  void derive_dimensions(Binding& binding) const;
  void derive_attributes(const Binding& binding, std::vector<Attribute>& attributes) const;

  /// Which declared limit the call's shapes and attributes break, or null.
  /// Its binding is worked out unless it is given.
  const char* refuses_structure(const Call& call, const Binding* binding = nullptr) const;
  /// Which declared limit a valid case breaks, or null.
  const char* refuses(const Case& c) const;
  /// Whether the case is of this operator, and within the limits.
  bool takes(const Case& c) const { return c.op == op->name && refuses(c) == nullptr; }
};

}  // namespace opfuzz
