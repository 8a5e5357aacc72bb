"""How a kernel says that it does not take a call, or cannot run here."""

import re
from collections.abc import Sequence
from typing import NoReturn

from ._core import Error

# An exception's class, alone or with a pattern that its message must hold.
Refusal = type[BaseException] | tuple[type[BaseException], str]


# These are no Exceptions, so that a kernel's or a framework's own handlers let them through.
class Declined(BaseException):
    pass


class Skipped(BaseException):
    pass


class TooSlow(BaseException):
    """A simulator would take too long over this call."""


def decline(reason: str) -> NoReturn:
    """In a kernel: it does not take this call, which is then neither a pass nor a finding."""
    raise Declined(reason)


def skip(reason: str) -> NoReturn:
    """In a kernel: this machine cannot run it, whatever the call."""
    raise Skipped(reason)


class Refusals:
    """The exceptions that a kernel declares as its way to decline a call."""

    def __init__(self, declared: Refusal | Sequence[Refusal]) -> None:
        is_one = isinstance(declared, type) or (
            isinstance(declared, tuple) and len(declared) == 2 and isinstance(declared[1], str)
        )
        entries: object = [declared] if is_one else declared
        if not isinstance(entries, list | tuple):
            raise Error(f"refusals: expected a list of exception classes, and not {declared!r}")
        self._patterns = [_read(entry) for entry in entries]

    def cover(self, error: BaseException) -> bool:
        return any(
            isinstance(error, kind) and pattern.search(str(error))
            for kind, pattern in self._patterns
        )


def _read(entry: object) -> tuple[type[BaseException], re.Pattern[str]]:
    kind, text = entry if isinstance(entry, tuple) and len(entry) == 2 else (entry, "")
    if not (isinstance(kind, type) and issubclass(kind, BaseException) and isinstance(text, str)):
        raise Error(f"refusals: {entry!r} is not an exception class, or one with a pattern")
    try:
        return kind, re.compile(text)
    except re.error as error:
        raise Error(f"refusals: the pattern {text!r} is not valid: {error}") from None
