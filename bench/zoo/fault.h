#pragma once

// The zoo: correct kernels, and the faults that can be switched on in them.

#include <opfuzz/call.h>

#include <functional>
#include <vector>

namespace zoo {

using namespace opfuzz;

/// The seed of the faults' parameters. It is 0 if unset.
inline constexpr const char* kSeedVariable = "OPFUZZ_ZOO_SEED";
/// The kernels to offer, with commas between them. "a+b" has both faults. All, if unset.
inline constexpr const char* kKernelsVariable = "OPFUZZ_ZOO_KERNELS";

enum class Kind : uint8_t {
  boundary,
  shape,
  remainder,
  layout,
  stale_state,
  aliasing,
  memory,
  special_value,
  magnitude,
  cancellation,
  precision,
  rounding,
  threshold,
  race,
  combination,
  band,
  long_logic,   ///< No declared arithmetic should explain it.
  long_narrow,  ///< It is narrower arithmetic than the kernel declares.
  requantization,
  overflow,
  zero_point,
  channel,
  packing,
  quantizer,
  table,
};
inline constexpr std::array<std::string_view, 25> kKindNames{
    "attribute and index boundaries",
    "unit, empty and rank-0 shapes",
    "vector and tile remainders",
    "strides, offsets and alignment",
    "stale state",
    "aliasing",
    "unwritten or over-read memory",
    "NaN, infinity, zeros and ties",
    "large and tiny magnitudes",
    "cancellation",
    "narrow arithmetic",
    "rounding",
    "size thresholds",
    "races",
    "three conditions at once",
    "narrow bands",
    "logic at a model's sizes",
    "narrow arithmetic at a model's sizes",
    "requantization and clamps",
    "integer overflow and saturation",
    "zero points",
    "scales for each channel or group",
    "nibbles and blocks",
    "quantizers, and activations quantized on the fly",
    "quantized softmax and tables"};

/// The sets of faults that the benchmark reports apart.
enum class Group : uint8_t { small, model, quantized, backward, further };
inline constexpr std::array<std::string_view, 5> kGroupNames{"small", "model", "quantized",
                                                             "backward", "further"};

/// Each fault draws its own from the seed, and uses those that it needs.
struct Parameters {
  int64_t width = 0;      ///< Of a vector: 4, 8, 16 or 32.
  int64_t remainder = 0;  ///< From 1 to width - 1.
  int64_t tile = 0;       ///< From 2 to 7.
  int64_t threshold = 0;  ///< A power of two from 2^9 to 2^16.
  int64_t band = 0;       ///< The first of a band of sizes, from 40 to 2,000.
  int rank = 0;           ///< From 3 to 6.
  size_t operand = 0;     ///< 0 or 1.
  double fraction = 0;    ///< From 0 up to 1.

  /// The band is 3% wide.
  bool in_band(int64_t size) const { return size >= band && size <= band + band / 32; }
  /// Whether whole vectors leave exactly this fault's remainder.
  bool leaves_remainder(int64_t size) const { return size > width && size % width == remainder; }
  bool has_tail(int64_t size) const { return size > width && size % width != 0; }
};
using Drawn = const Parameters&;

/// The fewest input elements, over all calls, with which a fault shows. No axis is empty unless the
/// fault needs that.
struct Minimum {
  Minimum(int64_t elements) : of([elements](Drawn) { return elements; }) {}
  Minimum(std::invocable<Drawn> auto rule) : of(rule) {}
  std::function<int64_t(Drawn)> of;
};

/// A small change to a correct kernel. It is true while that kernel runs with the change.
class Fault : public Parameters {
 public:
  /// `report` is the address, below github.com, of the public bug that it restates.
  Fault(const char* of_kernel, const char* what, Kind of_kind, Minimum minimum,
        const char* report = "");
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  ~Fault() = default;

  explicit operator bool() const { return is_on; }
  int64_t minimum() const { return minimum_.of(*this); }
  /// Such a fault's cases are large, so it has no exact minimum and no case in the corpus.
  bool is_model_sized() const { return group == Group::model; }
  /// The baselines draw no scales, blocks, saved outputs or tables that suit the other inputs.
  bool has_baselines() const { return group == Group::small || group == Group::model; }
  void draw(uint64_t seed);

  std::string kernel;
  std::string name;
  Kind kind;
  Group group;
  std::string source;
  bool is_on = false;

 private:
  Minimum minimum_;
};

/// A fault in a forward pass of one of the further operators.
struct FurtherFault : Fault {
  FurtherFault(const char* of_kernel, const char* what, Kind of_kind, Minimum minimum,
               const char* report = "");
};

/// What a kernel instance keeps from one call to the next.
struct Memory {
  Shape shape;
  Dims ints;
  const void* pointer = nullptr;
  std::vector<float> values;
  std::vector<int64_t> counts;
};

struct Arguments {
  const opfuzz_call& call;

  template <class T = float>
  Tensor<const T> in(size_t position) const {
    return tensor_from<const T>(call.inputs[position]);
  }
  template <class T = float>
  Tensor<T> out(size_t position = 0) const {
    return tensor_from<T>(call.outputs[position]);
  }
  template <OperatorName Name>
  Attrs<Name> attrs() const {
    return attributes_from<Attrs<Name>>(call);
  }
  bool is_first_call() const { return *call.state == nullptr; }
  Memory& memory() const;
};
using Args = const Arguments&;
using In = Tensor<const float>;
using Out = Tensor<float>;

/// A correct kernel, which takes any layout. It is named "op", or "op_type", or "op_type_result".
/// The weights' type, if it is another, comes after the first two.
struct Kernel {
  std::string op;
  void (*run)(Args);
  bool in_place = false;
  std::string dtype = "f32";
  std::string weights;
  std::string result;
  std::string own_name;     ///< Replaces that name, for a further kernel of one operator and type.
  std::string declaration;  ///< Further lines of its manifest entry.

  std::string name() const;
  /// Its types, as a manifest gives them.
  std::string label() const;
};
inline constexpr bool kInPlace = true;

/// Returns true, for use in an initialiser.
bool add_kernels(std::initializer_list<Kernel> added);
const std::vector<Kernel>& kernels();
/// In order of name.
const std::vector<Fault*>& faults();

/// The view that a kernel takes when it ignores the strides.
template <class T>
Tensor<T> packed(const Tensor<T>& tensor) {
  return {tensor.data(), tensor.shape()};
}

/// Stands in for a thread scheduler: true once in `calls` on average, and never repeatably. Real
/// threads would tie the figures to the number of cores and to the machine's load.
bool loses_race(int64_t calls);

/// Rounds toward zero.
template <class Narrow>
Narrow truncated(float value) {
  Narrow nearest = value;
  if (value > 0 ? nearest > value : nearest < value) --nearest.bits;
  return nearest;
}

}  // namespace zoo
