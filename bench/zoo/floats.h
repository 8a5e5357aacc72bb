#pragma once

// Dense f32 copies of operands, so that one kernel serves f32, f16 and bf16 in any layout.

#include <cmath>

#include "zoo/fault.h"

namespace zoo {

/// A dense tensor that owns its elements. They start as zeros.
class Floats : public Out {
 public:
  Floats() = default;
  explicit Floats(const Shape& shape) : storage_(static_cast<size_t>(shape.product())) {
    Out::operator=({storage_.data(), shape});
  }
  Floats(Floats&&) = default;
  Floats& operator=(Floats&&) = default;
  ~Floats() = default;

  /// For an optional input.
  float value_or(int64_t position, float absent) const {
    return present() ? (*this)[position] : absent;
  }

 private:
  std::vector<float> storage_;
};

/// How a kernel finds an input's elements. Only the first is right.
enum class Reading : uint8_t { strided, packed, unit_columns, offsets_in_32_bits };

inline Reading reading(const Fault& fault, Reading wrong) {
  return fault ? wrong : Reading::strided;
}

Floats load(Args args, size_t input, Reading how = Reading::strided);
Floats zeros_for(Args args, size_t output = 0);
/// What an output holds before the kernel writes it.
Floats left_in(Args args, size_t output);
void store(Args args, const Out& values, size_t output = 0);
/// No correct kernel does this.
void overwrite(Args args, const Out& values, size_t input);

inline float through_bf16(float value) { return bf16(value); }
inline float through_f16(float value) { return f16(value); }
inline float as_float(int64_t count) { return static_cast<float>(count); }
inline float logistic(float x) { return 1 / (1 + std::exp(-x)); }
float dot(const Out& a, const Out& b);
/// a += factor * b
void add_scaled(const Out& a, float factor, const Out& b);

/// For each result of a reduction over `axes`, the row-major positions of its terms.
std::vector<std::vector<int64_t>> reduced_positions(const Shape& shape, const Dims& axes);

}  // namespace zoo
