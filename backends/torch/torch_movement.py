"""Operators that move elements. Most ask for a copy where PyTorch would give a view."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_common import ALL, NUMBERS, Ints, kernel


@kernel("slice", name="slice", dtypes=ALL, attributes={"steps": {"min": 1}})
def slice_copy(x: Tensor, starts: Ints, ends: Ints, axes: Ints, steps: Ints) -> Tensor:
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        x = torch.ops.aten.slice(x, axis, start, end, step)
    return x.clone()


@kernel("transpose", dtypes=ALL)
def transpose(x: Tensor, perm: Ints) -> Tensor:
    return torch.permute_copy(x, perm)


@kernel("pad", dtypes=ALL, attributes={"mode": ["constant"]})
def pad(x: Tensor, pads: Ints, value: float) -> Tensor:
    last_axis_first = [pad for axis in reversed(range(x.ndim)) for pad in pads[axis :: x.ndim]]
    return F.pad(x, last_axis_first, value=value)


@kernel(
    "pad",
    dtypes=NUMBERS,
    min_rank=1,
    max_rank=3,
    empty=False,
    attributes={"mode": ["reflect", "edge", "wrap"]},
    refusals=[
        (RuntimeError, "Padding size should be less than the corresponding input dimension"),
        (RuntimeError, "wrapping around more than once"),
    ],
)
def pad_from_input(x: Tensor, pads: Ints, mode: str) -> Tensor:
    last_axis_first = [pad for axis in reversed(range(x.ndim)) for pad in pads[axis :: x.ndim]]
    modes = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}
    return F.pad(x[None], last_axis_first, modes[mode])[0]


@kernel("concat", dtypes=ALL)
def concat(parts: list[Tensor], axis: int) -> Tensor:
    return torch.cat(parts, axis)


@kernel("split", dtypes=ALL)
def split(x: Tensor, axis: int, split: Ints) -> list[Tensor]:
    return [part.clone() for part in torch.split(x, list(split), axis)]


@kernel("gather", dtypes=ALL)
def gather(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    y = x[(slice(None),) * (axis % x.ndim) + (indices,)]
    return y.clone() if indices.ndim == 0 else y


@kernel("expand", dtypes=ALL)
def expand(x: Tensor, shape: Ints) -> Tensor:
    both = torch.broadcast_shapes(x.shape, shape)  # type: ignore[no-untyped-call]
    return torch.expand_copy(x, both)


@kernel("tile", dtypes=ALL)
def tile(x: Tensor, repeats: Ints) -> Tensor:
    return torch.tile(x, repeats)


@kernel("where", dtypes=ALL)
def where(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return torch.where(condition, a, b)


@kernel("depth_to_space", dtypes=[*NUMBERS, "bool"], attributes={"mode": ["CRD"]})
def depth_to_space(x: Tensor, blocksize: int) -> Tensor:
    return torch.pixel_shuffle(x, blocksize)
