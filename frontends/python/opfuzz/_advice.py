"""A report's undeclared arithmetic, as the keywords that would declare it."""

import re
import tomllib
from collections.abc import Iterable
from typing import Any

from ._manifest import merged


def numerics_to_declare(blocks: Iterable[str]) -> str:
    """Each block is the TOML in a report's `declare`. Gives an empty text if all are empty."""
    kernels: dict[str, Any] = {}
    for block in blocks:
        for section in tomllib.loads(block).values():
            kernels = merged(kernels, section)
    lines = [
        f"{name}: numerics=" + re.sub(r"\binf\b", 'float("inf")', repr(table["numerics"])) + "\n"
        for name, table in kernels.items()
    ]
    title = "# If all of that arithmetic is intended, give these kernels these keywords.\n"
    return title + "".join(lines) if lines else ""
