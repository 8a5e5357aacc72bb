"""Runs a reference on tensors that hold no data, and so records the formula of one call."""

import contextlib
import os
import threading
import traceback
from collections.abc import Iterator
from typing import Any

import torch

from opfuzz._core import Error, formulas
from opfuzz.tracing.dispatch import Dispatcher
from opfuzz.tracing.reference import Function, name_of
from opfuzz.tracing.symbols import Notes, Symbol, Untraceable, input_symbols, recording_to

_LIBRARIES = tuple(os.path.dirname(path) + os.sep for path in (torch.__file__, __file__))
# The supervisor has several threads, and a module's parameters are replaced for a trace.
_one_trace = threading.Lock()
os.register_at_fork(
    before=_one_trace.acquire, after_in_parent=_one_trace.release, after_in_child=_one_trace.release
)


def _place_of(error: BaseException) -> str:
    """The last line of the user's own code that an exception passed through."""
    frames = [
        f"{frame.f_code.co_filename}:{line}: "
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith(_LIBRARIES)
    ]
    return frames[-1] if frames else ""


@contextlib.contextmanager
def _without_fused_layers() -> Iterator[None]:
    """In inference, PyTorch's attention and transformer modules would make one opaque call."""
    was_enabled = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_enabled)


def trace(function: Function, recording: formulas.Recording, notes: Notes) -> list[Symbol]:
    """The function's results. Raises InvalidCase if it rejects the call, and otherwise Error."""
    dispatcher = Dispatcher()
    try:
        with _one_trace, recording_to(recording, notes), torch.inference_mode():
            inputs = [x and dispatcher.storage.new_tensor(x) for x in input_symbols()]
            with _without_fused_layers(), dispatcher:
                returned: Any = function(*inputs)
            results = returned if isinstance(returned, tuple | list) else [returned]
            if not all(isinstance(result, torch.Tensor) for result in results):
                raise Untraceable("it must return a tensor, or a tuple of tensors")
            return [dispatcher.storage.read_result(result) for result in results]
    except Untraceable as error:
        raise Error(f"{_place_of(error)}cannot trace '{name_of(function)}': {error}") from error
    except Exception as error:
        kind = "" if isinstance(error, Error) else f"{type(error).__name__}: "
        raise formulas.InvalidCase(f"{_place_of(error)}{kind}{error}") from error


def record(function: Function, recording: formulas.Recording) -> None:
    """What the library calls for the formula of each call."""
    for result in trace(function, recording, Notes()):
        recording.add_output(result.raw)
