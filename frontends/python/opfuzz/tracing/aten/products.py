"""Matrix products and attention."""

import math

import torch

from opfuzz.tracing.aten.arithmetic import add, mul
from opfuzz.tracing.aten.rules import catalogue, require_one_dtype, rule
from opfuzz.tracing.symbols import Symbol, Untraceable, require


@rule("matmul", "mm", "bmm", "mv", "dot")
def matmul(a: Symbol, b: Symbol) -> Symbol:
    require_one_dtype(a, b)
    return catalogue("matmul", a, b)


def _gemm(
    a: Symbol, b: Symbol, c: Symbol | None, alpha: float, beta: float, of_rows: bool
) -> Symbol:
    require_one_dtype(a, b, c)
    # For some layouts PyTorch adds the bias to the stored product.
    return catalogue(
        "gemm", a, b, c, unfused=True, alpha=alpha, beta=beta, transA=False, transB=of_rows
    )


@rule("addmm")
def addmm(c: Symbol, a: Symbol, b: Symbol, beta: float = 1, alpha: float = 1) -> Symbol:
    return _gemm(a, b, c, alpha, beta, of_rows=False)


@rule("baddbmm", "addmv")
def batched_addmm(c: Symbol, a: Symbol, b: Symbol, beta: float = 1, alpha: float = 1) -> Symbol:
    product = mul(matmul(a, b), alpha)
    return product if beta == 0 else add(product, c, beta)


@rule("linear")
def linear(x: Symbol, weight: Symbol, bias: Symbol | None = None) -> Symbol:
    require(x.rank >= 1 and weight.rank in (1, 2), "linear takes a vector or a matrix of weights")
    rows = x.reshaped(math.prod(x.shape[:-1]), x.shape[-1])
    filters = weight.reshaped(math.prod(weight.shape[:-1]), weight.shape[-1])
    if bias is not None and bias.rank > 1:
        return add(linear(x, weight), bias)
    return _gemm(rows, filters, bias, 1, 1, of_rows=True).reshaped(
        *x.shape[:-1], *weight.shape[:-1]
    )


def _in_four_axes(x: Symbol, batch: tuple[int, ...]) -> Symbol:
    """As [batch, heads, rows, columns]. Heads that are broadcast stay so."""
    heads_and_matrix = (1, 1, 1, *x.shape)[-3:]
    return x.expanded(*batch, *heads_and_matrix).reshaped(math.prod(batch), *heads_and_matrix)


@rule("scaled_dot_product_attention")
def attention(
    q: Symbol,
    k: Symbol,
    v: Symbol,
    attn_mask: Symbol | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Symbol:
    if dropout_p > 0:
        raise Untraceable("dropout in attention is random. Call eval() on both modules")
    require_one_dtype(q, k, v)
    require(min(q.rank, k.rank, v.rank) >= 2 and q.shape[-1] > 0, "attention needs matrices")
    queries, keys, values = (_in_four_axes(x, q.shape[:-3]) for x in (q, k, v))
    require(enable_gqa or keys.shape[1] in (1, queries.shape[1]), "the numbers of heads differ")
    mask = attn_mask and _in_four_axes(attn_mask, q.shape[:-3])
    is_bias = mask is not None and mask.dtype != torch.bool
    # PyTorch's tiled kernels round the weights to the tensors' type before they meet the values.
    y = catalogue(
        "attention",
        *(queries, keys, values, None if is_bias else mask, mask if is_bias else None, None),
        unfused=True,
        scale=q.shape[-1] ** -0.5 if scale is None else scale,
        causal="top_left" if is_causal else "none",
        masked_rows="zero",
    )
    return y.reshaped(*q.shape[:-1], v.shape[-1])
