#include <fmt/format.h>
#include <opfuzz/properties/arena.h>
#include <sys/mman.h>

#include <algorithm>

namespace opfuzz {
namespace {

constexpr int64_t kMarginBytes = 256;
constexpr int64_t kLeastCapacity = int64_t{4} << 20;
constexpr int64_t kGuardBytes = int64_t{64} << 20;
/// An offset that wraps at 32 bits must land in a guard, not in another mapping.
constexpr int64_t kSparseGuardBytes = int64_t{32} << 30;

const std::byte* find_other(DType dtype, std::span<const std::byte> bytes, uint64_t bits) {
  const auto size = static_cast<size_t>(size_of(dtype));
  // All elements are equal if the bytes equal themselves one element on.
  if (bytes.empty() || (std::memcmp(bytes.data(), &bits, size) == 0 &&
                        std::memcmp(bytes.data(), bytes.data() + size, bytes.size() - size) == 0)) {
    return nullptr;
  }
  const std::byte* element = bytes.data();
  while (std::memcmp(element, &bits, size) == 0) element += size;
  return element;
}

}  // namespace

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
    unmap();
    throw Error(fmt::format("opfuzz cannot map {} bytes for an operand", bytes));
  }
  if (is_sparse_) madvise(mapping_ + guard, capacity, MADV_NOHUGEPAGE);
}

void Arena::place(const Operand& operand, bool is_input, uint64_t poison, int64_t alignment,
                  int64_t over_read) {
  const int64_t element = size_of(operand.dtype);
  const Span reach = span_of(operand.shape, operand.strides);
  const int64_t bytes = reach.size() * element;
  const Placement& placement = operand.placement;
  alignment = std::max(alignment, element);
  over_read = (over_read + element - 1) / element * element;
  operand_ = &operand;
  poison_ = poison;
  is_dense_ = operand.strides == dense_strides(operand.shape);
  is_sparse_ = bytes > kGuardBytes && reach.size() / 64 > operand.size();
  reserve(bytes + placement.distance + over_read + alignment);

  std::byte* const first = mapping_ + guard_bytes_;
  const int64_t lead = -reach.begin * element;
  const int64_t start = placement.guard == Guard::front
                            ? placement.distance + lead + alignment - 1
                            : capacity_ - over_read - placement.distance - bytes + lead;
  start_ = first + (start & -alignment);
  span_ = {start_ - lead, static_cast<size_t>(bytes)};
  const int64_t begin = span_.data() - first;
  watched_ = {first + std::max<int64_t>(0, begin - kMarginBytes),
              first + std::min(capacity_, begin + bytes + over_read + kMarginBytes)};

  if (is_sparse_ || (is_dense_ && is_input)) {
    fill_elements(operand.dtype,
                  {watched_.begin(), watched_.begin() + (span_.data() - watched_.data())}, poison);
    fill_elements(operand.dtype, {span_.data() + bytes, watched_.data() + watched_.size()}, poison);
  } else {
    fill_elements(operand.dtype, watched_, poison);
  }
  if (is_input) {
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
  copy_strided(operand.dtype, operand.shape, start_, operand.strides, values.data(),
               dense_strides(operand.shape));
  // With the elements poisoned too, the gaps can be checked in one sweep.
  if (!is_dense_) poison_elements();
}

bool Arena::is_unchanged(Elements& scratch) {
  if (is_dense_)
    return span_.empty() || std::memcmp(start_, operand_->values.data(), span_.size()) == 0;
  read(scratch);
  return scratch == operand_->values;
}

std::optional<int64_t> Arena::find_stray_write() const {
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
  return (found - start_) / size_of(dtype);
}

}  // namespace opfuzz
