"""The process that workers are forked from, so that each starts in milliseconds.

It is a copy of the user's interpreter, which has the kernels already, closures and all. CUDA and
JAX do not survive a fork, so where they have started it is a new interpreter. That one imports
only the frameworks, and each of its workers loads the kernels for itself.
"""

import gc
import importlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from typing import NoReturn

from . import _core, _workers
from ._frameworks import import_adapter
from ._plugin import Plugin
from ._sending import pack, unpack

_SLOW_IMPORTS = ("numpy", "torch", "torch._dynamo", "triton", "jax")


def why_not_fork(plugin: Plugin) -> str | None:
    if any(each.device.partition(":")[0] != "cpu" for each in plugin.declarations):
        return "a device's driver does not survive a fork"
    bridge = sys.modules.get("jax._src.xla_bridge")
    uses_jax = any(each.framework == "jax" for each in plugin.declarations)
    if uses_jax and bridge is not None and bridge.backends_are_initialized():
        return "JAX has started its threads, which do not survive a fork"
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized():
        return "CUDA has started, and does not survive a fork"
    return None


class Server:
    def __init__(self, plugin: Plugin, reason_to_spawn: str | None) -> None:
        frameworks = {each.framework for each in plugin.declarations}
        self._spawned: subprocess.Popen[bytes] | None = None
        self.socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            try:
                if reason_to_spawn is None:
                    self._id = self._fork(theirs, plugin, frameworks)
                else:
                    self._id = self._spawn(theirs, pack(plugin, reason_to_spawn), frameworks)
            except BaseException:
                self.socket.close()
                raise

    def _fork(self, theirs: socket.socket, plugin: Plugin, frameworks: set[str]) -> int:
        _import_adapters(frameworks)
        with warnings.catch_warnings():
            # Python and JAX warn of any fork beside other threads.
            warnings.simplefilter("ignore")
            child = os.fork()
        if child == 0:
            try:
                self.socket.close()
                _serve(theirs.fileno(), lambda: plugin)
            finally:
                os._exit(1)
        return child

    def _spawn(self, theirs: socket.socket, parcel: bytes, frameworks: set[str]) -> int:
        imports = [name for name in _SLOW_IMPORTS if name in sys.modules]
        start = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as s; s.serve_afresh"
        start += f"({theirs.fileno()}, {imports!r}, {sorted(frameworks)!r})"
        with tempfile.TemporaryFile() as file:
            file.write(parcel)
            file.seek(0)
            self._spawned = subprocess.Popen(
                [sys.executable, "-c", start],
                stdin=file,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        return self._spawned.pid

    def close(self) -> None:
        self.socket.close()
        os.kill(self._id, signal.SIGKILL)
        if self._spawned is not None:
            self._spawned.wait()
        else:
            os.waitpid(self._id, 0)


def _import_adapters(frameworks: set[str]) -> None:
    for name in frameworks:
        try:
            import_adapter(name)
        except ImportError as error:
            raise _core.Error(f"framework is '{name}', which cannot be imported: {error}") from None


def _serve(descriptor: int, load: Callable[[], Plugin]) -> NoReturn:
    def start_worker() -> Plugin:
        _workers.leave_parent_behind()
        try:
            plugin = load()
        except BaseException as error:
            raise _core.Error(
                f"the kernels did not load: {type(error).__name__}: {error}"
            ) from None
        _workers.settle()
        return plugin

    # Ctrl-C is for the supervisor.
    if os.getpgid(0) != os.getpid():
        os.setpgid(0, 0)
    # A collection would touch every object, and so make each worker copy all of the memory.
    gc.freeze()
    _core.serve(descriptor, start_worker)


def serve_afresh(descriptor: int, imports: list[str], frameworks: list[str]) -> NoReturn:
    parcel = sys.stdin.buffer.read()
    for name in imports:
        importlib.import_module(name)
    _import_adapters(set(frameworks))
    _serve(descriptor, lambda: unpack(parcel))
