"""Runs each `@opfuzz.test` under pytest, as an item for each type."""

import os
import shlex
import sys
from dataclasses import replace
from typing import Any

import pytest

from ._advice import numerics_to_declare
from ._check import run
from ._core import Error
from ._declaration import declaration_of

_DTYPE = "opfuzz_dtype"
_TO_DECLARE = "opfuzz_declare"
# Each is `--opfuzz-NAME` on the command line, and `opfuzz_NAME` in the configuration file.
_OPTIONS = {
    "time": "how long to search each item, such as 10s",
    "cases": "how many cases each item runs",
    "seed": "the same seed gives the same cases (default 0)",
    "timeout": "the longest that one kernel call may take (default 10s)",
    "corpus": "where cases are kept (default opfuzz-corpus, in the root folder)",
    "expected": "a file of known findings, which make an item xfail",
    "replay": "run only this saved case, or this folder of them",
}
_PATHS = ("corpus", "expected", "replay")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opfuzz")
    for name, help_text in _OPTIONS.items():
        metavar = "PATH" if name in _PATHS else name.upper()
        group.addoption(f"--opfuzz-{name}", metavar=metavar, help=help_text)
        parser.addini(f"opfuzz_{name}", help_text)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "opfuzz: a kernel that @opfuzz.test declares")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    declaration = declaration_of(metafunc.function)
    if declaration is None:
        return
    items = [
        pytest.param(label, id=label, marks=[*getattr(dtype, "marks", ()), pytest.mark.opfuzz])
        for dtype, label in zip(declaration.dtypes, declaration.labels, strict=True)
    ]
    metafunc.fixturenames.append(_DTYPE)
    left_to_examples = pytest.param(None, id="examples", marks=pytest.mark.opfuzz)
    metafunc.parametrize(_DTYPE, items or [left_to_examples])


def _options(config: pytest.Config, of_test: dict[str, Any]) -> dict[str, Any]:
    """The command line overrides the test's own keywords, and those the configuration file."""
    root = config.inipath.parent if config.inipath else config.rootpath
    options: dict[str, Any] = {"jobs": 1, "corpus": config.rootpath / "opfuzz-corpus"}
    from_file = {name: config.getini(f"opfuzz_{name}") or None for name in _OPTIONS}
    typed = {name: config.getoption(f"opfuzz_{name}") for name in _OPTIONS}
    for layer, folder in (
        (from_file, root),
        (of_test, root),
        (typed, config.invocation_params.dir),
    ):
        given = {name: value for name, value in layer.items() if value is not None}
        if "time" in given or "cases" in given:
            options |= {"time": None, "cases": None}
        options |= {
            name: os.path.join(folder, value) if name in _PATHS else value
            for name, value in given.items()
        }
    return options


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    item = pyfuncitem
    declaration = declaration_of(item.function)
    if declaration is None:
        return None
    label = item.callspec.params[_DTYPE]
    fixtures = [name for name in item.function.__signature__.parameters if name != "self"]
    given = {name: item.funcargs[name] for name in fixtures}
    if "self" in item.function.__signature__.parameters:
        declaration = replace(declaration, function=declaration.function.__get__(item.instance))
    declaration = replace(declaration, dtypes=[label] if label else [], given=given)
    options = _options(item.config, dict(declaration.options))

    def replay(path: str) -> str:
        test = f"{item.path}::{item.nodeid.partition('::')[2]}"
        timeout = [
            f"--opfuzz-timeout={each}" for each in [item.config.getoption("opfuzz_timeout")] if each
        ]
        return shlex.join(
            [sys.executable, "-m", "pytest", test, f"--opfuzz-replay={path}", *timeout]
        )

    try:
        report = run(declaration, options, replay)
    except Error as error:
        raise pytest.fail.Exception(f"opfuzz: {error}", pytrace=False) from None
    if report.declare:
        # These reach the summary from an xdist worker too.
        item.user_properties.append((_TO_DECLARE, report.declare))
    if not report.ok:
        pytest.fail(report.text, pytrace=False)
    print(report, end="")
    if all(target.result == "skipped" for target in report.targets):
        pytest.skip(report.targets[0].reason)
    if report.expected:
        pytest.xfail("; ".join(dict.fromkeys(finding.reason for finding in report.expected)))
    return True


def pytest_terminal_summary(terminalreporter: Any) -> None:
    failed = terminalreporter.stats.get("failed", [])
    properties = [pair for each in failed for pair in getattr(each, "user_properties", ())]
    if text := numerics_to_declare(value for name, value in properties if name == _TO_DECLARE):
        terminalreporter.section("undeclared arithmetic")
        terminalreporter.write(text)
