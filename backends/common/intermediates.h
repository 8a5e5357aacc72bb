#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <vector>

namespace backend {

/// Memory for the tensors that a library needs beside the operands. Each has a margin, so that an
/// overrun is seen and does not damage the heap.
class Intermediates {
 public:
  std::byte* allocate(size_t bytes) {
    return buffers_.emplace_back(bytes + kMarginBytes, kPoison).data();
  }

  void check_margins() const {
    for (const std::vector<std::byte>& buffer : buffers_) {
      if (std::ranges::count(std::span(buffer).last(kMarginBytes), kPoison) != kMarginBytes)
        throw std::runtime_error("the library wrote past the end of an intermediate tensor");
    }
  }

 private:
  /// All ones is a NaN in every float type, so an element that is never written shows.
  static constexpr std::byte kPoison{0xff};
  static constexpr size_t kMarginBytes = 256;

  std::vector<std::vector<std::byte>> buffers_;
};

}  // namespace backend
