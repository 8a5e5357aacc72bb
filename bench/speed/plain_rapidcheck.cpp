#include <rapidcheck.h>

#include "kernels.h"
#include "peers.h"

namespace speed {

Peer plain_rapidcheck() {
  return [seed = uint64_t{0}](const opfuzz::Call& call) mutable {
    const opfuzz::Shape shape{call.inputs[0].size()};
    const auto values =
        rc::gen::container<std::vector<float>>(shape[0], rc::gen::arbitrary<float>());
    const std::vector<float> gate = values(rc::Random(seed++)).value();
    const std::vector<float> up = values(rc::Random(seed++)).value();
    std::vector<float> y(gate.size());
    swiglu<float>({gate.data(), shape}, {up.data(), shape}, {y.data(), shape});
    int64_t mismatches = 0;
    for (size_t i = 0; i < y.size(); ++i) {
      const double expected = gate[i] / (1 + std::exp(-double{gate[i]})) * up[i];
      mismatches +=
          std::fabs(y[i] - expected) > 1e-2 + 1e-2 * std::fabs(expected) && std::isfinite(y[i]) ? 1
                                                                                                : 0;
    }
    return mismatches;
  };
}

}  // namespace speed
