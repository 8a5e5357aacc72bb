from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Operand(NamedTuple):
    # It holds the elements, and the poison round them.
    memory: memoryview
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    # The index of the first element in that memory.
    start: int
    # How many elements before that one a storage should begin.
    lead: int
    # The earlier input whose memory it shares, or -1.
    alias: int
    # Its number among the inputs and then the outputs.
    slot: int


class Result(NamedTuple):
    # It keeps the memory alive.
    owner: object
    dtype: str
    shape: Sequence[int]
    strides: Sequence[int]
    # Of the first element, on the host.
    address: int
    # The address by which aliasing is judged, or 0 where it cannot matter.
    home: int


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
        return bool(tensor.shape == operand.shape)
