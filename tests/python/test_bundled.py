"""The plugins torch, numpy and jax give their known findings, and no others."""

import importlib.util
import json
from pathlib import Path

import pytest

CORPUS = Path(__file__).parents[2] / "corpus"
CPU_INFO = Path("/proc/cpuinfo")

# Their known findings take long to shrink, and gelu's does not always shrink to its saved case.
LEFT_OUT = {"rank_6_gelu", "det"}

pytestmark = pytest.mark.skipif(
    "avx2" not in CPU_INFO.read_text().split(), reason="the known findings are those of AVX2"
)


@pytest.fixture
def report_of(python, monkeypatch):
    # With AVX-512, PyTorch takes other kernels, whose bugs start at other sizes.
    monkeypatch.setenv("ATEN_CPU_CAPABILITY", "avx2")
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")

    def run(command, plugin, *arguments):
        if importlib.util.find_spec(plugin) is None:
            pytest.skip(f"{plugin} is not installed")
        options = ["--json", f"{command}.json"]
        if command != "list":
            options += ["--expected", CORPUS / "expected.toml"]
        result = python("-m", "opfuzz", command, plugin, *arguments, *options)
        assert Path(f"{command}.json").exists(), result.stderr
        return json.loads(Path(f"{command}.json").read_text())

    return run


@pytest.mark.parametrize(
    ("plugin", "options", "least_pairs"),
    [
        ("torch", ["--cases", 16], 380),
        ("numpy", ["--cases", 16], 250),
        # JAX compiles for each new shape.
        ("jax", ["--cases", 1, "--dtype", "f32"], 45),
    ],
    ids=["torch", "numpy", "jax"],
)
def test_a_short_search_gives_only_the_expected_findings(report_of, plugin, options, least_pairs):
    kernels = {each["kernel"] for each in report_of("list", plugin)} - LEFT_OUT
    report = report_of("check", plugin, "--kernel", ",".join(sorted(kernels)), *options)
    assert [finding["report"] for finding in report["findings"]] == []
    # So few cases may prove too little about some kernels.
    assert [error for error in report["errors"] if "inconclusive" not in error] == []
    passed = {(each["op"], each["dtype"]) for each in report["targets"] if each["result"] == "ok"}
    assert len(passed) >= least_pairs


@pytest.mark.parametrize("plugin", ["torch", "numpy", "jax"])
def test_each_saved_case_still_fails_and_is_expected(report_of, plugin):
    report = report_of("replay", plugin, CORPUS / plugin)
    assert [finding["report"] for finding in report["findings"]] == []
    failed = {Path(finding["file"]).parts[-2:] for finding in report["expected"]}
    assert failed == {file.parts[-2:] for file in (CORPUS / plugin).glob("*/*.json")}
