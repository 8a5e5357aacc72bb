#pragma once

namespace opfuzz::detail {

/// Makes a GoogleTest assertion inside a kernel count, on any thread, if the kernels link
/// GoogleTest. Create one before the kernel is called.
class AssertionWatch {
 public:
  AssertionWatch();

  /// Throws std::runtime_error if an assertion has failed since, or else Skipped for GTEST_SKIP.
  void throw_if_any() const;
};

}  // namespace opfuzz::detail
