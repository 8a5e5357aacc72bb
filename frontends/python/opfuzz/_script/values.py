"""Source that makes a value again, with all that it refers to.

What another module defines is imported. What is defined beside a test, in a script or in a
notebook is copied, since importing those would need opfuzz.
"""

import collections
import functools
import math
import sys
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .._compilers import compiling
from .._declaration import declaration_of
from .._refusals import decline, skip
from .arrays import array_expression
from .copying import Copier
from .namespace import Namespace, NoScript, can_import

_STAND_INS: dict[Any, str] = {
    decline: "sys.exit",
    skip: "sys.exit",
    compiling: "contextlib.nullcontext",
}
_MOST_VALUES = 20_000


class Values:
    def __init__(self, names: Namespace) -> None:
        self._names = names
        self._copier = Copier(names, self.expression, self._named)
        # By id. Each value is held, so that its id stays its own.
        self._known: dict[int, tuple[str, object]] = {}
        self._count = 0

    def expression(self, value: Any, may_guess: bool = True) -> str:
        """Raises NoScript. A guess loses the options of a wrapper such as torch.compile."""
        self._count += 1
        if self._count > _MOST_VALUES:
            raise NoScript("the kernel refers to too much data")
        if id(value) in self._known:
            return self._known[id(value)][0]
        if isinstance(value, FunctionType) and (declaration := declaration_of(value)):
            return self.expression(declaration.function)
        text = (
            self._literal(value)
            or array_expression(value, self._names)
            or self._imported(value)
            or self._copier.copy(value)
            or self._applied(value)
            or (may_guess and self._compiled(value))
            or self._instance(value)
        )
        if not text:
            raise NoScript(f"the kernel refers to a {type(value).__name__}, which has no source")
        return text

    def substitute(self, value: object, other: object) -> None:
        self._known[id(value)] = (self.expression(other), value)

    def _named(self, value: object, wanted: str) -> str:
        self._known[id(value)] = (self._names.new_name(wanted), value)
        return self._known[id(value)][0]

    def _literal(self, value: Any) -> str | None:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if value is None or value is ... or kind in (bool, int, float, str, bytes, range, slice):
            return repr(value)
        if kind in (dict, collections.OrderedDict):
            pairs = [f"{self.expression(k)}: {self.expression(v)}" for k, v in value.items()]
            text = "{" + ", ".join(pairs) + "}"
            return text if kind is dict else f"{self.expression(kind)}({text})"
        if kind not in (list, tuple, set, frozenset):
            return None
        items = ", ".join(map(self.expression, value))
        if kind is tuple:
            return f"({items}{',' if len(value) == 1 else ''})"
        return f"[{items}]" if kind is list else f"{kind.__name__}([{items}])"

    def _imported(self, value: Any) -> str | None:
        module = self._names.module
        if value is sys.modules["opfuzz"]:
            pairs = [f"{each.__name__}={self.expression(each)}" for each in _STAND_INS]
            return f"{module('types')}.SimpleNamespace({', '.join(pairs)})"
        if isinstance(value, ModuleType):
            return module(value.__name__) if can_import(value.__name__) else None
        if isinstance(value, FunctionType) and value in _STAND_INS:
            home, _, stand_in = _STAND_INS[value].partition(".")
            return f"{module(home)}.{stand_in}"
        if type(value).__module__ == "torch._ops":
            return f"{module('torch')}.ops.{value}"
        name = str(getattr(value, "__name__", ""))
        owners = (value, type(value), getattr(value, "fn", None))
        homes = [str(getattr(each, "__module__", "")) for each in owners]
        # A public name, such as torch.relu, comes before the place of its definition.
        public = [home.partition(".")[0] for home in homes]
        for home in (*public, "torch.nn", "torch.nn.functional", "jax.numpy", "jax.nn", *homes):
            if name and getattr(sys.modules.get(home), name, None) is value and can_import(home):
                return name if home == "builtins" else f"{module(home)}.{name}"
        return None

    def _applied(self, value: Any) -> str | None:
        if isinstance(value, MethodType):
            return f"{self.expression(value.__self__)}.{value.__name__}"
        if not isinstance(value, functools.partial):
            return None
        arguments = [self.expression(each) for each in (value.func, *value.args)]
        arguments += [f"{key}={self.expression(each)}" for key, each in value.keywords.items()]
        return f"{self._names.module('functools')}.partial({', '.join(arguments)})"

    def _compiled(self, value: Any) -> str | None:
        for attribute in ("_orig_mod", "_torchdynamo_orig_callable"):
            if hasattr(value, attribute):
                inner = self.expression(getattr(value, attribute))
                return f"{self._names.module('torch')}.compile({inner})"
        if type(value).__name__ == "PjitFunction":
            return f"{self._names.module('jax')}.jit({self.expression(value.__wrapped__)})"
        return None

    def _instance(self, value: Any) -> str | None:
        """An object that is no more than its attributes: a Module, or one of a copied class."""
        kind, torch = type(value), sys.modules.get("torch")
        is_module = torch is not None and isinstance(value, torch.nn.Module)
        if hasattr(value, "_orig_mod") or not hasattr(value, "__dict__"):
            return None
        if not is_module and can_import(kind.__module__):
            return None
        made = f"object.__new__({self.expression(kind)})"
        name = self._named(value, kind.__name__.lower().lstrip("_"))
        state = dict(vars(value))
        lines = [f"{name} = {made}"]
        if torch is not None and is_module:
            # That spares the script a dozen empty tables of hooks.
            lines.append(f"{self._names.module('torch')}.nn.Module.__init__({name})")
            blank = vars(torch.nn.Module())
            state = {k: v for k, v in state.items() if k not in blank or k == "training" or v}
        self._names.definitions.append("\n".join(lines))
        self._names.definitions.append(f"vars({name}).update({self.expression(state)})")
        return name
