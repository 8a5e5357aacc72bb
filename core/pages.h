#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace opfuzz {

/// For large memory that will all be touched, where faults on small pages cost more than the work.
inline void prefer_huge_pages(std::byte* start, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if (bytes < 8 * kHugePage) return;
  const size_t lead = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  madvise(start + lead, (bytes - lead) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace opfuzz
