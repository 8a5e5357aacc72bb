"""One run of the command, as the compiled module sees its caller."""

import os
import sys
from collections.abc import Callable, Sequence

from . import _core
from ._plugin import Plugin
from ._server import Server, why_not_fork


class Session:
    # The program that loads plugins in C and C++.
    worker = os.path.join(os.path.dirname(__file__), "bin", "opfuzz")

    def __init__(
        self,
        load: Callable[[str], Plugin],
        replay: Callable[[str], str] | None = None,
        spawns: bool = False,
    ) -> None:
        """With `replay`, which says how to run a saved case again, the report is not printed."""
        self.takes_report = replay is not None
        self.replay = replay
        self.program = [sys.executable, "-m", "opfuzz"]
        self.has_forked = False
        self._load = load
        self._spawns = spawns
        self._plugins: list[Plugin] = []
        self._server: Server | None = None

    def open(self, path: str) -> Plugin:
        self._plugins.append(self._load(path))
        return self._plugins[-1]

    def start_server(self) -> int:
        """For the plugin that was opened last. Gives the server's socket."""
        self._stop_server()
        plugin = self._plugins[-1]
        reason = why_not_fork(plugin) or ('start is "spawn"' if self._spawns else None)
        self.has_forked = reason is None
        self._server = Server(plugin, reason)
        return self._server.socket.fileno()

    def run(self, arguments: Sequence[str]) -> tuple[int, str, bytes, int]:
        sys.stdout.flush()
        try:
            return _core.run(arguments, self)
        finally:
            self._stop_server()
            self._plugins.clear()

    def _stop_server(self) -> None:
        if self._server is not None:
            self._server.close()
        self._server = None
