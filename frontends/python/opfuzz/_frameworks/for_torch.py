from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .. import _core
from .._dtypes import FRAMEWORK_NAMES
from .base import Fault, Framework, Operand, Result, not_a_tensor

DTYPES = {ours: getattr(torch, theirs) for ours, theirs in FRAMEWORK_NAMES.items()}
LABELS = {dtype: label for label, dtype in DTYPES.items()}

_UNWRITTEN = {torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty}
_UNWRITTEN |= {torch.Tensor.new_empty_strided}
_FILLED = {torch.zeros, torch.zeros_like, torch.ones, torch.ones_like, torch.full, torch.full_like}
_FILLED |= {torch.Tensor.new_zeros, torch.Tensor.new_ones, torch.Tensor.new_full}
_FILLED |= {torch.clone, torch.Tensor.clone}
_RESIZING = {torch.Tensor.resize_, torch.Tensor.resize_as_}
_WATCHED = frozenset(_UNWRITTEN | _FILLED | _RESIZING)
_is_compiling = torch.compiler.is_compiling


class _GuardedAllocations(TorchFunctionMode):
    """Moves each tensor that a kernel creates into poisoned and guarded memory."""

    def __init__(self, framework: "Torch") -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.framework = framework

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        # torch.compile traces this method too, and must find nothing in it.
        if _is_compiling() or func not in _WATCHED or "out" in kwargs:
            return func(*args, **kwargs)
        if func in _RESIZING and not args[0].untyped_storage().resizable():
            args[0].data = args[0].clone()
        made = func(*args, **kwargs)
        if func not in _RESIZING:
            self.framework.guard(made, keeps_values=func not in _UNWRITTEN)
        return made


class Torch(Framework):
    """Tensors that lie in the arenas themselves."""

    def __init__(self) -> None:
        self.device = torch.device("cpu")
        self._mode = _GuardedAllocations(self)

    def flat(self, memory: memoryview, dtype: torch.dtype, first: int) -> tuple[torch.Tensor, int]:
        """A tensor over the memory, and the offset of the element `first` in its storage."""
        return torch.frombuffer(memory, dtype=dtype, offset=first * dtype.itemsize), 0

    def wrap(self, operand: Operand) -> Any:
        memory, label, shape, strides, start, lead, _ = operand
        if 0 in shape:
            return torch.empty_strided(shape, strides, dtype=DTYPES[label], device=self.device)
        flat, offset = self.flat(memory, DTYPES[label], start - lead)
        # Detached, it does not show torch.compile a base whose size changes with every case.
        return flat.as_strided(shape, strides, offset + lead).detach()

    def guard(self, made: torch.Tensor, keeps_values: bool) -> None:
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
        with self._mode:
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
        label = LABELS.get(tensor.dtype) or str(tensor.dtype)
        return tensor, label, tensor.shape, tensor.stride(), address, address

    def has_geometry(self, tensor: Any, operand: Operand) -> bool:
        shape, strides = operand[2:4]
        if tensor.shape != shape:
            return False
        # Some operators tidy the strides that are never used.
        return (
            tensor.stride() == strides
            or 0 in shape
            or _steps(shape, tensor.stride()) == _steps(shape, strides)
        )


_PLAIN = (torch.Tensor, torch.nn.Parameter)


def _steps(shape: tuple[int, ...], strides: tuple[int, ...]) -> list[int]:
    return [stride for extent, stride in zip(shape, strides, strict=True) if extent > 1]


def load(device: str) -> Framework:
    if device == "cpu":
        return Torch()
    from .for_torch_device import TorchDevice

    return TorchDevice(torch.device(device))
