#include <opfuzz/operators/define.h>

OPFUZZ_OPERATOR(depth_to_space, "x[n, c*blocksize*blocksize, h, w] -> y",
                (Int, blocksize, dimension()), (Text, mode, text({"DCR", "CRD"}))) {
  op.summary = "Moves blocks of channels into rows and columns";
  op.types = kAllTypes;
  op.dimension("blocksize").max = 8;
  op.formula([](const Value& x, const auto& attrs) {
    const int64_t block = attrs.blocksize;
    const int64_t n = x.shape(0);
    const int64_t c = x.shape(1) / (block * block);
    const int64_t h = x.shape(2);
    const int64_t w = x.shape(3);
    const Value moved = attrs.mode == "DCR"
                            ? transpose(reshape(x, {n, block, block, c, h, w}), {0, 3, 4, 1, 5, 2})
                            : transpose(reshape(x, {n, c, block, block, h, w}), {0, 1, 4, 2, 5, 3});
    return reshape(moved, {n, c, h * block, w * block});
  });
}
