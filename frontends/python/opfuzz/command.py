"""The `opfuzz` command, which also takes a Python file as its plugin."""

import sys
import traceback
from pathlib import Path

from ._core import Error
from ._declaration import collecting
from ._plugin import Plugin
from ._sending import import_file
from ._session import Session


def _load(path: str) -> Plugin:
    file = Path(path)
    is_bundled = file.name == "kernels.py" and file.parent.parent.name == "plugins"
    name = file.parent.name if is_bundled else file.stem
    sys.path.insert(0, str(file.parent))
    with collecting() as declarations:
        try:
            # Under its own name it could hide a library, as a file named torch.py would.
            import_file(f"opfuzz_plugin_{name.replace('.', '_')}", path)
        except BaseException as error:
            summary = traceback.TracebackException.from_exception(error)
            first = next((i for i, f in enumerate(summary.stack) if f.filename == path), None)
            del summary.stack[:first]
            raise Error(f"{path} did not load:\n{''.join(summary.format()).rstrip()}") from None
    if not declarations:
        raise Error(f"{path} declares no kernel with @opfuzz.test")
    return Plugin(name, f"the keywords in {path}", declarations)


def main() -> int:
    return Session(_load).run(sys.argv[1:])[0]
