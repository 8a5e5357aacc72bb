"""Finds, shrinks and explains bugs in tensor kernels: see docs/python.md."""

from ._check import check
from ._compilers import compiling
from ._core import Error
from ._declaration import test
from ._gradients import has_gradient
from ._refusals import decline, skip
from ._report import Record, Report
from .tracing import operator

__all__ = [
    "Error",
    "Record",
    "Report",
    "check",
    "compiling",
    "decline",
    "has_gradient",
    "operator",
    "skip",
    "test",
]
