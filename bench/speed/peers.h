#pragma once

#include <functional>

#include "generators/case.h"

namespace speed {

/// Tests a kernel on one case's shapes, with data of its own. Returns the number of mismatches.
using Peer = std::function<int64_t(const opfuzz::Call&)>;

/// std::mt19937, a scalar double reference, and an atol and rtol comparison.
Peer hand_written_loop(std::string_view op, opfuzz::DType dtype);

/// The same for the quantized kernels. Null for any other operator.
Peer quantized_loop(std::string_view op);

/// Every f32 input of exp, against libm. Returns the number of mismatches.
int64_t sweep_exp_by_hand();

/// RapidCheck with a generator for each element, on f32 swiglu.
Peer plain_rapidcheck();

}  // namespace speed
