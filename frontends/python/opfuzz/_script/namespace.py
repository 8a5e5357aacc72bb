"""The imports and the definitions at the top of a script."""

import os
import sys
import sysconfig
from types import ModuleType

from .definitions import package_of

TESTING = ("opfuzz", "pytest", "_pytest")
_INSTALLED = tuple(sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib"))


class NoScript(Exception):
    """Says why there is none."""


def _folder_to_add(module: str) -> str | None:
    """None if the module is installed."""
    top = sys.modules.get(module.partition(".")[0])
    place = [*getattr(top, "__path__", ()), getattr(top, "__file__", None)][0]
    is_installed = not place or place.startswith(_INSTALLED) or "site-packages" in place
    return None if is_installed else os.path.dirname(place)


def can_import(name: str | None) -> bool:
    """Not a script, a notebook, or a module that needs opfuzz."""
    module = sys.modules.get(name or "")
    if name == "__main__" or getattr(module, "__spec__", None) is None:
        return name in ("os.path", "torch.ops")
    if package_of(module) in TESTING:
        return False
    values = vars(module).values() if _folder_to_add(str(name)) else ()
    kinds = (ModuleType, type(can_import))
    return not any(isinstance(v, kinds) and package_of(v) == "opfuzz" for v in values)


class Namespace:
    def __init__(self, reserved: set[str]) -> None:
        self.definitions: list[str] = []
        self.folders: set[str] = set()
        self._imports: set[str] = set()
        self._modules: dict[str, str] = {}
        self._taken = set(reserved)

    def new_name(self, wanted: str) -> str:
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def module(self, name: str, alias: str | None = None) -> str:
        """Imports it, and gives its name in the script."""
        if folder := _folder_to_add(name):
            self.folders.add(folder)
        top = name.partition(".")[0]
        bound, meaning = (alias, name) if alias else (top, top)
        while self._modules.get(bound, meaning) != meaning or (
            bound in self._taken and bound not in self._modules
        ):
            bound, meaning = f"{bound}_", name
        self._modules[bound] = meaning
        self._taken.add(bound)
        is_plain = bound == meaning == top
        self._imports.add(f"import {name}" if is_plain else f"import {name} as {bound}")
        return name if is_plain else bound

    def import_lines(self) -> list[str]:
        lines = []
        # Triton reads it when it is imported.
        if "triton" in sys.modules and (mode := os.environ.get("TRITON_INTERPRET")):
            lines += ["import os", f'os.environ["TRITON_INTERPRET"] = {mode!r}']
        if self.folders:
            lines += ["import sys", f"sys.path[:0] = {sorted(self.folders)!r}"]
        return lines + sorted(self._imports - set(lines))
