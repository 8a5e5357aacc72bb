"""A script that is being written."""

import importlib

from .._dtypes import FRAMEWORK_NAMES
from .._kernel import Kernel
from . import parts
from .arrays import numpy_type
from .namespace import Namespace
from .records import Failed
from .values import Values


class Variable(str):
    """A name in the script, among arguments that are otherwise values."""


class Draft:
    def __init__(self, kernel: Kernel, failed: Failed) -> None:
        self.kernel = kernel
        self.failed = failed
        self.kind = failed["kind"]
        self.framework = kernel.declaration.framework
        self.names = Namespace(
            {"results", "earlier", "before", "poisoned", "each", "run", "inf", "nan"}
        )
        self.values = Values(self.names)
        # The statements that follow the definitions.
        self.lines: list[str] = []
        adapter = "torch" if self.framework == "torch" else "numpy"
        self._own_parts = importlib.import_module(f".parts_for_{adapter}", __package__)

    def part(self, name: str) -> str:
        """Copies a function of the `parts` modules into the script, and gives its name there."""
        return self.values.expression(getattr(self._own_parts, name, None) or getattr(parts, name))

    def dtype(self, label: str) -> str:
        if self.framework == "torch":
            return f"{self.names.module('torch')}.{FRAMEWORK_NAMES[label]}"
        return numpy_type(FRAMEWORK_NAMES[label], self.names)
