#include "any_type.h"

namespace naive {
namespace {

NAIVE_KERNEL(rope, kFloats)(Tensors in, Tensors out, const auto& attrs) {
  const AnyTensor& x = in[0];
  const int64_t pairs = in[1].shape(-1);
  const Shape angles{x.shape(0), x.shape(2), pairs};
  const AnyTensor cos = in[1].broadcast_to(angles);
  const AnyTensor sin = in[2].broadcast_to(angles);
  with_real(x.dtype, [&]<class R>(R) {
    for (const Index& i : indices(x.shape())) {
      const int64_t column = i[3];
      if (column >= 2 * pairs) {
        out[0].copy(i, x.bytes[i]);
        continue;
      }
      const bool is_first = attrs.interleaved ? column % 2 == 0 : column < pairs;
      const int64_t partner = attrs.interleaved ? column ^ 1 : (column + pairs) % (2 * pairs);
      const Index angle{i[0], i[2], attrs.interleaved ? column / 2 : column % pairs};
      const R turned = x.get<R>(i.with(3, partner)) * sin.get<R>(angle);
      out[0].set(i, x.get<R>(i) * cos.get<R>(angle) + (is_first ? -turned : turned));
    }
  });
};

}  // namespace
}  // namespace naive
