#include "execution/guarded_memory.h"

#include <fmt/format.h>

#include <bit>

namespace opfuzz {

void* GuardedMemory::allocate(size_t bytes, size_t alignment, Poison poison,
                              int64_t over_read_bytes) {
  constexpr size_t kMostPieces = 256;
  constexpr size_t kPageBytes = 4096;
  if (used_ == kMostPieces || bytes > 8 * kMaxCaseElements || alignment > kPageBytes)
    return nullptr;
  if (used_ == pieces_.size()) pieces_.emplace_back();
  auto& [operand, arena] = pieces_[used_];
  operand = dense_operand(DType::u8, {static_cast<int64_t>(bytes)});
  operand.placement.guard = Guard::back;
  try {
    arena.place(operand, false, poison_bits(DType::u8, poison, false),
                {.alignment = static_cast<int64_t>(std::bit_ceil(alignment)),
                 .over_read_bytes = over_read_bytes});
  } catch (const Error&) {
    return nullptr;  // The caller may be C.
  }
  ++used_;
  return arena.start();
}

std::optional<Failure> GuardedMemory::find_stray_write() const {
  for (size_t i = 0; i < used_; ++i) {
    const auto name = [&] {
      return fmt::format("its guarded memory of {} bytes", pieces_[i].operand.size());
    };
    if (std::optional<std::string> stray = pieces_[i].arena.find_stray_write(name))
      return Failure{.kind = FailureKind::out_of_bounds, .message = std::move(*stray)};
  }
  return std::nullopt;
}

}  // namespace opfuzz
