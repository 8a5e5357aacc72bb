"""Sees the tensors that a kernel creates, so that each can be moved into guarded memory."""

import ctypes
import os
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

# It takes a new tensor, and whether that holds values already.
Guard = Callable[[torch.Tensor, bool], None]

_UNWRITTEN = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}
_FILLED = {"zeros", "zeros_like", "new_zeros", "ones", "ones_like", "new_ones"}
_FILLED |= {"full", "full_like", "new_full", "clone"}
_RESIZING = {"resize_", "resize_as_"}


def _named_in(*homes: object) -> dict[object, str]:
    names = _UNWRITTEN | _FILLED | _RESIZING
    return {getattr(home, name): name for home in homes for name in names if hasattr(home, name)}


_FUNCTIONS = _named_in(torch, torch.Tensor)
_OPERATORS = _named_in(torch.ops.aten)
_is_compiling = torch.compiler.is_compiling


def _create(name: str, guard: Guard, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if name in _RESIZING and not args[0].untyped_storage().resizable():
        args[0].data = args[0].clone()
    made = func(*args, **kwargs)
    if name not in _RESIZING and kwargs.get("out") is None:
        guard(made, name in _FILLED)
    return made


class InPython(TorchFunctionMode):
    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self.guard = guard

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # torch.compile traces this method too, and must find nothing in it.
        if _is_compiling() or func not in _FUNCTIONS:
            return func(*args, **(kwargs or {}))
        return _create(_FUNCTIONS[func], self.guard, func, args, kwargs or {})


class InExtensions(TorchDispatchMode):
    """Also sees what C++ asks for, but costs several times as much."""

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self.guard = guard

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Or else torch.compile would run the eager code."""
        return True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Or else each worker would spend a second on importing that."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunction():  # type: ignore[no-untyped-call]
            if name := _OPERATORS.get(func.overloadpacket):
                return _create(name, self.guard, func, args, kwargs)
            tensor = next((each for each in args if isinstance(each, torch.Tensor)), None)
            if func.namespace == "aten" or tensor is None:
                return func(*args, **kwargs)
        # A mode is off inside the operator that it has been handed, unless it is entered again.
        backend = torch._C._dispatch_key_for_device(tensor.device.type)
        keys = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, backend))
        with self:
            return func.redispatch(keys, *args, **kwargs)


def has_extensions() -> bool:
    """Whether a library that links PyTorch is loaded, other than its own and its compiler's."""
    # Before PyTorch 2.8, InExtensions would turn torch.compile off.
    if not hasattr(TorchDispatchMode, "ignore_compile_internals"):
        return False
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        paths = {line.split(maxsplit=5)[-1].rstrip("\n") for line in maps if " r-xp " in line}
    own = ("/torch/", "/libtorch", "/libc10", "/libshm", "/torchinductor")
    for path in paths:
        if ".so" in path and not any(each in path for each in own):
            try:
                # A look-up covers the libraries that it links. This is c10::GetCPUAllocator.
                ctypes.CDLL(path, os.RTLD_NOLOAD)["_ZN3c1015GetCPUAllocatorEv"]
            except (AttributeError, OSError):
                continue
            return True
    return False
