from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

# These two are plain tuples, since each call makes several.
#
# Memory that holds the elements and the poison round them; the type; the shape; the strides; the
# index of the first element in that memory; how many elements before it a storage should begin;
# and the earlier input whose memory it shares, or -1.
Operand = tuple[memoryview, str, tuple[int, ...], tuple[int, ...], int, int, int]
# What keeps the memory alive; the type; the shape; the strides; the address of the first element
# on the host; and the address by which aliasing is judged, or 0 where it cannot matter.
Result = tuple[object, str, Sequence[int], Sequence[int], int, int]


class Fault(BaseException):
    """A failure that shows on the Python side. Its kind is one of docs/results.md."""

    def __init__(self, kind: str, message: str) -> None:
        self.kind = kind
        self.message = message


def not_a_tensor(value: object, wanted: str) -> Fault:
    what = "nothing, and has no parameter `out`" if value is None else type(value).__name__
    ending = "" if value is None else f", and not {wanted}"
    return Fault("wrong_type", f"returned {what}{ending}")


class Framework(ABC):
    """A call is `begin`, `wrap` for each operand, `call`, `result` for each one, and `finish`."""

    def begin(self, operands: Sequence[Operand | None]) -> None:
        return

    @abstractmethod
    def wrap(self, operand: Operand) -> Any: ...

    def call(self, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
        return function(*args, **kwargs)

    @abstractmethod
    def result(self, value: object) -> Result: ...

    def finish(self) -> None:
        """Brings back whatever was away from the host's memory."""
        return

    def recover(self) -> None:
        """In place of `finish`, after an exception."""
        return

    def has_geometry(self, tensor: Any, operand: Operand) -> bool:
        return bool(tensor.shape == operand[2])
