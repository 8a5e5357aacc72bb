"""Installs opfuzz in a new environment outside the checkout, as a user would."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WHEELS = list(ROOT.glob("build/dist/*.whl"))
FOUR_LINES = """\
import kernels, opfuzz
@opfuzz.test("swiglu", dtypes=["f16"])
def test_swiglu(gate, up):
    return kernels.swiglu(gate, up)
"""

pytestmark = pytest.mark.skipif(not WHEELS, reason="needs ./dev python")


def run(*command, **keywords):
    return subprocess.run(command, capture_output=True, text=True, **keywords)


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_four_lines_find_a_bug_in_a_triton_kernel(tmp_path, source):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    # It borrows the frameworks, and its own opfuzz comes first.
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "env", check=True)
    python = tmp_path / "env/bin/python"
    wanted = f"git+file://{ROOT}" if source == "git" else WHEELS[0]
    options = ["--no-index", "--no-build-isolation", "--ignore-installed"]
    scratch = {"TMPDIR": str(tmp_path), "CCACHE_BASEDIR": str(tmp_path)}
    installed = run(python, "-m", "pip", "install", *options, wanted, env=os.environ | scratch)
    assert installed.returncode == 0, installed.stdout + installed.stderr

    maps = run(python, "-c", "import opfuzz, torch; print(open('/proc/self/maps').read())").stdout
    ours = set(re.findall(r"/\S*/(?:libopfuzz|libtoml|opfuzz/_core)\S*", maps))
    assert len(ours) == 3
    assert all(path.startswith(str(tmp_path)) for path in ours), ours
    assert "swiglu" in run("env/bin/opfuzz", "list").stdout

    kernels = (ROOT / "examples/triton/kernels.py").read_text()
    Path("kernels.py").write_text(
        kernels.replace("* u, mask=at < n", "* u, mask=at < n // 8 * 8 + 6")
    )
    Path("test_it.py").write_text(FOUR_LINES)
    tested = run(python, "-m", "pytest", "--opfuzz-cases=24")
    assert "FAIL test_swiglu f16: output left unwritten" in tested.stdout
    assert "gate: f16[7]" in tested.stdout


def test_the_wheel_has_types_and_needs_no_other_package():
    with zipfile.ZipFile(WHEELS[0]) as wheel:
        names = wheel.namelist()
        metadata = wheel.read(next(name for name in names if name.endswith("METADATA"))).decode()
    assert {"opfuzz/py.typed", "opfuzz/_core/__init__.pyi"} <= set(names)
    assert "Requires-Dist" not in metadata


def test_only_the_framework_in_use_is_imported(python):
    script = (
        "import opfuzz, sys; assert opfuzz.check(abs, 'abs', framework='numpy', cases=40);"
        "assert not {'torch', 'jax', 'pytest', 'ml_dtypes'} & set(sys.modules)"
    )
    assert python("-c", script).returncode == 0
