"""Each kind of finding gives a script that fails without opfuzz, and passes once it is fixed."""

import ctypes
import functools

import numpy as np
import pytest
import torch

import opfuzz

# The scripts hold this as a constant, which a test can then edit.
IS_BROKEN = True
# Its alignment keeps an operand away from the guard page, so that a stray write is no crash.
THREE = {"dims": {"last": [3]}, "max_rank": 1, "alignment": 64, "cases": 2}


def address_of(x):
    return x.data_ptr() if isinstance(x, torch.Tensor) else x.ctypes.data


def wrong_on_strides(x):
    return np.abs(x) + np.float32(IS_BROKEN and x.ndim == 1 and x.strides[0] < 0 and len(x) > 1)


def unwritten(x):
    y = torch.empty_like(x)
    return y if IS_BROKEN else y.copy_(x.abs())


def changes_input(x):
    y = np.abs(x)
    if IS_BROKEN:
        x[...] = 3
    return y


def writes_past_out(x, out):
    np.abs(x, out=out)
    if IS_BROKEN and x.size == 3:
        ctypes.memset(address_of(out) + 12, 0, 4)


def writes_past_allocation(x):
    y = torch.empty_like(x).copy_(x.abs())
    if IS_BROKEN and x.numel() == 3:
        ctypes.memset(address_of(y) + 12, 0, 4)
    return y


def reads_past_input(x):
    ctypes.string_at(address_of(x), x.nbytes + IS_BROKEN)
    return np.abs(x)


def raises(x):
    if x.size > 5:
        opfuzz.decline("too large")
    assert not IS_BROKEN
    return np.abs(x)


def wrong_shape(x):
    return np.abs(x)[None] if IS_BROKEN else np.abs(x)


def wrong_type(x):
    return np.abs(x).astype(np.float64 if IS_BROKEN else x.dtype)


def aliases(x):
    return x if IS_BROKEN and (x >= 0).all() and not np.signbit(x).any() else np.abs(x)


class Scaled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor(1.5))
        self.inner = torch.nn.Identity()

    def forward(self, x):
        return self.inner(x.abs()) * (self.gain if IS_BROKEN else 1)


def closure():
    calls = 0

    @functools.cache
    def gain(n):
        return np.float32(n)

    def kernel(x, extra=np.ones(2)):  # noqa: B008
        nonlocal calls
        calls += 1
        return np.abs(x) * gain(extra.sum() if IS_BROKEN else 1)

    return kernel


@pytest.mark.parametrize(
    ("kernel", "framework", "kind", "keywords"),
    [
        (wrong_on_strides, "numpy", "mismatch", {"layouts": "any", "max_rank": 1}),
        (unwritten, "torch", "unwritten", {"cases": 2}),
        (changes_input, "numpy", "input_modified", {}),
        (writes_past_out, "numpy", "out_of_bounds", THREE),
        (writes_past_allocation, "torch", "out_of_bounds", THREE),
        (reads_past_input, "numpy", "crash", {"cases": 6}),
        (raises, "numpy", "error", {"elements": (0, 5)}),
        (wrong_shape, "numpy", "wrong_shape", {}),
        (wrong_type, "numpy", "wrong_type", {}),
        (aliases, "numpy", "aliasing", {"cases": 64}),
        (Scaled(), "torch", "mismatch", {"cases": 2}),
        (closure(), "numpy", "mismatch", {}),
    ],
)
def test_a_script_fails_until_the_kernel_is_fixed(
    check, run_script, kernel, framework, kind, keywords
):
    report = check(kernel, "abs", framework=framework, **{"cases": 16, **keywords})
    finding = next(each for each in report.findings if each.kind == kind)
    failed = run_script(finding)
    assert failed.returncode == -11 if kind == "crash" else "AssertionError" in failed.stderr
    fixed = run_script({"script": finding.script.replace("IS_BROKEN = True", "IS_BROKEN = False")})
    assert fixed.returncode == 0, fixed.stderr


def test_a_script_is_printed_and_saved(check, tmp_path):
    first, second = (lambda x: np.abs(x) * 2), (lambda x: np.abs(x) * 3)
    report = check(second, "abs", framework="numpy", dtypes=["bf16"], cases=2)
    script = report.findings[0].script
    assert f"```python\n{script}```" in str(report)
    assert [path.read_text() for path in tmp_path.rglob("*.py")] == [script]
    assert "np.abs(x) * 3" in script
    assert first is not second


def test_another_module_is_imported(check, run_script, write, monkeypatch, tmp_path):
    write("their_kernels.py", "def absolute(x): return abs(x) * 2")
    monkeypatch.syspath_prepend(tmp_path)
    from their_kernels import absolute

    finding = check(lambda x: absolute(x), "abs", framework="numpy", cases=2).findings[0]
    assert "AssertionError" in run_script(finding).stderr
    write("their_kernels.py", "absolute = abs")
    assert run_script(finding).returncode == 0


def test_a_finding_says_why_it_has_no_script(check):
    report = check(lambda a: a.copy(), "inverse", framework="numpy", cases=4)
    assert report.findings[0].script == ""
    assert "There is no standalone script: its operator is judged by properties" in str(report)
