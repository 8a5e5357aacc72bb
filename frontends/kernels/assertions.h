#pragma once

namespace opfuzz::detail {

/// From now on, hears of each GoogleTest assertion on any thread, if the kernels link GoogleTest.
void listen_for_assertions();

/// Throws std::runtime_error if one has failed since this or `forget_assertions` was last called,
/// or else Skipped for GTEST_SKIP. One that fails between calls so counts against the next call.
void throw_for_assertions();
void forget_assertions();

}  // namespace opfuzz::detail
