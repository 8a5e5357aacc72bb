"""Losses that PyTorch does not make from other ATen calls."""

import torch

from opfuzz._core import formulas as f
from opfuzz._core.formulas import Value
from opfuzz.tracing.aten.activations import log_sigmoid
from opfuzz.tracing.aten.arithmetic import absolute, add, div, mul, neg, sub
from opfuzz.tracing.aten.indexing import indices_of
from opfuzz.tracing.aten.logic import where
from opfuzz.tracing.aten.movement import rearranged, taken
from opfuzz.tracing.aten.reductions import mean, total
from opfuzz.tracing.aten.rules import rule, stored
from opfuzz.tracing.symbols import Symbol, constant, current, full, require

NONE, MEAN, SUM = range(3)


def _reduce(losses: Symbol, reduction: int) -> Symbol:
    if reduction != MEAN:
        return losses if reduction == NONE else total(losses)
    # Some of PyTorch's losses store the sum, and then divide it.
    direct = mean(losses).raw
    either = f.any_of(direct, div(total(losses), losses.size).raw)
    return Symbol(f.with_scale(either, f.scale_of(direct)), losses.dtype)


@rule("mse_loss")
def mse_loss(x: Symbol, target: Symbol, reduction: int = MEAN) -> Symbol:
    error = sub(x, target)
    return _reduce(mul(error, error), reduction)


def _huber(x: Symbol, target: Symbol, delta: float, is_smooth_l1: bool) -> Symbol:
    size = absolute(sub(x, target))
    if delta == 0:
        return size
    near, far = mul(mul(size, 0.5), size), sub(size, 0.5 * delta)
    near, far = (div(near, delta), far) if is_smooth_l1 else (near, mul(far, delta))
    return where(
        Symbol(size.value < stored(full((), delta, x.dtype).raw, x.dtype), torch.bool), near, far
    )


@rule("huber_loss")
def huber_loss(x: Symbol, target: Symbol, reduction: int = MEAN, delta: float = 1) -> Symbol:
    return _reduce(_huber(x, target, delta, is_smooth_l1=False), reduction)


@rule("smooth_l1_loss")
def smooth_l1_loss(x: Symbol, target: Symbol, reduction: int = MEAN, beta: float = 1) -> Symbol:
    return _reduce(_huber(x, target, beta, is_smooth_l1=True), reduction)


@rule("binary_cross_entropy")
def binary_cross_entropy(
    x: Symbol, target: Symbol, weight: Symbol | None = None, reduction: int = MEAN
) -> Symbol:
    # PyTorch raises an exception for a value that is no probability.
    for probabilities in (x, target):
        if probabilities.origin is None:
            current.notes.needs_finite = True
        else:
            current.notes.limits[probabilities.origin] = (0, 1)

    def floored(logarithm: Value) -> Symbol:
        return Symbol(f.maximum(logarithm, -100.0), x.dtype)

    of_misses = mul(sub(target, 1), floored(f.log1p(-x.value)))
    losses = sub(of_misses, mul(target, floored(f.log(x.value))))
    return _reduce(losses if weight is None else mul(losses, weight), reduction)


@rule("binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    x: Symbol,
    target: Symbol,
    weight: Symbol | None = None,
    pos_weight: Symbol | None = None,
    reduction: int = MEAN,
) -> Symbol:
    if target.origin is not None:
        current.notes.hints[target.origin] = (0, 1)
    logarithm = log_sigmoid(x)
    if pos_weight is not None:
        logarithm = mul(logarithm, add(mul(sub(pos_weight, 1), target), 1))
    losses = sub(mul(sub(1, target), x), logarithm)
    if current.recording.is_for_gradient:
        # The same function, in the form whose derivative is PyTorch's: sigmoid(x) - target.
        factor = 1 if pos_weight is None else add(mul(sub(pos_weight, 1), target), 1)
        rising = mul(log_sigmoid(mul(x, -1)), factor)
        losses = sub(mul(mul(target, x), -1 if pos_weight is None else mul(pos_weight, -1)), rising)
    return _reduce(losses if weight is None else mul(losses, weight), reduction)


@rule("nll_loss_nd", "nll_loss", "nll_loss2d")
def nll_loss(
    x: Symbol,
    target: Symbol,
    weight: Symbol | None = None,
    reduction: int = MEAN,
    ignore_index: int = -100,
) -> Symbol:
    require(x.rank >= 1, "the input has no axis of classes")
    axis = min(1, x.rank - 1)
    require(target.shape == x.shape[:axis] + x.shape[axis + 1 :], "the targets' shape is wrong")
    labels = indices_of(target, x.shape[axis], ignore_index).long()
    counts = labels != ignore_index
    labels = labels * counts
    picked = neg(rearranged(x, torch.gather, axis, labels.unsqueeze(axis)).reshaped(*target.shape))
    weights = constant(counts.to(x.dtype))
    if weight is not None:
        weights = taken(weight, 0, torch.where(counts, labels, -1)).reshaped(*target.shape)
        picked = mul(picked, weights)
    losses = where(constant(counts), picked, 0)
    return div(total(losses), total(weights)) if reduction == MEAN else _reduce(losses, reduction)
