#include <cmath>

#include "any_type.h"

namespace naive {
namespace {

/// `turn_of(index, pair)` gives the cosine and the sine.
template <class R, class Turn>
void rotate(const AnyTensor& x, const AnyTensor& y, int64_t pairs, bool interleaved,
            const Turn& turn_of) {
  for (const Index& i : indices(x.shape())) {
    const int64_t column = i[3];
    if (column >= 2 * pairs) {
      y.copy(i, x.bytes[i]);
      continue;
    }
    const bool is_first = interleaved ? column % 2 == 0 : column < pairs;
    const int64_t partner = interleaved ? column ^ 1 : (column + pairs) % (2 * pairs);
    const auto [cos, sin] = turn_of(i, interleaved ? column / 2 : column % pairs);
    const R turned = x.get<R>(i.with(3, partner)) * sin;
    y.set(i, x.get<R>(i) * cos + (is_first ? -turned : turned));
  }
}

NAIVE_KERNEL(rope)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const Shape angles{x.shape(0), x.shape(2), in[1].shape(-1)};
  const AnyTensor cos = in[1].broadcast_to(angles);
  const AnyTensor sin = in[2].broadcast_to(angles);
  with_real(x.dtype, [&]<class R>(R) {
    rotate<R>(x, out[0], angles[2], attrs.interleaved, [&](const Index& i, int64_t pair) {
      return std::pair(cos.get<R>({i[0], i[2], pair}), sin.get<R>({i[0], i[2], pair}));
    });
  });
};

NAIVE_KERNEL(rope_at)(Tensors in, Tensors out, const auto& attrs) {
  with_real(in[0].dtype, [&]<class R>(R) {
    rotate<R>(in[0], out[0], attrs.pairs, attrs.interleaved, [&](const Index& i, int64_t pair) {
      const R power = std::pow(static_cast<R>(attrs.base), static_cast<R>(pair) / attrs.pairs);
      const R angle = in[1].get<R>({i[2]}) / power;
      return std::pair(std::cos(angle), std::sin(angle));
    });
  });
};

}  // namespace
}  // namespace naive
