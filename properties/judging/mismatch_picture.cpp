#include <fmt/format.h>
#include <opfuzz/properties/mismatch.h>

#include <algorithm>
#include <cmath>

namespace opfuzz {
namespace {

constexpr int64_t kMostRows = 32;
constexpr int64_t kMostColumns = 64;
constexpr int64_t kSamples = 64;

int64_t ceiling(int64_t a, int64_t b) { return (a + b - 1) / b; }

void draw_map(const std::string& name, const Shape& shape, const std::vector<int64_t>& rejected,
              MismatchPicture& picture) {
  const int64_t columns = shape.empty() ? 1 : shape[shape.rank() - 1];
  const int64_t rows = shape.product() / columns;
  const int64_t height = ceiling(rows, kMostRows);
  const int64_t width = ceiling(columns, kMostColumns);
  picture.map.assign(ceiling(rows, height), std::string(ceiling(columns, width), '.'));
  for (const int64_t position : rejected)
    picture.map[position / columns / height][position % columns / width] = '#';
  picture.caption = fmt::format("{}{}, last axis across; a cell is {} by {} elements", name,
                                to_string(shape), height, width);
}

}  // namespace

MismatchPicture draw_mismatch(Oracle& oracle, const Signature& signature, const Call& call,
                              size_t output, const Elements& actual,
                              const std::vector<int64_t>& rejected) {
  MismatchPicture picture;
  const Shape& shape = call.outputs[output].shape;
  draw_map(signature.output_name(output), shape, rejected, picture);

  // Where an element has no input of its own, the exact result stands in for one.
  const bool follows_input = call.inputs[0].present && call.inputs[0].shape == shape;
  picture.x_label =
      follows_input ? "input " + signature.input_name(0, call.inputs.size()) : "exact result";
  const auto add = [&](int64_t position, bool is_wrong) {
    const Acceptance accepted = oracle.acceptance(output, position);
    const long double ulp = ulp_of(accepted.reference, actual.dtype());
    const auto in_ulp = [&](long double value) {
      constexpr long double kFarthest = 1e300;
      return static_cast<double>(
          std::clamp((value - accepted.reference) / ulp, -kFarthest, kFarthest));
    };
    const auto x = static_cast<double>(follows_input ? call.inputs[0].values.value(position)
                                                     : accepted.reference);
    if (!std::isfinite(x) || !std::isfinite(actual.value(position) - accepted.reference) ||
        std::isnan(accepted.low))
      return;
    picture.points.push_back(
        {x, in_ulp(actual.value(position)), in_ulp(accepted.low), in_ulp(accepted.high), is_wrong});
  };
  for (int64_t i = 0; i < std::ssize(rejected); i += ceiling(std::ssize(rejected), kSamples))
    add(rejected[i], true);
  for (int64_t i = 0; i < actual.size(); i += ceiling(actual.size(), kSamples)) {
    if (!std::ranges::binary_search(rejected, i)) add(i, false);
  }
  std::ranges::sort(picture.points, {}, &MismatchPicture::Point::x);
  return picture;
}

}  // namespace opfuzz
