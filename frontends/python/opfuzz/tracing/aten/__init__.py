"""The formula of each ATen call, by family."""

from opfuzz.tracing.aten import (  # noqa: F401
    activations,
    arithmetic,
    factories,
    indexing,
    logic,
    losses,
    movement,
    norms,
    products,
    reductions,
    windows,
)
from opfuzz.tracing.aten.rules import RULES

__all__ = ["RULES"]
