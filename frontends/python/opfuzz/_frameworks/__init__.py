"""Operands as each framework's tensors, and back. A framework is imported only when it is used."""

import importlib

from .base import Fault, Framework, Operand, Result

__all__ = ["FRAMEWORKS", "Fault", "Framework", "Operand", "Result", "load_framework"]

FRAMEWORKS = ("torch", "numpy", "jax")


def load_framework(name: str, device: str) -> Framework:
    framework: Framework = importlib.import_module(f".for_{name}", __name__).load(device)
    return framework
