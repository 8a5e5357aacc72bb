// The code that `opfuzz export` puts before its tests, as the compiler and the linter meet it.

#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include "reports/export/embedded/gtest_harness.h"

namespace {

enum class Fault { none, wrong_value, stray_write };
Fault fault = Fault::none;

constexpr Type kI8{"i8", 0, 8, 0};

/// Negates {1, 2}, into an output with a gap between its elements.
void run_negation(Fault with) {
  fault = with;
  const Operand x{"x", kI8, {2}, {1}, 65536, 8, 0, -1, {0x55, 0x66}, {1, 2}};
  const Operand y{"y", kI8, {2}, {2},          65536,
                  8,   0,   -1,  {0x55, 0x66}, {0xff, 0xff, kRange, 0xfe, 0xfe, kRange}};
  run("neg", "neg", {Call{{}, {x}, {y}}}, 1);
}

TEST(Harness, PassesACorrectKernelAndFailsAWrongOne) {
  run_negation(Fault::none);
  EXPECT_FATAL_FAILURE(run_negation(Fault::wrong_value), "element 1 of y");
  EXPECT_FATAL_FAILURE(run_negation(Fault::stray_write), "a stray write into or beside y");
}

TEST(Harness, OrdersFloatsByValueAndNotByBits) {
  constexpr Type kF16{"f16", 2, 16, 0x7c00};
  constexpr uint64_t kFromMinusOneToOne[]{0xbc00, 0x3c00, kRange | kPlusInfinity};
  for (const uint64_t bits : {0xbc00, 0x8000, 0x0000, 0x3c00, 0x7c00})
    EXPECT_TRUE(accepts(kF16, kFromMinusOneToOne, bits)) << std::hex << bits;
  for (const uint64_t bits : {0xbc01, 0x3c01, 0xfc00, 0x7e00})
    EXPECT_FALSE(accepts(kF16, kFromMinusOneToOne, bits)) << std::hex << bits;
}

}  // namespace

int opfuzz_run(const KernelCall* call) {
  const auto* x = static_cast<const int8_t*>(call->inputs[0].data);
  auto* y = static_cast<int8_t*>(call->outputs[0].data);
  y[0] = static_cast<int8_t>(-x[0]);
  y[2] = static_cast<int8_t>(fault == Fault::wrong_value ? x[1] : -x[1]);
  if (fault == Fault::stray_write) y[1] = 0;
  return 0;
}
