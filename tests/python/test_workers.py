"""Crashes, hangs, compilers, and interpreters that cannot be forked."""

import ctypes
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import opfuzz


def children():
    with open(f"/proc/self/task/{os.getpid()}/children") as file:
        return set(file.read().split())


def crashes(x):
    if x.numel() % 16 == 7:
        print("last words")
        ctypes.string_at(0)
    return x.abs()


@pytest.mark.parametrize("start", ["auto", "spawn"])
def test_a_crash_shrinks_and_leaves_no_process(check, start):
    before = children()
    (finding,) = check(crashes, "abs", cases=32, start=start).findings
    assert (finding.kind, finding.input_shapes) == ("crash", [[7]])
    assert "last words" in finding.report
    assert children() == before


def test_a_hang_shrinks(check):
    def hangs(x):
        while x.size > 2:
            pass
        return np.abs(x)

    (finding,) = check(hangs, "abs", framework="numpy", timeout=0.5).findings
    assert (finding.kind, finding.input_elements) == ("hang", 3)


def test_a_hang_is_found_by_a_module_that_is_being_imported(python, write):
    write(
        "hanging.py",
        """
        import opfuzz, time
        report = opfuzz.check(lambda x: time.sleep(99), "abs", framework="numpy", timeout=0.3)
        assert [each.kind for each in report.findings] == ["hang"]
        """,
    )
    assert python("-c", "import hanging").returncode == 0


def test_compiling_is_no_hang(check, write, monkeypatch, tmp_path):
    write("slow_to_import.py", "import time; time.sleep(1.5)")
    monkeypatch.syspath_prepend(tmp_path)
    compiler = tmp_path / write("nvcc", "#!/bin/sh\nsleep 1.5")
    compiler.chmod(0o755)
    built = []

    def builds(x):
        if not built:
            import slow_to_import

            subprocess.run([compiler], check=True)
            with opfuzz.compiling():
                time.sleep(1.5)
            built.append(slow_to_import)
        return np.abs(x)

    assert check(builds, "abs", framework="numpy", timeout=0.5)


def test_torch_compile_never_falls_back_to_eager_code(check):
    """This back end is right for as long as torch.compile would use it by default."""
    graphs = []

    def backend(graph, examples):
        graphs.append(graph)
        gain = 1 if len(graphs) <= 8 else 2
        return lambda *inputs: [each * gain for each in graph(*inputs)]

    kernel = torch.compile(lambda x: x.abs(), backend=backend, dynamic=False)
    assert check(kernel, "abs", cases=12, shrink_time=0.2).findings


def test_workers_may_follow_threads_of_pytorch(check):
    torch.ones(1 << 20).sum()
    assert check(torch.abs, "abs", elements=(100_000, 200_000), cases=4)


def test_the_callers_modes_reach_the_kernel_and_not_the_oracle(check):
    torch.set_flush_denormal(True)
    try:
        report = check(torch.mul, "mul", cases=300)
        assert torch.tensor(1e-30).mul(1e-10).item() == 0
    finally:
        torch.set_flush_denormal(False)
    assert [each.explained_by for each in report.findings] == [["flush_subnormals"]]


def test_a_kernel_may_use_a_thread_that_a_fork_would_lose(python, write):
    write(
        "pooled.py",
        """
        import concurrent.futures, numpy as np
        pool = concurrent.futures.ThreadPoolExecutor(1)
        def kernel(x):
            return pool.submit(np.abs, x).result()
        """,
    )
    script = write(
        "script.py",
        """
        import numpy as np, opfuzz, pooled
        pooled.kernel(np.ones(1))
        assert opfuzz.check(pooled.kernel, "abs", framework="numpy", cases=40, timeout=0.5, jobs=1)
        """,
    )
    done = python(script)
    assert done.returncode == 0, done.stdout + done.stderr


def test_jax_works_before_and_after_it_has_started(python, write, run_script):
    script = write(
        "script.py",
        """
        import jax, jax.numpy as jnp, opfuzz

        def main(gain):
            keywords = dict(framework="jax", cases=32, jobs=1, quiet=True, elements=(0, 64))
            assert opfuzz.check(jnp.negative, "neg", dtypes=["i64", jnp.bfloat16], **keywords)
            jnp.ones(3).block_until_ready()
            kernel = jax.jit(lambda x: -x * gain)
            report = opfuzz.check(kernel, "neg", dtypes=["i64"], **{**keywords, "cases": 1})
            print(report.findings[0].script)

        main(3)
        """,
    )
    done = python(script)
    assert done.returncode == 0, done.stderr
    assert "AssertionError" in run_script({"script": done.stdout}).stderr


def test_a_kernel_that_cannot_be_sent_is_an_error(check):
    generator = (each for each in ())
    with pytest.raises(opfuzz.Error, match="must be sent to a new interpreter"):
        check(lambda x: generator and x, "abs", start="spawn")


def test_in_process_runs_here(check):
    seen = []
    assert check(lambda x: seen.append(os.getpid()) or x.abs(), "abs", in_process=True)
    assert set(seen) == {os.getpid()}


def test_ctrl_c_reports_and_then_interrupts(write):
    script = write(
        "script.py",
        """
        import numpy as np, opfuzz, pathlib
        def kernel(x):
            pathlib.Path("started").touch()
            return np.abs(x)
        opfuzz.check(kernel, "abs", framework="numpy", time=300)
        """,
    )
    with subprocess.Popen(
        [sys.executable, script],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs ignore SIGINT, and so would the script.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not os.path.exists("started") and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        out, errors = process.communicate(timeout=60)
    assert "the run was interrupted" in out
    assert "KeyboardInterrupt" in errors
