#pragma once

// Both compare the faulty kernel with the correct one under PyTorch's default tolerances. Crashes,
// errors, wrong shapes and stray writes count for them too.

#include "zoo/trial.h"

namespace zoo {

/// Dense N(0, 1) data on random small shapes. It does not shrink.
Attempt run_usual_test(const Subject& subject, int64_t cases);

/// The same structure from rc::gen::inRange and values from rc::gen::arbitrary, with RapidCheck's
/// growing sizes and its shrinking.
Attempt run_plain_rapidcheck(const Subject& subject, int64_t cases);

}  // namespace zoo
