#pragma once

// A plugin as a table of kernels, for libraries whose tensors carry their type at run time.

#include <opfuzz/call.h>

#include <functional>
#include <vector>

namespace backend {

using opfuzz::Declined;
using opfuzz::Dims;
using opfuzz::DType;

struct Operand {
  explicit Operand(const DLTensor& tensor);

  int rank() const { return shape.rank(); }
  int64_t size() const { return shape.product(); }

  bool present;
  DType dtype{};
  /// As in "f32" or "q4_0". A packed type has u8 as its `dtype`, and its last axis counts bytes.
  std::string_view type_name;
  opfuzz::Shape shape;
  opfuzz::Strides strides;
  std::byte* data = nullptr;
};

class Call {
 public:
  explicit Call(const opfuzz_call& call);

  Dims ints(std::string_view name) const;
  int64_t integer(std::string_view name) const { return ints(name)[0]; }
  double real(std::string_view name) const { return attribute(name).real; }
  std::string_view text(std::string_view name) const { return attribute(name).text; }
  /// The attribute `axis`, counted from the front of the first input.
  int axis() const { return opfuzz::normalize_axis(integer("axis"), inputs[0].rank()); }

  /// The shape that the library worked out for the first output. A wrong one is a finding.
  void report_shape(const opfuzz::Shape& shape) const { opfuzz::report_shape(call_, shape); }

  std::vector<Operand> inputs;
  std::vector<Operand> outputs;

 private:
  const opfuzz_attribute& attribute(std::string_view name) const;

  const opfuzz_call& call_;
};

struct Kernel {
  /// The operator, or `variant.operator`.
  std::string name;
  /// Separated by spaces, as in "f32 f16 f32-i8".
  std::string dtypes;
  /// Limits and numerics, in the manifest's TOML.
  std::string declaration;
  std::function<void(const Call&)> run;
};

struct Plugin {
  std::string name;
  /// The manifest's [numerics] and [ops.NAME.numerics] tables.
  std::string numerics;
  std::vector<Kernel> kernels;
};

/// Each plugin defines this.
Plugin describe_plugin();

inline void decline_unless(bool is_supported, const char* reason) {
  if (!is_supported) throw Declined(reason);
}

}  // namespace backend
