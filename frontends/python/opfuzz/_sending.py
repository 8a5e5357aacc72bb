"""Kernels on their way to a new interpreter."""

import functools
import importlib
import importlib.util
import io
import pickle
import sys
from types import FunctionType, ModuleType
from typing import Any

from ._core import Error
from ._declaration import declaration_of
from ._plugin import Plugin


def import_file(name: str, path: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise Error(f"{path} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _find(module: str, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


def _reduce(value: object) -> Any:
    """How to make again what the picklers cannot, or NotImplemented."""
    is_triton = type(value).__module__.startswith("triton.runtime") and hasattr(value, "fn")
    function: Any = value
    layers = 0
    while is_triton and hasattr(function, "fn"):
        function, layers = function.fn, layers + 1
    if not isinstance(function, FunctionType):
        return NotImplemented
    module, path = function.__module__, function.__qualname__
    if module != "__main__" and module in sys.modules:
        named: Any = sys.modules[module]
        for name in path.split("."):
            named = getattr(named, name, None)
        if is_triton and named is value:
            return _find, (module, path)
        declaration = declaration_of(named)
        if declaration is not None and declaration.function is value:
            return _find, (module, f"{path}._opfuzz_declaration.function")
    if layers == 1:
        return sys.modules["triton"].jit, (function,)
    return NotImplemented


def pack(plugin: Plugin, reason: str) -> bytes:
    # Only lambdas, closures and the functions of a script or a notebook need cloudpickle.
    has_cloudpickle = importlib.util.find_spec("cloudpickle") is not None
    base = importlib.import_module("cloudpickle" if has_cloudpickle else "pickle").Pickler

    class Pickler(base):  # type: ignore[misc,valid-type]
        def reducer_override(self, value: object) -> Any:
            reduced = _reduce(value)
            if reduced is NotImplemented and has_cloudpickle:
                return super().reducer_override(value)
            if isinstance(value, FunctionType | type) and value.__module__ == "__main__":
                raise pickle.PicklingError(f"{value.__name__} is not in a module")
            return reduced

    stream = io.BytesIO()
    try:
        Pickler(stream).dump(plugin)
    except Exception as error:
        advice = "Define it at the top of a module" + (
            "" if has_cloudpickle else ", install cloudpickle"
        )
        raise Error(
            f"the kernel must be sent to a new interpreter, since {reason}, but: {error}. "
            f"{advice}, or pass in_process=True"
        ) from None
    # pytest and the command import files that are on no path.
    names = {getattr(each.function, "__module__", "") for each in plugin.declarations} - {
        "__main__"
    }
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in names}
    return pickle.dumps((files, stream.getvalue()))


def unpack(parcel: bytes) -> Plugin:
    files, pickled = pickle.loads(parcel)
    for name, path in files.items():
        if path is not None and name not in sys.modules:
            try:
                importlib.import_module(name)
            except ModuleNotFoundError:
                import_file(name, path)
    plugin: Plugin = pickle.loads(pickled)
    return plugin
