"""A PyTorch function with a signature."""

import functools
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex

from opfuzz._core import formulas
from opfuzz._manifest import merged

Function = Callable[..., Any]
Shape = tuple[int, ...]


def name_of(function: object) -> str:
    """A function's name, or a module's class's, as an identifier."""
    function = getattr(function, "_orig_mod", function)
    name = getattr(function, "__name__", type(function).__name__)
    return re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "reference"


class Reference:
    """An operator whose formula is traced from a function. Calling it calls the function."""

    def __init__(
        self,
        function: Function,
        signature: str,
        name: str | None = None,
        keys: Mapping[str, Any] | None = None,
        sample_shapes: Sequence[Shape] | None = None,
    ) -> None:
        formulas.operands_of(signature)  # A mistake shows on the decorator's line.
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self.signature = signature
        name = name or name_of(function)
        self.name = f"{name}_reference" if formulas.is_built_in(name) else name
        #: Input shapes that the function is known to take.
        self.sample_shapes = sample_shapes
        #: The inputs that are a module's buffers or frozen parameters, and so have no gradient.
        self.constants: Sequence[str] = ()
        self._given_keys = dict(keys or {})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<opfuzz operator {self.name}: {self.signature}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # A decorated function's name leads here, so pickle could not find the function by it.
        name = getattr(self, "__qualname__", "")
        is_global = getattr(sys.modules.get(self.__module__), name, None) is self
        return (
            name if is_global and self.__module__ != "__main__" else super().__reduce_ex__(protocol)
        )

    @functools.cached_property
    def keys(self) -> dict[str, Any]:
        """The manifest keys that the reference implies."""
        from opfuzz.tracing.rehearsal import implied_keys

        return merged(implied_keys(self, self._given_keys.get("dtypes")), self._given_keys)

    def register(self, dtypes: Sequence[str]) -> object:
        """Traces it for these type labels, and registers it for as long as the result lives."""
        from opfuzz.tracing.rehearsal import Registration

        return Registration(self, dtypes)
