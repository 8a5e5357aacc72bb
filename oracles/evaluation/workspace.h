#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace opfuzz::oracle {

/// Uninitialised memory that lives as long as one evaluation. The thread keeps it for the next,
/// since fresh pages cost more than most steps do.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// With room for a loop to run a cache line past the end.
  template <class T>
  T* allocate(int64_t count) {
    return static_cast<T*>(take(static_cast<size_t>(count) * sizeof(T) + 2 * kLine));
  }
  template <class T>
  std::span<T> make(size_t count) {
    T* items = static_cast<T*>(take(count * sizeof(T)));
    std::uninitialized_value_construct_n(items, count);
    return {items, count};
  }

 private:
  static constexpr size_t kLine = 64;
  struct alignas(kLine) Line {
    std::byte bytes[kLine];
  };
  struct Buffer {
    std::unique_ptr<Line[]> lines;
    size_t size = 0;
  };

  void* take(size_t bytes) {
    const size_t lines = (bytes + kLine - 1) / kLine;
    used_ += lines;
    return used_ <= buffer_.size ? &buffer_.lines[used_ - lines] : take_more(lines);
  }
  void* take_more(size_t lines);
  static std::vector<Buffer>& spare_buffers();

  Buffer buffer_;
  size_t used_ = 0;
  std::vector<std::unique_ptr<Line[]>> overflow_;
};

}  // namespace opfuzz::oracle
