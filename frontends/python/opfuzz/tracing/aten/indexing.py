"""Calls that pick elements by index. Each case's own indices are part of its formula."""

from collections.abc import Sequence

import torch

from opfuzz._core import formulas
from opfuzz.tracing.aten.logic import masked_fill
from opfuzz.tracing.aten.movement import rearranged, taken
from opfuzz.tracing.aten.rules import axis_of, rule
from opfuzz.tracing.symbols import Symbol, Untraceable, constant, current, require


def indices_of(x: Symbol, extent: int, ignored: int | None = None) -> torch.Tensor:
    """The values of `x`. The inputs that decide them will be generated below `extent`."""
    if x.concrete is None:
        raise Untraceable("indices must come from integer inputs and constants alone")
    require(extent > 0 or x.size == 0, "there is nothing to pick from")
    for position, dtype in x.concrete.inputs:
        if dtype != torch.bool:
            current.recording.use_as_index(position, max(extent, 1), ignored)
    return x.concrete.evaluate()


def _in_range(x: Symbol, extent: int) -> torch.Tensor:
    indices = indices_of(x, extent)
    require(((indices >= 0) & (indices < extent)).all(), "an index is out of range")
    return indices


@rule("index_select")
def index_select(x: Symbol, dim: int, index: Symbol) -> Symbol:
    axis = axis_of(x, dim)
    require(index.rank <= 1, "the indices must be a vector")
    return taken(x, axis, _in_range(index, x.shape[axis]))


@rule("embedding")
def embedding(
    weight: Symbol, indices: Symbol, padding_idx: int = -1, by_count: bool = False, *_: object
) -> Symbol:
    if current.recording.is_for_gradient:
        if by_count:
            raise Untraceable("scale_grad_by_freq has no formula")
        is_padding = constant((torch.arange(weight.shape[0]) == padding_idx)[:, None]).raw
        weight = weight.moved(
            formulas.select(is_padding, formulas.detached(weight.raw), weight.raw)
        )
    rows = taken(weight, 0, _in_range(indices, weight.shape[0]))
    return rows.reshaped(*indices.shape, *weight.shape[1:])


@rule("gather")
def gather(x: Symbol, dim: int, index: Symbol, sparse_grad: bool = False) -> Symbol:
    extent = x.shape[axis_of(x, dim)] if x.shape else 1
    return rearranged(x, torch.gather, dim, indices_of(index, extent))


@rule("one_hot")
def one_hot(x: Symbol, num_classes: int = -1) -> Symbol:
    if num_classes < 0:
        raise Untraceable("without num_classes, the result's shape depends on values")
    y = constant(torch.nn.functional.one_hot(_in_range(x, num_classes), num_classes))
    y.concrete = None  # It is no constant if `x` is an input.
    return y


@rule("index", "_unsafe_index")
def index(x: Symbol, indices: Sequence[Symbol | None]) -> Symbol:
    picks: list[torch.Tensor | None] = []
    axis = 0
    for given in indices:
        is_mask = given is not None and given.dtype == torch.bool
        if given is not None and is_mask and (given.concrete is None or given.concrete.inputs):
            raise Untraceable("a mask makes the result's shape depend on values. Use torch.where")
        picks.append(None if given is None else indices_of(given, x.shape[axis]))
        axis += given.rank if given is not None and is_mask else 1
    return rearranged(x, torch.ops.aten.index, picks)


@rule("index_put")
def index_put(
    x: Symbol, indices: Sequence[Symbol | None], values: Symbol, accumulate: bool = False
) -> Symbol:
    *skipped, mask = indices
    if mask is None or mask.dtype != torch.bool or any(skipped) or accumulate or values.size != 1:
        raise Untraceable("it has a formula only for `x[mask] = number`")
    covered = x.shape[len(skipped) :]
    require(covered[: mask.rank] == mask.shape, "the mask's shape differs from the tensor's")
    spread = mask.reshaped(*mask.shape, *[1] * (len(covered) - mask.rank))
    return masked_fill(x, spread, values.reshaped())
