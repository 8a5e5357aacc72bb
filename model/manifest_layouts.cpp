#include "model/manifest_layouts.h"

#include <bit>

namespace opfuzz {
namespace {

constexpr int64_t kPageBytes = 4096;

AxisOrder read_order(const Field& field) {
  if (!field.json().is_array())
    return {
        static_cast<AxisOrder::Kind>(field.word({"row_major", "channels_last", "column_major"}))};
  return field.blame([&, listed = field.dims(kMaxRank)] {
    require_permutation(listed, listed.rank());
    return AxisOrder{AxisOrder::Kind::listed, listed};
  });
}

}  // namespace

LayoutLimit read_layout(const Table& table) {
  LayoutLimit limit;
  if (const auto layouts = table.find("layouts"))
    limit.layouts = static_cast<Layouts>(layouts->word({kLayoutNames.begin(), kLayoutNames.end()}));
  if (const auto order = table.find("order")) limit.order = read_order(*order);
  if (const auto alignment = table.find("alignment")) {
    limit.alignment = alignment->integer(1, kPageBytes);
    if (!std::has_single_bit(static_cast<uint64_t>(*limit.alignment)))
      alignment->fail("expected a power of two");
  }
  return limit;
}

}  // namespace opfuzz
