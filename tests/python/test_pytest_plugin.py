import json
import shlex
import subprocess

import pytest

KERNELS = """
    import numpy as np, opfuzz, pytest

    @opfuzz.test("abs", dtypes=["f32", np.float16], framework="numpy")
    def test_right(x):
        return np.abs(x)

    @opfuzz.test("abs", dtypes=["f32", "f16"], framework="numpy")
    def test_wrong(x):
        return np.abs(x) + (x.size == 5)
    """


@pytest.fixture
def run(pytester):
    def run_pytest(*arguments):
        return pytester.runpytest_subprocess("-v", "--opfuzz-cases=150", *arguments)

    return run_pytest


def test_each_type_is_an_item(pytester, run):
    pytester.makepyfile(KERNELS)
    result = run("-W", "error", "--strict-markers")
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(
        ["*test_right[[]f16[]] PASSED*", "FAIL test_wrong f32: wrong values", "*x: f32[[]5[]]*"]
    )
    run("-k", "right and f16").assert_outcomes(passed=1, deselected=3)
    run("-m", "not opfuzz").assert_outcomes(deselected=4)
    run("-x").assert_outcomes(passed=2, failed=1)
    run("-n", "2", "--import-mode=importlib").assert_outcomes(passed=2, failed=2)


def test_a_saved_case_is_run_first_and_replays(pytester, run):
    pytester.makepyfile(KERNELS)
    lines = run("-k", "wrong and f32", "--opfuzz-corpus=kept", "--opfuzz-seed=3").outlines
    assert any("Found by seed 3" in line for line in lines)
    replay = next(line for line in lines if "Replay: " in line).split("Replay: ")[1]
    again = subprocess.run(shlex.split(replay), capture_output=True, text=True)
    assert (again.returncode, "Found by a saved case" in again.stdout) == (1, True)
    pytester.makeini("[pytest]\nopfuzz_corpus = kept")
    run("--opfuzz-cases=1", "-k", "wrong and f32").stdout.fnmatch_lines(["*by a saved case*"])


def test_an_expected_finding_is_an_xfail(pytester, run):
    pytester.makepyfile(KERNELS)
    run("-k", "wrong and f32")
    (case,) = pytester.path.glob("opfuzz-corpus/abs/*.json")
    entry = (
        f'[[expected]]\nkernel = "test_wrong"\ncase = {json.dumps(str(case))}\nreason = "Bug 12"'
    )
    pytester.makefile(".toml", expected=entry)
    result = run("-rx", "--opfuzz-expected=expected.toml", "-k", "f32")
    result.assert_outcomes(passed=1, xfailed=1, deselected=2)
    result.stdout.fnmatch_lines(["XFAIL*Bug 12"])


def test_marks_skips_and_fixtures_work_as_usual(pytester, run):
    pytester.makepyfile("""
        import numpy as np, opfuzz, pytest
        from opfuzz import test

        absolute = lambda **keywords: test("abs", framework="numpy", **keywords)

        @pytest.mark.skipif(True, reason="above")
        @absolute()
        def test_marked_above(x): ...

        @absolute()
        @pytest.mark.skip(reason="below")
        def test_marked_below(x): ...

        @absolute()
        def test_skips_itself(x):
            pytest.importorskip("no_such_module")

        @absolute(dtypes=["f32", pytest.param("f16", marks=pytest.mark.xfail(strict=True))])
        def test_one_type_fails(x):
            return np.abs(x.astype(np.float32))

        @pytest.fixture
        def one():
            return 1

        @pytest.mark.parametrize("gain", [1, pytest.param(2, marks=pytest.mark.xfail(strict=True))])
        @absolute()
        def test_fixtures(x, gain, *, one):
            return np.abs(x) * gain * one

        class TestInAClass:
            function = np.abs

            @absolute()
            def test_method(self, x):
                return self.function(x)

        @absolute()
        def named_freely(x):
            return np.abs(x)

        def test_it_is_still_a_function():
            assert named_freely(-2) == 2
        """)
    run().assert_outcomes(passed=5, skipped=3, xfailed=2)


def test_what_proves_nothing_fails(pytester, run):
    pytester.makepyfile("""
        import opfuzz

        @opfuzz.test("abs", framework="numpy")
        def test_declines(x):
            opfuzz.decline("never")

        @opfuzz.test("abs", framework="numpy", layout="any")
        def test_misspelt(x):
            return abs(x)
        """)
    result = run()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*declined every case*", "*test_misspelt*did you mean 'layouts'*"])
    assert pytester.runpytest_subprocess("-p", "no:opfuzz").parseoutcomes()["failed"] == 2


def test_time_overrides_a_tests_own_cases(pytester):
    pytester.makepyfile("""
        import opfuzz

        @opfuzz.test("abs", framework="numpy", cases=10**9)
        def test_long(x):
            return abs(x)
        """)
    pytester.runpytest_subprocess("--opfuzz-time=1s", timeout=120).assert_outcomes(passed=1)


def test_versus_checks_both_kernels(pytester, run):
    pytester.makepyfile("""
        import opfuzz

        @opfuzz.test("abs", framework="numpy")
        def unfused(x):
            return abs(x)

        @opfuzz.test("abs", framework="numpy", versus="unfused")
        def test_fused(x):
            return abs(x) * 2
        """)
    run("-k", "test_fused").stdout.fnmatch_lines(["*unfused gives *"])


def test_undeclared_arithmetic_is_one_block_of_keywords_to_paste(pytester, run):
    source = """
        import numpy as np, opfuzz

        @opfuzz.test("mul", dtypes=["f32", "f16"], framework="numpy", KEYWORDS)
        def test_flushes(a, b):
            y = a * b
            return np.where(abs(y) < np.finfo(y.dtype).tiny, y * 0, y)
        """
    pytester.makepyfile(source.replace("KEYWORDS", ""))
    lines = run("-n", "2").outlines
    block = lines[next(i for i, line in enumerate(lines) if "undeclared arithmetic =" in line) :]
    pytester.makepyfile(source.replace("KEYWORDS", block[2].removeprefix("test_flushes: ")))
    run().assert_outcomes(passed=2)
    assert not any("manifest" in line for line in lines)
