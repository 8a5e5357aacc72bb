#pragma once

#include <opfuzz/call.h>

#include <functional>

#include "properties/workers/in_process_worker.h"

namespace opfuzz::test {

/// A unary f32 kernel that runs in the test's own process. There may be one at a time.
class LocalKernel {
 public:
  using Body = std::function<void(Tensor<const float> x, Tensor<float> y)>;

  LocalKernel(const char* op, Body body) : target(op, DType::f32) { current() = std::move(body); }

  /// A case of one call, on a vector.
  Case case_of(const std::vector<float>& values) const {
    const Shape shape{std::ssize(values)};
    Elements elements(DType::f32, std::ssize(values));
    for (int64_t i = 0; i < elements.size(); ++i) elements.set(i, values[i]);
    return {target.op->name,
            {{.inputs = {dense_operand(shape, elements)},
              .outputs = {dense_operand(DType::f32, shape)}}}};
  }

  Target target;
  InProcessWorker worker{{.run = run}};
  Checker checker{worker};

 private:
  static Body& current() {
    static Body body;
    return body;
  }
  static opfuzz_status run(const opfuzz_call* call) {
    return status_of(*call, [&] {
      current()(tensor_from<const float>(call->inputs[0]), tensor_from<float>(call->outputs[0]));
    });
  }
};

/// A body that applies a function to each element.
inline LocalKernel::Body each(const std::function<float(float)>& function) {
  return [=](Tensor<const float> x, Tensor<float> y) {
    for (int64_t i = 0; i < y.size(); ++i) y[i] = function(x[i]);
  };
}

}  // namespace opfuzz::test
