#pragma once

#include <opfuzz/core/elements.h>

#include <iosfwd>
#include <string>
#include <vector>

namespace opfuzz {

/// The most elements that one case may hold, over all its operands and calls.
inline constexpr int64_t kMaxCaseElements = int64_t{1} << 30;
/// The farthest that an operand's strides may reach, in bytes.
inline constexpr int64_t kMaxSpanBytes = int64_t{1} << 40;
/// The most that an operand may be shifted from its guard, offset or over-read, in bytes.
inline constexpr int64_t kMaxShiftBytes = int64_t{1} << 20;
inline constexpr size_t kMaxCalls = 64;
inline constexpr int64_t kMaxRuns = 10000;

/// Bounds on the element count of a case's largest operand.
struct ElementRange {
  int64_t min = 0;
  int64_t max = kMaxCaseElements;
  bool operator==(const ElementRange&) const = default;
};

/// The end of an operand that touches inaccessible memory.
enum class Guard : uint8_t { front, back };

/// Where an operand lies in memory. The default is page-aligned.
struct Placement {
  Guard guard = Guard::front;
  int64_t distance = 0;     ///< Bytes between the guard and the operand.
  int64_t byte_offset = 0;  ///< The part of its address that is passed as DLTensor::byte_offset.
  bool operator==(const Placement&) const = default;
};

struct Operand {
  DType dtype = DType::f32;
  bool present = true;  ///< False for an optional input that is left out.
  /// Of a backward pass's input: false if its gradient is not asked for, and so is empty.
  bool needs_gradient = true;
  int alias = -1;  ///< An earlier input whose memory this operand shares.
  Shape shape;
  Strides strides;
  Placement placement;
  Elements values;  ///< Inputs only. Equal along an axis whose stride is zero.

  int64_t size() const { return present ? shape.product() : 0; }
  bool operator==(const Operand&) const = default;
};

/// A dense operand. Without values it describes an output.
Operand dense_operand(DType dtype, const Shape& shape);
Operand dense_operand(const Shape& shape, Elements values);

/// The operator's signature says which member holds the value.
struct Attribute {
  Dims ints;
  double real = 0;
  std::string text;

  friend bool operator==(const Attribute& a, const Attribute& b) {
    return a.ints == b.ints && a.text == b.text &&
           std::bit_cast<uint64_t>(a.real) == std::bit_cast<uint64_t>(b.real);
  }
};

/// What outputs and gaps hold before a call. NaN shows in sums, and a number in comparisons.
enum class Poison : uint8_t { nan, number };

struct Call {
  std::vector<Attribute> attributes;  ///< In the signature's order.
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  Poison poison = Poison::nan;

  /// Slots number the inputs, and then the outputs.
  size_t slots() const { return inputs.size() + outputs.size(); }
  Operand& at(size_t slot) {
    return slot < inputs.size() ? inputs[slot] : outputs[slot - inputs.size()];
  }
  const Operand& at(size_t slot) const {
    return slot < inputs.size() ? inputs[slot] : outputs[slot - inputs.size()];
  }
  int64_t input_elements() const;
  int64_t output_elements() const;
  int64_t largest_operand() const;
  bool operator==(const Call&) const = default;
};

/// Plain data that says all there is to a test: calls, in order, on one kernel instance.
struct Case {
  std::string op;
  std::vector<Call> calls;
  /// How often to run the calls, each time on a new instance and with the other poison. More than
  /// one run exposes races.
  int64_t runs = 1;
  /// Its values are plain random ones, on which the RMS error is judged too.
  bool judges_accuracy = false;

  int64_t input_elements() const;
  int64_t output_elements() const;
  int64_t largest_operand() const;
  bool operator==(const Case&) const = default;
};

/// As a report shows it.
std::ostream& operator<<(std::ostream& stream, const Case& c);

}  // namespace opfuzz
