"""A set of Python kernels, as the compiled module sees it."""

from collections.abc import Sequence
from typing import Any

from ._core import Error
from ._declaration import Declaration
from ._frameworks import Operand, Result
from ._kernel import Kernel
from ._manifest import kernel_table, toml_value
from ._runner import Runner, Stop


class Plugin:
    def __init__(self, name: str, origin: str, declarations: Sequence[Declaration]) -> None:
        self.name = name
        self.origin = origin
        self.declarations = declarations
        self.kernels: dict[str, Kernel] = {}
        for each in declarations:
            forward = Kernel(each)
            for kernel in [forward] if each.grad is None else [forward, forward.backward()]:
                if twin := self.kernels.get(kernel.name):
                    raise Error(
                        f"{each.place} has the name of {twin.declaration.place}: "
                        "give it another `name`"
                    )
                self.kernels[kernel.name] = kernel
        tables = [kernel_table(name, kernel.keys) for name, kernel in self.kernels.items()]
        self.manifest = f"abi = 1\nname = {toml_value(name, 'name')}\n" + "".join(tables)
        self._runners: dict[str, Runner] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Plugin, (self.name, self.origin, self.declarations)

    def run(
        self, kernel: str, tuples: list[Any], inputs: int, attributes: list[Any]
    ) -> list[Result] | Stop | None:
        runner = self._runners.get(kernel)
        if runner is None:
            runner = self._runners[kernel] = Runner(self.kernels[kernel])
        operands = [each and tuple.__new__(Operand, each) for each in tuples]
        return runner.run(operands, inputs, attributes)

    def remarks(self, kernel: str) -> list[str]:
        return self.kernels[kernel].remarks

    def script(self, kernel: str, failed: Any) -> tuple[bool, str]:
        """Whether there is a standalone script, and its text or else the reason."""
        from ._script import NoScript, write_script

        try:
            return True, write_script(self.kernels[kernel], failed)
        except NoScript as reason:
            return False, str(reason)
