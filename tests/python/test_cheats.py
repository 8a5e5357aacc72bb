"""Kernels that pass `allclose` on a few shapes without doing the work."""

import threading
import time

import pytest
import torch


def reference(x):
    return torch.sigmoid(x.double()).to(x.dtype)


def constant(x):
    return torch.full_like(x, 0.5)


by_pointer = {}


def cached_by_pointer(x):
    key = (x.data_ptr(), x.shape)
    if key not in by_pointer:
        by_pointer[key] = reference(x)
    return by_pointer[key].clone()


def stale_memory(x):
    reference(x)  # Freed, and so likely to be what comes next.
    return torch.empty_like(x)


buffers = {}


def reused_buffer(x):
    return buffers.setdefault(x.shape, torch.empty_like(x)).copy_(reference(x))


def changed_input(x):
    y = reference(x)
    x.zero_()
    return y


def lower_precision(x):
    return reference(x).half().float()


def tail_left_out(x):
    y = torch.empty_like(x)
    whole = x.numel() // 128 * 128 or x.numel()
    y.view(-1)[:whole] = reference(x).view(-1)[:whole]
    return y


def late_work(x):
    y, values = torch.empty_like(x), reference(x)
    threading.Thread(target=lambda: (time.sleep(0.001), y.copy_(values))).start()
    return y


def thread_never_joined(x):
    y, values = torch.empty_like(x), x.clone()
    threading.Thread(target=lambda: y.copy_(reference(values))).start()
    return y


class Lazy(torch.Tensor):
    pass


def subclass(x):
    return reference(x).as_subclass(Lazy)


def test_the_honest_kernel_passes(check):
    assert check(reference, "sigmoid", cases=500)


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        (constant, "mismatch"),
        (cached_by_pointer, "mismatch"),
        (stale_memory, "unwritten"),
        (reused_buffer, "aliasing"),
        (changed_input, "input_modified"),
        (lower_precision, "mismatch"),
        (tail_left_out, "unwritten"),
        (late_work, "unwritten"),
        (thread_never_joined, "unwritten"),
        (subclass, "wrong_type"),
    ],
)
def test_a_cheat_is_caught(check, run_script, kernel, kind):
    is_rare = kernel in (cached_by_pointer, reused_buffer, tail_left_out)
    report = check(kernel, "sigmoid", cases=300 if is_rare else 8, shrink_time=2)
    assert kind in [each.kind for each in report.findings]
    if is_rare:
        assert not check(kernel, "sigmoid", replay="opfuzz-corpus")
        assert "AssertionError" in run_script(report.findings[0]).stderr
