#pragma once

// What kernels take, as opposed to how they compute.

#include <string_view>

namespace shipped {

inline constexpr std::string_view kOneShape = "broadcast = false";

/// For algorithms that subtract what they have added, which an infinity or a NaN would outlast.
inline constexpr std::string_view kNoOverflow = "values = [-1e15, 1e15]";

inline constexpr std::string_view kPlainScan = R"(
attributes.exclusive = [false]
attributes.reverse = [false]
)";

inline constexpr std::string_view kWinogradLimits = R"(
dims.kh = [3]
dims.kw = [3]
attributes.strides = [1]
attributes.dilations = [1]
values = [-1e15, 1e15]
)";

}  // namespace shipped
