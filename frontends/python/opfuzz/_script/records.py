"""A finding's case, as scripts.cpp hands it over."""

from typing import Any, TypedDict


class Operand(TypedDict):
    name: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    alias: int
    bits: list[int]
    values: list[float]
    # A dense input at the start of a page, as a new tensor is.
    is_plain: bool
    filler: int
    # In elements, of a memory that is whole pages.
    start: int
    length: int


class Failed(TypedDict):
    kind: str
    headline: str
    # Each is the operands, how many of them are inputs, and the attributes. The last one fails.
    calls: list[tuple[list[Operand | None], int, list[Any]]]
    runs: int
    is_poison_nan: bool
    has_remarks: bool
    output: int
    position: int
    # The ranges of the wrong element, in Python.
    accepted: str | None
