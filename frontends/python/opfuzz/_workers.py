"""What a forked interpreter does to become a worker."""

import faulthandler
import io
import os
import signal
import sys
import traceback
import warnings
from typing import NoReturn

from ._compilers import watch_for_compiling


def leave_parent_behind() -> None:
    """Undoes what pytest, a notebook or a debugger has set up in the process that was forked."""
    for number, name in ((1, "stdout"), (2, "stderr")):
        raw = io.FileIO(number, "w", closefd=False)
        setattr(sys, name, io.TextIOWrapper(raw, errors="backslashreplace", write_through=True))
    faulthandler.disable()
    signal.set_wakeup_fd(-1)
    # Hostile values overflow by design, and a filter may turn warnings into errors.
    warnings.simplefilter("ignore")


def settle() -> None:
    """Once the kernels are loaded."""
    if "numpy" in sys.modules:
        sys.modules["numpy"].seterr(all="ignore")
    if "torch" in sys.modules:
        # The parent's pool of threads is gone, and the other workers need the other cores.
        sys.modules["torch"].set_num_threads(1)
    watch_for_compiling()


def die(error: BaseException) -> NoReturn:
    traceback.print_exception(error)
    os._exit(1)
