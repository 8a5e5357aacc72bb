"""A tensor as the rules for ATen calls see it: a value of the formula, and a PyTorch type."""

import contextlib
import ctypes
import functools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import torch

from opfuzz._core import formulas
from opfuzz._core.formulas import Recording, Value
from opfuzz._torch_dtypes import DTYPES, LABELS


class Untraceable(BaseException):
    """The reference does what no formula says. Its own `except Exception` must not hide that."""


def label_of(dtype: torch.dtype) -> str:
    if dtype not in LABELS:
        raise Untraceable(f"opfuzz has no type for {dtype}")
    return LABELS[dtype]


def require(condition: object, violation: str) -> None:
    """Rules out a call that PyTorch would reject."""
    if not condition:
        raise formulas.InvalidCase(violation)


@dataclass
class Notes:
    """What traces have shown about the inputs that a reference takes, by their positions."""

    limits: dict[int, tuple[float, float]] = field(default_factory=dict)
    hints: dict[int, tuple[float, float]] = field(default_factory=dict)
    needs_finite: bool = False
    has_indices: bool = False
    has_running_means: bool = False
    largest_step: int = 0


class _Current(threading.local):
    recording: Recording
    notes: Notes


current = _Current()


@contextlib.contextmanager
def recording_to(recording: Recording, notes: Notes) -> Iterator[None]:
    current.recording, current.notes = recording, notes
    try:
        yield
    finally:
        del current.recording, current.notes


@dataclass(frozen=True)
class Concrete:
    """How to get a tensor's true values, which only constants and integer inputs decide."""

    evaluate: Callable[[], torch.Tensor]
    #: The positions and types of the inputs that it reads.
    inputs: frozenset[tuple[int, torch.dtype]] = frozenset()


class Symbol:
    __slots__ = ("_value", "concrete", "dtype", "origin", "raw", "shape")

    def __init__(self, raw: Value, dtype: torch.dtype, *, is_stored: bool = False) -> None:
        #: Before it is stored in its type. Steps that only pick or move elements pass this on, so
        #: that a result is charged for one store.
        self.raw = raw
        self.dtype = dtype
        self.shape = raw.shape
        self.concrete: Concrete | None = None
        #: The position of the input that it is a view of.
        self.origin: int | None = None
        self._value = raw if is_stored else None

    @property
    def value(self) -> Value:
        """What later arithmetic reads: an eager kernel stores each result, and a fused one none."""
        if self._value is None:
            self._value = formulas.may_be_stored(label_of(self.dtype), self.raw)
        return self._value

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def moved(self, raw: Value) -> "Symbol":
        """A tensor whose elements are some of this one's."""
        result = Symbol(raw, self.dtype, is_stored=self._value is self.raw)
        result.origin = self.origin
        return result

    def reshaped(self, *shape: int) -> "Symbol":
        return self if shape == self.shape else self.moved(formulas.reshape(self.raw, shape))

    def permuted(self, *order: int) -> "Symbol":
        return self.moved(formulas.transpose(self.raw, order))

    def expanded(self, *shape: int) -> "Symbol":
        return self if shape == self.shape else self.moved(formulas.broadcast_to(self.raw, shape))

    def to(self, dtype: torch.dtype | None) -> "Symbol":
        if dtype is None or dtype == self.dtype:
            return self
        if not dtype.is_floating_point:
            return Symbol(formulas.cast(label_of(dtype), self.value), dtype)
        if not self.dtype.is_floating_point:
            return Symbol(formulas.cast("f64" if dtype.itemsize == 8 else "f32", self.raw), dtype)
        result = Symbol(self.value, dtype)
        result.origin = self.origin
        return result


Operand = Symbol | float


def bytes_of(tensor: torch.Tensor) -> bytes:
    dense = tensor.cpu().contiguous()
    return ctypes.string_at(dense.data_ptr(), dense.nbytes)


def constant(tensor: torch.Tensor) -> Symbol:
    value = current.recording.known(label_of(tensor.dtype), tensor.shape, bytes_of(tensor))
    symbol = Symbol(value, tensor.dtype, is_stored=True)
    symbol.concrete = Concrete(tensor.cpu)
    return symbol


def number_for(dtype: torch.dtype, number: float) -> float:
    """A formula tells reals from integers by their Python types."""
    if dtype.is_floating_point:
        return float(number)
    return int(bool(number) if dtype == torch.bool else number)


def full(shape: Sequence[int], number: float, dtype: torch.dtype) -> Symbol:
    return Symbol(current.recording.full(shape, number_for(dtype, number)), dtype)


def _input_values(position: int, like: Symbol) -> torch.Tensor:
    data = current.recording.bytes_of(position)
    if not data:  # Shapes are drawn before values are.
        return torch.zeros(like.shape, dtype=like.dtype)
    return torch.frombuffer(bytearray(data), dtype=like.dtype).view(like.shape)


def input_symbols() -> Iterator[Symbol | None]:
    for position, given in enumerate(current.recording.inputs()):
        if given is None:
            yield None
            continue
        symbol = Symbol(given[0], DTYPES[given[1]], is_stored=True)
        symbol.origin = position
        if not symbol.dtype.is_floating_point:
            values = functools.partial(_input_values, position, symbol)
            symbol.concrete = Concrete(values, frozenset([(position, symbol.dtype)]))
        yield symbol
