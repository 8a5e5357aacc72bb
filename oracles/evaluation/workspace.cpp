#include "oracles/evaluation/workspace.h"

#include <algorithm>

#include "core/pages.h"

namespace opfuzz::oracle {
namespace {

constexpr size_t kLeastBytes = size_t{1} << 20;
constexpr size_t kMostKeptBytes = size_t{1} << 27;

}  // namespace

std::vector<Workspace::Buffer>& Workspace::spare_buffers() {
  thread_local std::vector<Buffer> buffers;
  return buffers;
}

Workspace::Workspace() {
  std::vector<Buffer>& spare = spare_buffers();
  if (spare.empty()) return;
  buffer_ = std::move(spare.back());
  spare.pop_back();
}

Workspace::~Workspace() {
  constexpr size_t kMostBuffers = 3;
  std::vector<Buffer>& spare = spare_buffers();
  if (spare.size() == kMostBuffers) return;
  const size_t wanted = std::clamp(2 * used_, kLeastBytes / kLine, kMostKeptBytes / kLine);
  if (used_ > buffer_.size && wanted > buffer_.size) {
    buffer_ = {std::make_unique_for_overwrite<Line[]>(wanted), wanted};
    prefer_huge_pages(buffer_.lines[0].bytes, wanted * kLine);
  }
  spare.push_back(std::move(buffer_));
}

void* Workspace::take_more(size_t lines) {
  return overflow_.emplace_back(std::make_unique_for_overwrite<Line[]>(lines)).get();
}

}  // namespace opfuzz::oracle
