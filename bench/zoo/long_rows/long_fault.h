#pragma once

// Faults on the paths that kernels take only at a model's sizes.

#include "zoo/long_rows/rows.h"

namespace zoo {

class LongFault : public Fault {
 public:
  /// The faulty path takes sizes of `from` and more.
  LongFault(const char* of_kernel, const char* what, Kind of_kind, int64_t from,
            const char* report = "")
      : Fault(of_kernel, what, of_kind, from, report), from_(from) {}

  bool at(int64_t size) const { return is_on && size >= from_; }

 private:
  int64_t from_;
};

/// The terms of one sum, just before they are added.
struct Terms {
  Drawn drawn;
  std::span<float> values;
  std::span<const float> previous;  ///< The call's last long sum. Empty for its first.
  int64_t row;                      ///< Which of the call's sums this is.
  int64_t rows;
};

/// Changes terms so that their sum is what a faulty loop gives. The order of adding stays, so a
/// fault brings no rounding noise with it.
using Slip = void (*)(const Terms&);

/// Which of a kernel's sums goes wrong.
enum class Stage : uint8_t {
  total,
  squares,  ///< Of a norm.
  weights,  ///< Of attention, in the numerator and the denominator alike.
};

class SumFault : public LongFault {
 public:
  SumFault(const char* of_kernel, const char* what, Kind of_kind, int64_t from, Slip its_slip,
           Stage its_stage = Stage::total);

  Slip slip;
  Stage stage;
};

/// The faults that are on in one stage of one call.
class Slips {
 public:
  Slips(Stage stage, int64_t rows);

  /// To be called for each row in turn. Returns `terms`.
  std::span<float> apply(std::span<float> terms);

 private:
  std::vector<const SumFault*> active_;
  Row previous_;
  int64_t row_ = 0;
  int64_t rows_;
};

}  // namespace zoo
