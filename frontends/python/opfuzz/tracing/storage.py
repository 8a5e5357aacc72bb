"""The tensors that a reference sees. They have true strides, so views and writes alias as usual."""

import math
from collections.abc import Sequence
from typing import Any, NoReturn

import torch

from opfuzz._core import formulas
from opfuzz.tracing.symbols import Concrete, Symbol, Untraceable, constant

_CPU = torch.device("cpu")


class Memory:
    """What a tensor and its views share. The symbol's elements lie in it in row-major order."""

    __slots__ = ("is_written", "owner", "symbol")

    def __init__(self, owner: object, symbol: Symbol, is_written: bool = True) -> None:
        self.owner = owner
        self.symbol = symbol
        self.is_written = is_written


class Traced(torch.Tensor):
    """A tensor with no data."""

    memory: Memory
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    @classmethod
    def __torch_dispatch__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError("this tensor was made while opfuzz traced a reference, and has no data")

    def __repr__(self) -> str:  # type: ignore[override]
        return f"traced({list(self.shape)}, {self.dtype})"

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise Untraceable("it takes a tensor's data out of PyTorch, where no trace can follow")

    tolist = numpy = data_ptr = __array__ = __dlpack__ = _refuse


def _traced(
    memory: Memory,
    shape: Sequence[int],
    strides: Sequence[int] | None = None,
    offset: int | None = None,
) -> Traced:
    tensor: Traced = torch.Tensor._make_wrapper_subclass(
        Traced, shape, strides, offset, dtype=memory.symbol.dtype, device=_CPU
    )
    tensor.memory = memory
    return tensor


def view_of(base: torch.Tensor, geometry: torch.Tensor) -> torch.Tensor:
    """Gives a view that PyTorch has worked out the memory of its base."""
    if geometry.dtype != base.dtype:
        raise Untraceable("a view of a tensor's bits as another type has no formula")
    if not isinstance(base, Traced):
        return geometry
    return _traced(base.memory, geometry.shape, geometry.stride(), int(geometry.storage_offset()))


def _is_whole(tensor: torch.Tensor, memory: Memory) -> bool:
    return tensor.is_contiguous() and tensor.numel() == math.prod(memory.symbol.shape)


class Storage:
    """The memory of one trace. A real tensor is a constant, and no write reaches it."""

    def __init__(self) -> None:
        self._identity = object()
        # By the address of a real storage, which the tensor keeps from being used again.
        self._constants: dict[int, tuple[torch.Tensor, Memory]] = {}

    def new_tensor(self, symbol: Symbol, is_written: bool = True) -> Traced:
        return _traced(Memory(self._identity, symbol, is_written), symbol.shape)

    def _memory_of(self, tensor: torch.Tensor) -> Memory:
        if isinstance(tensor, Traced):
            if tensor.memory.owner is not self._identity:
                raise Untraceable("it keeps a tensor from one call to the next")
            return tensor.memory
        storage = tensor.untyped_storage()
        if storage._cdata not in self._constants:
            whole = tensor.detach().as_strided([storage.nbytes() // tensor.itemsize], [1], 0)
            self._constants[storage._cdata] = (whole, Memory(self._identity, constant(whole)))
        return self._constants[storage._cdata][1]

    def read(self, tensor: torch.Tensor) -> Symbol:
        memory = self._memory_of(tensor)
        whole, shape = memory.symbol, tuple(tensor.shape)
        geometry = (shape, tensor.stride(), int(tensor.storage_offset()))
        if _is_whole(tensor, memory):
            symbol = whole.reshaped(*shape)
        else:
            symbol = whole.moved(formulas.strided(whole.raw, *geometry))
        if (source := whole.concrete) and symbol is not whole:
            symbol.concrete = Concrete(
                lambda: source.evaluate().clone().contiguous().as_strided(*geometry), source.inputs
            )
        return symbol

    def read_result(self, tensor: torch.Tensor) -> Symbol:
        if not self._memory_of(tensor).is_written:
            raise Untraceable("it returns a tensor that no PyTorch call has written")
        return self.read(tensor)

    def write(self, tensor: torch.Tensor, symbol: Symbol) -> None:
        memory = self._memory_of(tensor)
        memory.is_written = True
        symbol = symbol.to(tensor.dtype).expanded(*tensor.shape)
        if not _is_whole(tensor, memory):
            offset = int(tensor.storage_offset())
            raw = formulas.overwritten(memory.symbol.raw, symbol.raw, tensor.stride(), offset)
            symbol = Symbol(raw, tensor.dtype)
        memory.symbol = symbol
