#include <fmt/format.h>
#include <opfuzz/properties/mismatch.h>

#include <algorithm>

namespace opfuzz {
namespace {

/// "the last 3", for coordinates that are in order and are not all of the axis.
std::string describe_coordinates(const std::vector<int64_t>& hit, int64_t extent) {
  const auto count = std::ssize(hit);
  const int64_t step = count > 1 ? hit[1] - hit[0] : 1;
  if (std::ranges::adjacent_find(hit, [&](int64_t a, int64_t b) { return b - a != step; }) !=
      hit.end())
    return "";
  if (step > 1)
    return count < 3 ? "" : fmt::format("one in every {}, from index {},", step, hit[0]);
  const std::string several = count == 1 ? "" : fmt::format(" {}", count);
  if (hit.back() == extent - 1) return "the last" + several;
  if (hit.front() == 0) return "the first" + several;
  return count == 1 ? fmt::format("index {}", hit[0])
                    : fmt::format("indices {} to {}", hit.front(), hit.back());
}

}  // namespace

std::string describe_pattern(const Shape& shape, const std::vector<int64_t>& positions) {
  // Some wrong elements come out right by chance.
  constexpr double kFilledShare = 0.85;
  const auto count = std::ssize(positions);
  const int64_t size = shape.product();
  if (count == 0 || count == size) return "";
  std::vector<std::string> parts;
  int64_t box = 1;
  int64_t stride = size;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    stride /= shape[axis];
    std::vector<int64_t> hit(positions.size());
    std::ranges::transform(positions, hit.begin(),
                           [&](int64_t position) { return position / stride % shape[axis]; });
    std::ranges::sort(hit);
    hit.erase(std::unique(hit.begin(), hit.end()), hit.end());
    box *= std::ssize(hit);
    if (std::ssize(hit) == shape[axis]) continue;
    const std::string which = describe_coordinates(hit, shape[axis]);
    parts.push_back(which.empty()
                        ? ""
                        : which + (axis == shape.rank() - 1 ? " of each row"
                                                            : fmt::format(" along axis {}", axis)));
  }
  const std::string flat = describe_coordinates(positions, size);
  const bool is_box = count > 1 && !parts.empty() && std::ranges::count(parts, "") == 0 &&
                      static_cast<double>(count) >= kFilledShare * static_cast<double>(box);
  const bool is_one_line = std::ranges::max(shape) == size;
  if (is_box && !is_one_line && (parts.size() == 1 || flat.empty()))
    return fmt::format("{}", fmt::join(parts, ", and "));
  return flat.empty() || (count == 1 && flat.starts_with("index")) ? "" : flat + " of the tensor";
}

}  // namespace opfuzz
