#include "reports/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/markup.h"

namespace opfuzz {
namespace {

constexpr double kWidth = 440;
constexpr double kHeight = 200;
constexpr double kLeft = 70;
constexpr double kRight = kWidth - 10;
constexpr double kTop = 10;
constexpr double kBottom = kHeight - 24;
constexpr double kInset = 8;

/// A compressed axis is linear near zero and logarithmic far from it.
struct Axis {
  double low;
  double high;
  bool is_compressed = false;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  double share(double value) const {
    const auto scaled = [&](double each) { return is_compressed ? std::asinh(each) : each; };
    const double length = scaled(high) - scaled(low);
    return length > 0 ? (scaled(value) - scaled(low)) / length : 0.5;
  }
};

std::string figure(double width, double height, std::string_view marks, std::string_view caption) {
  return fmt::format(
      R"(<figure><svg role="img" aria-label="{3}" width="{0}" height="{1}" viewBox="0 0 {0} {1}">)"
      "{2}</svg><figcaption>{3}</figcaption></figure>\n",
      width, height, marks, escaped_markup(caption));
}

struct Plot {
  Axis x;
  Axis y;

  double across(double value) const {
    return std::lerp(kLeft + kInset, kRight - kInset, x.share(value));
  }
  double up(double value) const {
    return std::lerp(kBottom - kInset, kTop + kInset, y.share(value));
  }

  std::string framed(const std::string& marks, std::string_view caption) const {
    std::string frame =
        fmt::format(R"(<path class="axis" d="M{} {}V{}H{}"/>)", kLeft, kTop, kBottom, kRight);
    const auto label = [&](double left, double top, const char* anchor, double value) {
      const bool is_plain = std::fabs(value) >= 1000 && std::fabs(value) < 1e7;
      frame += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{:.{}g}</text>)", left,
                           top, anchor, is_plain ? std::round(value) : value, is_plain ? 7 : 3);
    };
    label(across(x.low), kHeight - 8, x.high > x.low ? "start" : "middle", x.low);
    if (x.high > x.low) label(across(x.high), kHeight - 8, "end", x.high);
    label(kLeft - 6, up(y.low) + 4, "end", y.low);
    if (y.high > y.low) label(kLeft - 6, up(y.high) + 4, "end", y.high);
    if (y.share(0) > 0.1 && y.share(0) < 0.9 && y.high > y.low)
      label(kLeft - 6, up(0) + 4, "end", 0);
    return figure(kWidth, kHeight, frame + marks, caption);
  }
};

}  // namespace

MismatchPicture picture_of(const Finding& finding) {
  const std::optional<Mismatch>& found = finding.discovery.mismatch;
  if (!found || found->picture.map.empty())
    return finding.mismatch ? finding.mismatch->picture : MismatchPicture{};
  MismatchPicture picture = found->picture;
  picture.caption += ", before shrinking";
  return picture;
}

std::string map_figure(const MismatchPicture& picture) {
  if (picture.map.empty()) return "";
  const auto rows = static_cast<double>(picture.map.size());
  const auto columns = static_cast<double>(std::max<size_t>(picture.map[0].size(), 1));
  const double cell = std::min({24.0, kWidth / columns, kHeight / rows});
  std::string marks;
  for (size_t row = 0; row < picture.map.size(); ++row) {
    for (size_t column = 0; column < picture.map[row].size(); ++column) {
      marks += fmt::format(
          R"(<rect class="{0}" x="{1:.1f}" y="{2:.1f}" width="{3:.1f}" height="{3:.1f}"/>)",
          picture.map[row][column] == '#' ? "wrong" : "cell", cell * static_cast<double>(column),
          cell * static_cast<double>(row), cell - 1);
    }
  }
  return figure(std::ceil(cell * columns), std::ceil(cell * rows), marks,
                "Wrong elements, in red, of " + picture.caption + ".");
}

std::string error_figure(const MismatchPicture& picture) {
  if (picture.points.empty()) return "";
  Plot plot{{picture.points[0].x, picture.points[0].x, true}, {-1, 1, true}};
  for (const MismatchPicture::Point& point : picture.points) {
    plot.x.include(point.x);
    for (const double y : {point.error, point.low, point.high}) plot.y.include(y);
  }
  std::string bands;
  std::string dots;
  for (const auto& [x, error, low, high, is_wrong] : picture.points) {
    bands += fmt::format(R"(<path class="band" d="M{:.1f} {:.1f}V{:.1f}"/>)", plot.across(x),
                         plot.up(low) + 1, plot.up(high) - 1);
    dots += fmt::format(
        R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3"><title>{:.4g} ULP at {:.6g}</title></circle>)",
        is_wrong ? "wrong" : "right", plot.across(x), plot.up(error), error, x);
  }
  return plot.framed(bands + dots,
                     fmt::format("Error in ULP against the {}, with the accepted band in green. "
                                 "Both axes are logarithmic away from zero.",
                                 picture.x_label));
}

std::string progress_figure(const std::vector<Milestone>& timeline, int64_t Milestone::* count,
                            std::string_view label) {
  Plot plot{{0, 0}, {0, 1}};
  for (const Milestone& at : timeline) {
    plot.x.include(at.seconds);
    plot.y.include(static_cast<double>(at.*count));
  }
  std::string path = fmt::format("M{:.1f} {:.1f}", plot.across(0), plot.up(0));
  for (const Milestone& at : timeline)
    path += fmt::format("H{:.1f}V{:.1f}", plot.across(at.seconds),
                        plot.up(static_cast<double>(at.*count)));
  return plot.framed(fmt::format(R"(<path class="line" d="{}"/>)", path),
                     fmt::format("{} against seconds.", label));
}

}  // namespace opfuzz
