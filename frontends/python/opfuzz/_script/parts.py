"""Functions that scripts are made of. See writer.py."""

import ctypes
import itertools
import math
import mmap
from collections.abc import Sequence
from typing import Any

Numbers = Sequence[int]


def new_memory(size: int) -> memoryview:
    return memoryview(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE))


def guarded_memory(size: int) -> memoryview:
    """Whole pages, between two regions that it is a crash to touch."""
    guard = 1 << 26
    whole = mmap.mmap(-1, size + 2 * guard, flags=mmap.MAP_PRIVATE)
    address = ctypes.addressof(ctypes.c_char.from_buffer(whole))
    for offset in (0, guard + size):
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(address + offset), guard, 0)
    return memoryview(whole)[guard:-guard]


_memories: dict[int, memoryview] = {}


def reused_memory(size: int) -> memoryview:
    """Each operand has a size of its own, and so the same address in every call."""
    return _memories.setdefault(size, memoryview(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)))


def offsets(shape: Numbers, strides: Numbers, start: int) -> list[int]:
    indices = itertools.product(*map(range, shape))
    return [start + sum(map(int.__mul__, index, strides)) for index in indices]


def lay_out(size: int, places: Numbers, length: int, filler: int, bits: Numbers) -> Any:
    """Memory with these bits at these places, and `filler` round them."""
    code: Any = {1: "B", 2: "H", 4: "I", 8: "Q"}[size]
    words = new_memory(size * length).cast(code)
    for i in range(length) if length < 1 << 26 else places:
        words[i] = filler
    for place, value in zip(places, bits, strict=False):
        words[place] = value
    return words


def check_memory(before: Sequence[bytes], after: Sequence[bytes], may_write: Numbers) -> None:
    changed = {i for i in range(len(before)) if before[i] != after[i]} - set(may_write)
    assert not changed, f"it wrote to the elements {sorted(changed)} of an operand's memory"


def check_element(y: float, accepted: Sequence[tuple[float, float]]) -> None:
    def order(value: float) -> tuple[float, float]:
        return value, math.copysign(1, value)  # -0.0 is below 0.0.

    is_right = any(y != y if a != a else order(a) <= order(y) <= order(b) for a, b in accepted)
    assert is_right, f"it gives {y}, and a correct result lies in {accepted}"
