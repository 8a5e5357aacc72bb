#pragma once

#include <opfuzz/model/target.h>

namespace opfuzz {

/// Where an operand's placement puts it in a buffer that has a guard at each end. All are bytes.
struct Footprint {
  Footprint(const Operand& operand, const Arrangement& arrangement);

  int64_t least_capacity() const { return span + placement.distance + over_read + alignment; }
  /// The offset of the element whose coordinates are all zero.
  int64_t start(int64_t capacity) const;

  Placement placement;
  int64_t alignment;
  int64_t over_read;
  int64_t lead;  ///< How far negative strides reach before the start.
  int64_t span;
};

/// Memory for one operand at a time, between two inaccessible guards. It is mapped once and reused.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { unmap(); }

  /// Lays an operand out as its placement says, with poison in its gaps and beside it. An input
  /// gets its values, and an output poison. The operand must outlive its use here.
  void place(const Operand& operand, bool is_input, uint64_t poison,
             const Arrangement& arrangement);

  /// The element whose coordinates are all zero.
  std::byte* start() const { return start_; }
  /// The bytes that the operand's elements span.
  std::span<std::byte> span() const { return span_; }

  /// Those bytes, and the poison beside them.
  std::span<std::byte> watched() const { return watched_; }

  /// Copies the elements out. After this or `is_unchanged`, only `find_stray_write` may follow.
  void read(Elements& values);
  bool is_unchanged(Elements& scratch);
  /// Says where a place outside the elements has lost its poison, if one has. `name` gives the
  /// words for the operand.
  std::optional<std::string> find_stray_write(const std::function<std::string()>& name) const;

 private:
  void reserve(int64_t bytes);
  void unmap();
  void poison_elements();

  std::byte* mapping_ = nullptr;
  int64_t guard_bytes_ = 0;
  int64_t capacity_ = 0;
  const Operand* operand_ = nullptr;
  uint64_t poison_ = 0;
  std::byte* start_ = nullptr;
  std::span<std::byte> span_;
  std::span<std::byte> watched_;  ///< The span and its margins.
  bool is_dense_ = true;
  bool is_sparse_ = false;  ///< Too wide to touch all of, so its gaps go unwatched.
};

}  // namespace opfuzz
