import kernels
import torch

import opfuzz

ON_A_GPU = {"device": "cuda", "profile": "cuda-fast-math"} if torch.cuda.is_available() else {}
MATRICES = {"min_rank": 2, "max_rank": 2, "empty": False}


@opfuzz.test("swiglu", dtypes=["f32", "f16", "bf16"], **ON_A_GPU)
def test_swiglu(gate, up):
    return kernels.swiglu(gate, up)


@opfuzz.test(
    "softmax",
    dtypes=["f32", "f16"],
    layouts="rows",
    attributes={"axis": [-1]},
    **MATRICES,
    **ON_A_GPU,
)
def test_softmax(x, *, out):
    kernels.softmax(out, x)


@opfuzz.test("matmul", dtypes=["f32", "f16"], **MATRICES, **ON_A_GPU)
def test_matmul(a, b):
    return kernels.matmul(a, b)
