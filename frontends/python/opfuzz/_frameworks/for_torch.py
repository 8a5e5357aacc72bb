import contextlib
from collections.abc import Callable
from typing import Any

import torch

from .. import _core
from .._torch_dtypes import DTYPES, LABELS
from .base import Fault, Framework, Operand, Result, not_a_tensor
from .torch_allocations import InExtensions, InPython, has_extensions


class Torch(Framework):
    """Tensors that lie in the arenas themselves."""

    def __init__(self) -> None:
        self.device = torch.device("cpu")
        self._in_python = InPython(self.guard)
        self._in_extensions = (
            InExtensions(self.guard) if has_extensions() else contextlib.nullcontext()
        )

    def flat(self, memory: memoryview, dtype: torch.dtype, first: int) -> tuple[torch.Tensor, int]:
        """A tensor over the memory, and the offset of the element `first` in its storage."""
        return torch.frombuffer(memory, dtype=dtype, offset=first * dtype.itemsize), 0

    def wrap(self, operand: Operand) -> Any:
        # DLPack is four times as quick, but states no storage offset, and 8-bit floats only lately.
        if operand.lead or operand.dtype.startswith("f8") or 0 in operand.shape:
            return self.view(operand)
        return torch._C._from_dlpack(_core.dlpack(operand.slot))

    def view(self, operand: Operand) -> torch.Tensor:
        memory, label, shape, strides, start, lead = operand[:6]
        if 0 in shape:
            return torch.empty_strided(shape, strides, dtype=DTYPES[label], device=self.device)
        flat, offset = self.flat(memory, DTYPES[label], start - lead)
        # Detached, it does not show torch.compile a base whose size changes with every case.
        return flat.as_strided(shape, strides, offset + lead).detach()

    def guard(self, made: torch.Tensor, keeps_values: bool) -> None:
        """Moves a new tensor into poisoned and guarded memory."""
        is_plain = type(made) is torch.Tensor and made.layout == torch.strided
        if not is_plain or made.requires_grad or made.dtype not in LABELS or not self.holds(made):
            return
        try:
            elements = made.untyped_storage().nbytes() // made.element_size()
        except NotImplementedError:  # It belongs to a transform such as vmap.
            return
        block = _core.allocate(LABELS[made.dtype], elements) if elements > 0 else None
        if block is None:
            return
        flat, offset = self.flat(block[0], made.dtype, block[1])
        guarded = flat.as_strided(made.shape, made.stride(), offset)
        made.data = guarded.copy_(made) if keeps_values else guarded

    def holds(self, tensor: torch.Tensor) -> bool:
        return tensor.is_cpu

    def call(self, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
        with self._in_python, self._in_extensions:
            return function(*args, **kwargs)

    def checked(self, value: object) -> torch.Tensor:
        # A subclass could put its work off until it is looked at.
        if not isinstance(value, torch.Tensor) or type(value) not in _PLAIN:
            raise not_a_tensor(value, "a plain tensor")
        if value.layout != torch.strided:
            raise Fault("wrong_type", f"returned a tensor with the layout {value.layout}")
        if not self.holds(value):
            raise Fault("wrong_type", f"returned a tensor on {value.device}, and not {self.device}")
        return value.resolve_neg() if value.is_neg() else value

    def result(self, value: object) -> Result:
        tensor = self.checked(value)
        address = tensor.data_ptr()
        return Result(tensor, label_of(tensor), tensor.shape, tensor.stride(), address, address)

    def has_geometry(self, tensor: Any, operand: Operand) -> bool:
        shape, strides = operand.shape, operand.strides
        if tensor.shape != shape:
            return False
        # Some operators tidy the strides that are never used.
        return (
            tensor.stride() == strides
            or 0 in shape
            or _steps(shape, tensor.stride()) == _steps(shape, strides)
        )


_PLAIN = (torch.Tensor, torch.nn.Parameter)


def label_of(tensor: torch.Tensor) -> str:
    return LABELS.get(tensor.dtype) or str(tensor.dtype)


def _steps(shape: tuple[int, ...], strides: tuple[int, ...]) -> list[int]:
    return [stride for extent, stride in zip(shape, strides, strict=True) if extent > 1]


def load(device: str) -> Framework:
    if device == "cpu":
        return Torch()
    from .for_torch_device import TorchDevice

    return TorchDevice(torch.device(device))
