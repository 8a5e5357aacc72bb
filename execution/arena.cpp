#include "execution/arena.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

#include "core/pages.h"

namespace opfuzz {
namespace {

constexpr int64_t kMarginBytes = 256;
constexpr int64_t kLeastCapacity = int64_t{4} << 20;
constexpr int64_t kGuardBytes = int64_t{64} << 20;
/// An offset that wraps at 32 bits must land in a guard, not in another mapping.
constexpr int64_t kSparseGuardBytes = int64_t{32} << 30;

std::string stray_write_text(const Operand& operand, int64_t offset, const std::string& name) {
  const Span span = span_of(operand.shape, operand.strides);
  if (offset < span.begin)
    return fmt::format("wrote {} before {}", counted(span.begin - offset, "element"), name);
  if (offset >= span.end)
    return fmt::format("wrote {} past the end of {}", counted(offset - span.end + 1, "element"),
                       name);
  return fmt::format("wrote into a gap between the elements of {}, at offset {}", name, offset);
}

}  // namespace

Footprint::Footprint(const Operand& operand, const Arrangement& arrangement)
    : placement(operand.placement) {
  const int64_t element = size_of(operand.dtype);
  const Span reach = span_of(operand.shape, operand.strides);
  alignment = std::max(arrangement.alignment, element);
  over_read = (arrangement.over_read_bytes + element - 1) & -element;
  lead = -reach.begin * element;
  span = reach.size() * element;
}

int64_t Footprint::start(int64_t capacity) const {
  const int64_t unaligned = placement.guard == Guard::front
                                ? placement.distance + lead + alignment - 1
                                : capacity - over_read - placement.distance - span + lead;
  return unaligned & -alignment;
}

void Arena::unmap() {
  if (mapping_ != nullptr) munmap(mapping_, capacity_ + 2 * guard_bytes_);
  mapping_ = nullptr;
  capacity_ = 0;
}

void Arena::reserve(int64_t bytes) {
  const int64_t guard = is_sparse_ ? kSparseGuardBytes : kGuardBytes;
  if (bytes <= capacity_ && guard == guard_bytes_ && !is_sparse_) return;
  unmap();
  const int64_t capacity = (bytes / kLeastCapacity + 1) * kLeastCapacity;
  void* mapping = mmap(nullptr, capacity + 2 * guard, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping != MAP_FAILED) {
    mapping_ = static_cast<std::byte*>(mapping);
    capacity_ = capacity;
    guard_bytes_ = guard;
  }
  if (mapping == MAP_FAILED || mprotect(mapping_ + guard, capacity, PROT_READ | PROT_WRITE) != 0) {
    const char* cause = std::strerror(errno);
    unmap();
    throw Error(fmt::format("opfuzz cannot map {} MiB for an operand and its guards: {}",
                            (capacity + 2 * guard) >> 20, cause));
  }
  if (is_sparse_) {
    madvise(mapping_ + guard, capacity, MADV_NOHUGEPAGE);
  } else {
    prefer_huge_pages(mapping_ + guard, capacity);
  }
}

void Arena::place(const Operand& operand, bool is_input, uint64_t poison,
                  const Arrangement& arrangement) {
  const Footprint footprint(operand, arrangement);
  const int64_t bytes = footprint.span;
  operand_ = &operand;
  poison_ = poison;
  is_dense_ = are_dense(operand.shape, operand.strides);
  is_sparse_ = bytes > kGuardBytes && bytes / 64 > operand.size() * size_of(operand.dtype);
  reserve(footprint.least_capacity());

  std::byte* const first = mapping_ + guard_bytes_;
  start_ = first + footprint.start(capacity_);
  span_ = {start_ - footprint.lead, static_cast<size_t>(bytes)};
  const int64_t begin = span_.data() - first;
  watched_ = {first + std::max<int64_t>(0, begin - kMarginBytes),
              first + std::min(capacity_, begin + bytes + footprint.over_read + kMarginBytes)};

  if (is_sparse_ || (is_dense_ && is_input)) {
    fill_elements(operand.dtype,
                  {watched_.begin(), watched_.begin() + (span_.data() - watched_.data())}, poison);
    fill_elements(operand.dtype, {span_.data() + bytes, watched_.data() + watched_.size()}, poison);
  } else {
    fill_elements(operand.dtype, watched_, poison);
  }
  if (is_input && is_dense_) {
    std::copy_n(operand.values.data(), bytes, start_);
  } else if (is_input) {
    copy_strided(operand.dtype, operand.shape, operand.values.data(), dense_strides(operand.shape),
                 start_, operand.strides);
  } else if (is_sparse_) {
    poison_elements();
  }
}

void Arena::poison_elements() {
  const Shape& shape = operand_->shape;
  visit_word(operand_->dtype, [&](auto word) {
    word = static_cast<decltype(word)>(poison_);
    copy_strided(operand_->dtype, shape, reinterpret_cast<const std::byte*>(&word),
                 Strides::filled(shape.rank(), 0), start_, operand_->strides);
  });
}

void Arena::read(Elements& values) {
  const Operand& operand = *operand_;
  values.reset(operand.dtype, operand.size());
  if (is_dense_) {
    std::ranges::copy(span_, values.data());
    return;
  }
  copy_strided(operand.dtype, operand.shape, start_, operand.strides, values.data(),
               dense_strides(operand.shape));
  // With the elements poisoned too, the gaps can be checked in one sweep.
  poison_elements();
}

bool Arena::is_unchanged(Elements& scratch) {
  if (is_dense_)
    return span_.empty() || std::memcmp(start_, operand_->values.data(), span_.size()) == 0;
  read(scratch);
  return scratch == operand_->values;
}

std::optional<std::string> Arena::find_stray_write(const std::function<std::string()>& name) const {
  const DType dtype = operand_->dtype;
  const std::byte* const end = watched_.data() + watched_.size();
  const std::byte* found = nullptr;
  if (is_dense_ || is_sparse_) {
    found = find_other(dtype, {watched_.data(), span_.data()}, poison_);
    if (found == nullptr) found = find_other(dtype, {span_.data() + span_.size(), end}, poison_);
  } else {
    found = find_other(dtype, watched_, poison_);
  }
  if (found == nullptr) return std::nullopt;
  return stray_write_text(*operand_, (found - start_) / size_of(dtype), name());
}

}  // namespace opfuzz
