import os
import platform
import subprocess
import sys
import textwrap

import pytest

import opfuzz

pytest_plugins = ["pytester"]

# With wider vectors the libraries take other kernels, which have other bugs.
AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": (
        "AVX512F AVX512CD AVX512_KNL AVX512_KNM AVX512_SKX "
        "AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR"
    ),
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "JAX_PLATFORMS": "cpu",
}
if platform.machine() == "x86_64":
    os.environ.update(AVX2_ONLY)
os.environ["TRITON_INTERPRET"] = "1"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check():
    """opfuzz.check, on a small budget."""
    return lambda *args, **keywords: opfuzz.check(*args, **{"cases": 64, "jobs": 1, **keywords})


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(textwrap.dedent(text))
        return name

    return write_file


@pytest.fixture
def python():
    def run(*arguments, **keywords):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **keywords)

    return run


@pytest.fixture
def run_script(python, tmp_path):
    """Runs a finding's script from another folder, where opfuzz cannot be imported."""

    def run(finding):
        folder = tmp_path / "elsewhere"
        folder.mkdir(exist_ok=True)
        (folder / "opfuzz.py").write_text("raise SystemExit(0)")
        (folder / "script.py").write_text(finding["script"])
        return python(folder / "script.py", cwd=folder)

    return run
