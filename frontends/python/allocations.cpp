#include "allocations.h"

#include <algorithm>

#include "conversions.h"

namespace opfuzz::python {
namespace {

constexpr size_t kMostBlocks = 256;
/// What PyTorch's own allocator gives, and so what kernels may count on.
constexpr int64_t kAlignment = 64;

}  // namespace

void Allocations::look_at(Block& block) {
  if (!std::exchange(block.is_watched, block.is_held()) || failure_) return;
  const auto name = [] { return std::string("a tensor that it allocated"); };
  if (std::optional<std::string> stray = block.arena.find_stray_write(name))
    failure_ = {.kind = FailureKind::out_of_bounds, .message = std::move(*stray)};
}

nb::object Allocations::allocate(const Invocation& invocation, DType dtype, int64_t elements) {
  auto block = std::ranges::find_if_not(blocks_, &Block::is_held);
  if (block == blocks_.end() && blocks_.size() == kMostBlocks) return nb::none();
  if (block == blocks_.end()) block = blocks_.emplace(blocks_.end());
  look_at(*block);
  block->operand = dense_operand(dtype, {elements});
  block->operand.placement.guard = Guard::back;
  block->arena.place(
      block->operand, false, poison_bits(dtype, invocation.poison, false),
      {.alignment = kAlignment, .over_read_bytes = invocation.target.limits.over_read_bytes});
  block->is_watched = true;
  const std::span<std::byte> bytes = block->arena.watched();
  block->memory = memoryview_of(bytes);
  return nb::make_tuple(block->memory, (block->arena.start() - bytes.data()) / size_of(dtype));
}

std::optional<Failure> Allocations::check() {
  for (Block& block : blocks_) {
    look_at(block);
    // Its margins are no longer poison, and must not be blamed on the next call.
    if (failure_) block.is_watched = false;
  }
  return std::exchange(failure_, std::nullopt);
}

}  // namespace opfuzz::python
