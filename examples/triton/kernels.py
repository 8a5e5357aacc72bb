"""Three Triton kernels, written as kernels usually are. None of them knows of opfuzz."""

import torch
import triton
import triton.language as tl


@triton.jit
def _swiglu(gate, up, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    g = tl.load(gate + at, mask=at < n).to(tl.float32)
    u = tl.load(up + at, mask=at < n).to(tl.float32)
    tl.store(out + at, g / (1 + tl.exp(-g)) * u, mask=at < n)


def swiglu(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(gate)
    _swiglu[(triton.cdiv(out.numel(), 4096),)](gate, up, out, out.numel(), BLOCK=4096)
    return out


@triton.jit
def _softmax(x, out, x_stride, out_stride, n, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    at = tl.arange(0, BLOCK)
    values = tl.load(x + row * x_stride + at, mask=at < n, other=-float("inf")).to(tl.float32)
    terms = tl.exp(values - tl.max(values, 0))
    tl.store(out + row * out_stride + at, terms / tl.sum(terms, 0), mask=at < n)


def softmax(out: torch.Tensor, x: torch.Tensor) -> None:
    rows, n = x.shape
    _softmax[(rows,)](x, out, x.stride(0), out.stride(0), n, BLOCK=triton.next_power_of_2(n))


@triton.jit
def _matmul(a, b, out, m, n, k, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, BLOCK):
        at = start + tl.arange(0, BLOCK)
        left = tl.load(a + rows * k + at[None, :], mask=(rows < m) & (at[None, :] < k), other=0)
        right = tl.load(
            b + at[:, None] * n + columns, mask=(at[:, None] < k) & (columns < n), other=0
        )
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(out + rows * n + columns, total, mask=(rows < m) & (columns < n))


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (m, k), n = a.shape, b.shape[1]
    out = a.new_empty((m, n))
    _matmul[(triton.cdiv(m, 64), triton.cdiv(n, 64))](a, b, out, m, n, k, BLOCK=64)
    return out
