"""Operands as each framework's tensors, and back. A framework is imported only when it is used."""

import importlib
from types import ModuleType

from .base import Fault, Framework, Operand, Result

__all__ = [
    "FRAMEWORKS",
    "Fault",
    "Framework",
    "Operand",
    "Result",
    "import_adapter",
    "load_framework",
]

FRAMEWORKS = ("torch", "numpy", "jax")


def import_adapter(name: str) -> ModuleType:
    return importlib.import_module(f".for_{name}", __name__)


def load_framework(name: str, device: str) -> Framework:
    framework: Framework = import_adapter(name).load(device)
    return framework
