"""Compilers inside a kernel: their time is no hang, and two of them can fake a pass."""

import contextlib
import re
import sys
import threading
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

from . import _core
from ._refusals import TooSlow, skip

# While a function of one of these modules is on the stack, the kernel is being built or tuned.
_BUILDERS = (
    "cffi.recompiler",
    "cupy.cuda.compiler",
    "importlib._bootstrap",
    "jax._src.compiler",
    "jax._src.interpreters.mlir",
    "numba.core.compiler",
    "torch._dynamo.convert_frame",
    "torch._inductor.async_compile",
    "torch._inductor.compile_fx",
    "torch.utils.cpp_extension",
    "triton.compiler",
    "triton.runtime.build",
    "triton.testing",
)
_BUILD_COMMAND = re.compile(
    r"(\S*[/-])?(cc|c\+\+|gcc|g\+\+|clang|nvcc|hipcc|ninja|make|cmake)(\W|$)"
)
_RUNNER = f"{__package__}._runner"
# By the words of an exception.
_SET_UP_FAULTS = {
    "FailOnRecompileLimitHit": "torch.compile met its recompile_limit, and would run eager code",
    "InvalidCxxCompiler": "torch.compile finds no C++ compiler",
    "0 active drivers": "Triton finds no GPU: set TRITON_INTERPRET=1 before it is imported",
    "from Triton (cpu tensor?)": 'Triton was given a tensor on the CPU: declare device="cuda"',
    "InterpreterError: TypeError('only 0-dimensional arrays": (
        "this Triton's interpreter cannot run a loop under this NumPy: install numpy<2.4"
    ),
}
_LOOK_SECONDS = 0.05
# Triton's interpreter takes about a millisecond for each program of a grid.
_MOST_PROGRAMS = 128

_declared_depth = 0
_unseen = {"torch._dynamo", "triton.runtime.interpreter"}


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """In a kernel, round a compiler that opfuzz does not know: this time is no part of a hang."""
    global _declared_depth
    _declared_depth += 1
    _core.set_compiling(True)
    try:
        yield
    finally:
        _declared_depth -= 1
        _core.set_compiling(_declared_depth > 0)


def _is_building(frame: FrameType | None) -> bool:
    # Beyond the runner lie the frames of the process that was forked.
    while frame is not None and (module := str(frame.f_globals.get("__name__"))) != _RUNNER:
        if module.startswith(_BUILDERS):
            return True
        if module == "subprocess":
            command = getattr(frame.f_locals.get("self"), "args", "")
            if _BUILD_COMMAND.match(
                str(command[0] if isinstance(command, list | tuple) else command)
            ):
                return True
        frame = frame.f_back
    return False


def watch_for_compiling() -> None:
    """Starts a thread that looks at this one's stack now and then, which needs no hooks."""
    watched = threading.get_ident()

    def look() -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            is_building = _is_building(sys._current_frames().get(watched))
            _core.set_compiling(is_building or _declared_depth > 0)

    threading.Thread(target=look, name="opfuzz", daemon=True).start()


def restrain_compilers() -> None:
    """Before each call, since a kernel may import a compiler at any time."""
    for name in [name for name in _unseen if name in sys.modules]:
        _unseen.remove(name)
        (_restrain_dynamo if name == "torch._dynamo" else _restrain_interpreter)(sys.modules[name])


def _restrain_dynamo(dynamo: Any) -> None:
    """By default it runs the eager code after 8 compilations, and that is not the kernel."""
    dynamo.config.recompile_limit = dynamo.config.accumulated_recompile_limit = 100_000
    dynamo.config.suppress_errors = False
    dynamo.config.fail_on_recompile_limit_hit = True


def find_set_up_fault(error: BaseException) -> str | None:
    """Says why the exception is no fault of the kernel's, if it is not."""
    text = f"{type(error).__name__}: {error}"
    for words, why in _SET_UP_FAULTS.items():
        if words in text:
            return why
    # It lacks parts of the language, such as libdevice and the methods of a float argument.
    if re.match(r"InterpreterError: .*\b(Attribute|Type|NotImplemented)Error\b", text):
        return f"Triton's interpreter cannot run this kernel: {error}"
    return None


def _restrain_interpreter(interpreter: Any) -> None:
    launch = interpreter.GridExecutor.__call__
    builder = interpreter.interpreter_builder
    set_grid, set_program = builder.set_grid_dim, builder.set_grid_idx

    def checked_launch(self: Any, *args: Any, **kwargs: Any) -> Any:
        # It holds bf16 in integers, and adds and compares those.
        types = {str(getattr(each, "dtype", "")) for each in (*args, *kwargs.values())}
        if "torch.bfloat16" in types:
            skip("Triton's interpreter gets bf16 wrong, so this needs a GPU")
        return launch(self, *args, **kwargs)

    def checked_grid(x: int, y: int, z: int) -> None:
        if x * y * z > _MOST_PROGRAMS:
            raise TooSlow(f"Triton's interpreter is too slow for over {_MOST_PROGRAMS} programs")
        set_grid(x, y, z)

    def next_program(x: int, y: int, z: int) -> None:
        _core.show_progress()
        set_program(x, y, z)

    interpreter.GridExecutor.__call__ = checked_launch
    builder.set_grid_dim, builder.set_grid_idx = checked_grid, next_program
