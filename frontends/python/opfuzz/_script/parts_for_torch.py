"""Parts of scripts for PyTorch."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .parts import Numbers, guarded_memory, lay_out, offsets


def tensor(
    dtype: Any,
    shape: Numbers,
    strides: Numbers,
    start: int,
    length: int,
    filler: int,
    bits: Numbers = (),
    device: str = "cpu",
) -> Any:
    words = lay_out(dtype.itemsize, offsets(shape, strides, start), length, filler, bits)
    return torch.frombuffer(words, dtype=dtype).to(device).as_strided(shape, strides, start)


def contents(x: Any) -> list[bytes]:
    """Each element of the memory that x lies in."""
    data, size = bytes(x.untyped_storage().cpu().tolist()), x.element_size()
    return [data[i : i + size] for i in range(0, len(data), size)]


def address(x: Any) -> int:
    return int(x.untyped_storage().data_ptr())


class Poisoned(TorchFunctionMode):
    """Gives new tensors memory whose contents are known, and checks the margins round them."""

    def __init__(self, byte: int) -> None:
        self.byte = byte
        self.margins: list[torch.Tensor] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        made = func(*args, **(kwargs or {}))
        name = "" if torch.compiler.is_compiling() else getattr(func, "__name__", "")
        kind = name.removeprefix("new_").partition("_")[0]
        if kind in ("empty", "zeros", "ones", "full", "clone") and made.numel() > 0:
            size = made.untyped_storage().nbytes()
            memory = torch.frombuffer(guarded_memory(size // 4096 * 4096 + 8192), dtype=torch.uint8)
            memory = memory.fill_(self.byte).to(made.device)
            start = (len(memory) - size) // 64 * 64
            self.margins += [memory[:start], memory[start + size :]]
            moved = memory[start:].view(made.dtype).as_strided(made.shape, made.stride())
            made.data = moved if kind == "empty" else moved.copy_(made)
        return made

    def check(self) -> None:
        is_intact = all(bool((each == self.byte).all()) for each in self.margins)
        assert is_intact, "it wrote beside a tensor that it allocated"
