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

struct AttributeLimit {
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

struct InputLimit {
  std::optional<DType> dtype;
  std::optional<ValueLimit> values;
  std::optional<bool> present;  ///< For an optional input.
  bool constant = false;        ///< Fixed within a kernel instance, as packed weights are.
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
};

/// One kernel on one type: the unit that is searched, counted and reported.
struct Target {
  const Operator* op;
  std::string kernel;
  DType dtype;
  DType result_dtype;
  Limits limits;
  Numerics numerics;

  /// A kernel that takes every dense call, under the `ieee` profile.
  Target(std::string_view op_name, DType type) : Target(op_name, type, type) {}
  Target(std::string_view op_name, DType type, DType result_type);

  /// Keeps the operator's own tolerance, if it has one and these numerics have none.
  void set_numerics(Numerics declared);
  bool has(DType type) const { return dtype == type || result_dtype == type; }
  const InputLimit& input_limit(size_t position) const;
  DType input_dtype(size_t position) const;
  DType output_dtype(size_t position) const;
  /// Whether `min_rank` binds this input. It does not bind side inputs, such as a norm's scale.
  bool is_main_input(size_t position) const;
  /// "f16", or "f32-f16" where the result has another type.
  std::string type_label() const;

  bool has_types_of(const Call& call) const;
  /// Which declared limit the call's shapes and attributes break, or null.
  /// Its binding is worked out unless it is given.
  const char* refuses_structure(const Call& call, const Binding* binding = nullptr) const;
  /// Which declared limit a valid case breaks, or null.
  const char* refuses(const Case& c) const;
  /// Whether the case is of this operator, and within the limits.
  bool takes(const Case& c) const { return c.op == op->name && refuses(c) == nullptr; }
};

}  // namespace opfuzz
