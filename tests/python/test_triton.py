import shutil
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl

EXAMPLES = Path(__file__).parents[2] / "examples/triton"


def test_the_examples_pass_in_the_interpreter(pytester):
    shutil.copytree(EXAMPLES, pytester.path, dirs_exist_ok=True)
    result = pytester.runpytest_subprocess("--opfuzz-cases=40", "-rs", "-k", "f16")
    result.assert_outcomes(passed=3, skipped=1, deselected=3)
    result.stdout.fnmatch_lines(["*Triton's interpreter gets bf16 wrong*"])


@pytest.mark.parametrize(
    ("right", "wrong", "kernel", "cases", "words"),
    [
        (
            "u, mask=at < n)",
            "u)",
            "swiglu and f32",
            1,
            ["*FAIL test_swiglu f32: *", "*gate: f32[[][]]*"],
        ),
        ('-float("inf")', "0", "softmax and f32", 12, ["*wrong values*", "*x: f32[[]1, 3[]]*"]),
    ],
)
def test_a_planted_bug_is_found_and_shrunk(
    pytester, run_script, right, wrong, kernel, cases, words
):
    shutil.copytree(EXAMPLES, pytester.path, dirs_exist_ok=True)
    source = pytester.path / "kernels.py"
    good = source.read_text()
    source.write_text(good.replace(right, wrong))
    result = pytester.runpytest_subprocess(f"--opfuzz-cases={cases}", "-k", kernel)
    result.stdout.fnmatch_lines(words)
    script = {"script": next(pytester.path.glob("opfuzz-corpus/*/*.py")).read_text()}
    assert run_script(script).returncode != 0
    source.write_text(good)
    assert run_script(script).returncode == 0


def test_grids_that_are_too_slow_do_not_count_against_a_kernel(check):
    @triton.jit
    def negate(x, y):
        tl.store(y + tl.program_id(0), -tl.load(x + tl.program_id(0)))

    def kernel(x):
        y = torch.empty_like(x)
        negate[(x.numel(),)](x, y)
        return y

    report = check(kernel, "neg", dtypes=["i32"], cases=40)
    assert report
    assert "too slow" in report.targets[0].decline_reason


def test_no_gpu_and_no_interpreter_is_a_failed_set_up(pytester, monkeypatch):
    if torch.cuda.is_available():
        pytest.skip("this machine has one")
    shutil.copytree(EXAMPLES, pytester.path, dirs_exist_ok=True)
    monkeypatch.delenv("TRITON_INTERPRET")
    result = pytester.runpytest_subprocess("--noconftest", "-k", "swiglu and f32")
    result.stdout.fnmatch_lines(["*INCONCLUSIVE*", "*set TRITON_INTERPRET=1*"])


def test_what_the_interpreter_lacks_is_no_finding(check):
    @triton.jit
    def scale(x, y, gain):
        tl.store(y, tl.load(x) * gain.to(tl.float32))

    report = check(lambda x, out: scale[(1,)](x, out, -1.0), "neg", max_rank=0)
    assert report.findings == []
    assert "Triton's interpreter cannot run this kernel" in report.errors[0]
