"""Attention as serving and training kernels take it, and its caches."""

import functools
import itertools
import math

import torch
from torch import Tensor
from torch_common import FLOATS, Ints, kernel
from torch_language import Pair, widened


def weighted(scores: Tensor, v: Tensor) -> Pair:
    """softmax(scores) v and the logsumexp. A row of -inf gives zeros, and no gradient."""
    is_empty = (scores == -math.inf).all(-1, keepdim=True)
    scores = scores.masked_fill(is_empty, 0)
    y = scores.softmax(-1).masked_fill(is_empty, 0) @ widened(v)
    lse = scores.logsumexp(-1).masked_fill(is_empty[..., 0], -math.inf)
    return y.to(v.dtype), lse


def band(queries: int, keys: int, causal: str, window: Ints) -> Pair:
    """How far each key lies past each query, and whether the query sees it."""
    diagonal = torch.arange(queries) + (0 if causal == "top_left" else keys - queries)
    ahead = torch.arange(keys) - diagonal[:, None]
    left, right = window[0], window[1] if causal == "none" else 0
    return ahead, ((-ahead <= left) | (left < 0)) & ((ahead <= right) | (right < 0))


def attend(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    slopes: Tensor | None,
    scale: float,
    causal: str,
    window: Ints,
    softcap: float,
) -> Pair:
    """On operands that end in heads, places and a row."""
    k, v = (widened(each).repeat_interleave(q.shape[-3] // k.shape[-3], -3) for each in (k, v))
    scores = widened(q) @ k.mT * scale
    if softcap > 0:
        scores = softcap * torch.tanh(scores / softcap)
    ahead, is_seen = band(q.shape[-2], k.shape[-2], causal, window)
    if slopes is not None:
        scores = scores - slopes.to(scores.dtype)[..., None, None] * ahead.abs()
    y, lse = weighted(scores.where(is_seen, -math.inf), v)
    return y.to(q.dtype), lse


def widened_once(slopes: Tensor | None, q: Tensor) -> Tensor | None:
    """Autograd adds up the gradients of a tensor's uses in that tensor's type."""
    return None if slopes is None else slopes.to(widened(q).dtype)


# PyTorch has none of these on the CPU, so they are written in its primitives.
unfused = functools.partial(kernel, dtypes=FLOATS, max_offset=2**31 - 1)

unfused("flash_attention", name="banded_attention")(attend)


# The kernel behind scaled_dot_product_attention, which also gives the logsumexp. Each query must
# see a key. Its bug with strides of 0 is left to the kernels of attention.
@kernel(
    "flash_attention",
    dtypes=["f32", "f16", "bf16"],
    layouts="padded",
    empty=False,
    dims={"width": {"equals": "depth"}},
    values=[-2, 2],
    attributes={"causal": ["none", "top_left"], "window": [[-1, -1]], "softcap": [0.0]},
    # As for attention in the profile, but the logsumexp shows the error of the 16-bit types' cubic.
    numerics={
        "functions": {"exp": {"ulp": 20, "abs": 1.7e-38, "abs_range": [-math.inf, -86.9]}},
        "f16": {"matmul_inputs": "f16", "functions": {"exp": {"ulp": 2048}}},
        "bf16": {
            "matmul_inputs": "bf16",
            "functions": {"exp": {"ulp": 2048}},
            "flush_subnormals": ["f32", "bf16"],
        },
    },
)
def fused_attention(q: Tensor, k: Tensor, v: Tensor, *, scale: float, causal: str) -> Pair:
    flash = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    y, lse = flash(q, k, v, is_causal=causal == "top_left", scale=scale)
    return y, lse


@unfused("varlen_attention")
def varlen_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    query_offsets: Tensor,
    key_offsets: Tensor,
    slopes: Tensor | None,
    scale: float,
    causal: str,
    window: Ints,
    softcap: float,
) -> Pair:
    def sequences(x: Tensor, offsets: Tensor) -> list[Tensor]:
        return [x[a:b].transpose(0, 1) for a, b in itertools.pairwise(offsets.tolist())]

    slopes = widened_once(slopes, q)
    parts = sequences(q, query_offsets), sequences(k, key_offsets), sequences(v, key_offsets)
    results = [
        attend(qs, ks, vs, slopes, scale, causal, window, softcap)
        for qs, ks, vs in zip(*parts, strict=True)
    ]
    y, lse = (torch.cat(each, 1) for each in zip(*results, strict=True))
    return y.transpose(0, 1), lse


@unfused("paged_attention", dims={"batch": {"min": 1, "max": 64}})
def paged_attention(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    block_table: Tensor,
    key_lengths: Tensor,
    slopes: Tensor | None,
    scale: float,
    causal: str,
    window: Ints,
    softcap: float,
) -> Tensor:
    slopes, caches = widened_once(slopes, q), (widened(k_cache), widened(v_cache))
    results = []
    for queries, pages, length in zip(q, block_table, key_lengths, strict=True):
        k, v = (each[pages].flatten(0, 1)[:length].transpose(0, 1) for each in caches)
        y, _ = attend(queries.transpose(0, 1), k, v, slopes, scale, causal, window, softcap)
        results.append(y.transpose(0, 1))
    return torch.stack(results)


@unfused("merge_attention_states")
def merge_attention_states(part_y: Tensor, part_lse: Tensor) -> Pair:
    scores = part_lse.to(widened(part_y).dtype).movedim(0, -1)
    y, lse = weighted(scores[:, :, None], part_y.movedim(0, 2))
    return y[:, :, 0], lse[:, :, 0].float()


@kernel("write_cache", dtypes=[*FLOATS, "i8", "u8"])
def write_cache(cache: Tensor, x: Tensor, slots: Tensor) -> Tensor:
    is_written = slots >= 0
    return cache.flatten(0, 1).index_copy(0, slots[is_written], x[is_written]).view(cache.shape)
