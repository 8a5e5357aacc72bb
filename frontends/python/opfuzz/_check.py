"""Running one kernel from Python."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ._core import Error
from ._declaration import Declaration, Function, declaration_of, declare
from ._plugin import Plugin
from ._report import Report
from ._session import Session

_DURATIONS = ("time", "timeout", "shrink_time")
_SEARCH_OPTIONS = ("seed", "cases", "time", "elements", "shard", "accuracy_baseline")
_SEPARATORS = {"elements": ":", "shard": "/"}
# The command handles signals, so there is one at a time.
_one_run = threading.Lock()


def check(kernel: Function, operator: Any, **keywords: Any) -> Report:
    """Searches a kernel for bugs, prints the report unless `quiet`, and returns it.

    The operator is a built-in one's name, or a reference in PyTorch. The keywords are those of
    `opfuzz.test`: see docs/python.md. Raises `opfuzz.Error` if the run cannot be made.
    """
    declared = declaration_of(kernel)
    declaration = declare(declared.function if declared else kernel, operator, **keywords)
    report = run(
        declaration, declaration.options, lambda path: f"opfuzz.check(..., replay={path!r})"
    )
    if not declaration.options.get("quiet"):
        print(report, end="", flush=True)
    return report


def run(
    declaration: Declaration, options: Mapping[str, Any], replay: Callable[[str], str]
) -> Report:
    start = options.get("start", "auto")
    if start not in ("auto", "spawn"):
        raise Error(f'start is {start!r}, and not "auto" or "spawn"')
    code = getattr(declaration.function, "__code__", None)
    name = os.path.splitext(os.path.basename(code.co_filename))[0] if code else declaration.name
    plugin = Plugin(name, f"the keywords of {declaration.place}", _with_counterpart(declaration))
    for kernel in plugin.kernels.values():
        kernel.parameters.validate(kernel.declaration.place)
    # Each worker would take a share of the device's memory.
    arguments = _arguments({"jobs": 1 if declaration.device != "cpu" else None, **options})

    def attempt(spawns: bool) -> tuple[Report, Session]:
        session = Session(lambda _: plugin, replay, spawns)
        with _one_run:
            status, json, text, stop_signal = session.run(arguments)
        report = Report(json, text.decode(errors="replace"), status)
        if stop_signal:
            print(report, end="", flush=True)
            signal.raise_signal(stop_signal)
        return report, session

    report, session = attempt(start == "spawn")
    has_hung = any(finding.kind == "hang" for finding in report.findings)
    if has_hung and session.has_forked and threading.active_count() > 1:
        # The kernel may have waited for one of those threads, which a fork leaves behind.
        try:
            return attempt(True)[0]
        except Error as error:
            report.text += f"note: workers lack this process's other threads, and {error}\n"
    return report


def _with_counterpart(declaration: Declaration) -> list[Declaration]:
    """`versus` names a test in the same module."""
    module = sys.modules.get(getattr(declaration.function, "__module__", ""))
    other = declaration_of(getattr(module, str(declaration.keys.get("versus")), None))
    if other is None:
        return [declaration]
    keys = {key: value for key, value in other.keys.items() if key != "versus"}
    return [declaration, replace(other, dtypes=declaration.dtypes, keys=keys, grad=None)]


def _arguments(options: Mapping[str, Any]) -> list[str]:
    cases = options.get("replay")
    left_out = ("replay", "start", "quiet", *(_SEARCH_OPTIONS if cases else ()))
    words = ["replay" if cases else "check"]
    for key, value in options.items():
        if key in left_out or value is None or value is False:
            continue
        if key in _DURATIONS and not isinstance(value, str):
            value = f"{value:f}s"
        elif key in _SEPARATORS and isinstance(value, tuple | list):
            value = _SEPARATORS[key].join(map(str, value))
        words.append(f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}"))
    paths = cases if isinstance(cases, list | tuple) else [cases] if cases else []
    return [*words, "python", *map(os.path.abspath, paths)]
