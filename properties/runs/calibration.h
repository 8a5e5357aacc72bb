#pragma once

#include "properties/runs/run.h"

namespace opfuzz {

struct Calibration {
  /// A profile file that holds the tightest arithmetic found to fit.
  std::string profile;
  /// The last run, under that profile and on a fresh seed. Its findings are what no arithmetic
  /// explains.
  Report confirmation;
};

/// Measures each target's arithmetic, starting from `ieee` whatever it declares.
Calibration calibrate(Host host, RunOptions options);

}  // namespace opfuzz
