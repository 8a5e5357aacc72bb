import json
from pathlib import Path

import pytest

KERNELS = """\
    import numpy as np, opfuzz
    from beside import gain

    @opfuzz.test("abs", dtypes=["f32", "f16"], framework="numpy")
    def right(x):
        return np.abs(x)

    @opfuzz.test("neg", dtypes=["f32"], framework="numpy")
    def wrong(x):
        return -x * gain
    """
BUILT = Path(__file__).parents[2] / "build"


@pytest.fixture
def opfuzz(python, write):
    write("beside.py", "gain = 2")
    write("mine.py", KERNELS)
    return lambda *arguments: python("-m", "opfuzz", *arguments)


def test_a_python_file_is_a_plugin(opfuzz, python):
    done = opfuzz("check", "mine.py", "--cases", 50, "--json", "report.json")
    report = json.loads(Path("report.json").read_text())
    assert (done.returncode, report["plugin"]) == (1, "mine")
    assert [each["result"] for each in report["targets"]] == ["ok", "ok", "findings"]
    replay = report["findings"][0]["replay"].split()
    assert "Found by a saved case" in python(*replay[1:]).stdout
    assert opfuzz("check", "mine.py", "--kernel", "right", "--cases", 50).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["list", "mine.py"], "wrong"),
        (["sweep", "mine.py", "--dtype", "f16"], "65,536"),
        (["calibrate", "mine.py", "--kernel", "right", "--cases", 50], "Written to"),
        (["fuzz", "mine.py", "--kernel", "right", "--cases", 200], "0 findings"),
        (["export", "mine.py", "--suite", 2, "-o", "suite.cpp"], "Wrote 6 tests"),
    ],
)
def test_the_other_commands_take_one(opfuzz, arguments, words):
    done = opfuzz(*arguments)
    assert (done.returncode, words in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_file_as_windows_saves_it_gives_the_same(opfuzz):
    text = Path("mine.py").read_text()
    Path("saved.py").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    scripts = []
    for name in ("mine", "saved"):
        opfuzz(
            "check", f"{name}.py", "--op", "neg", "--cases", 4, "--json", "r.json", "--corpus", name
        )
        scripts.append(json.loads(Path("r.json").read_text())["findings"][0]["script"])
    assert scripts[0] == scripts[1] != ""


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("import no_such_module", 'bad.py", line 1'),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(0)", "did not load"),
        ("x = 1", "declares no kernel"),
        ("import opfuzz\nfor _ in 'ab': opfuzz.test('abs')(abs)", "has the name of"),
    ],
)
def test_a_file_that_does_not_load_is_an_error_and_no_finding(opfuzz, write, text, words):
    done = opfuzz("check", write("bad.py", text))
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not Path("opfuzz-corpus").exists()


@pytest.mark.skipif(not (BUILT / "lib/opfuzz/plugins/demo.so").exists(), reason="needs ./dev build")
def test_saved_cases_are_shared_with_cxx(opfuzz, write):
    demo = BUILT / "lib/opfuzz/plugins/demo.so"
    assert opfuzz("check", demo, "--kernel", "buggy_flush.swiglu", "--cases", 50).returncode == 1
    write(
        "flushes.py",
        """
        import numpy as np, opfuzz

        @opfuzz.test("swiglu", dtypes=["f16"], framework="numpy")
        def zeros(gate, up):
            return np.zeros_like(gate)
        """,
    )
    assert opfuzz("replay", "flushes.py", "opfuzz-corpus").returncode == 1
    opfuzz("check", "flushes.py", "--cases", 4, "--corpus", "python")
    done = opfuzz("replay", demo, "python", "--json", "r.json")
    assert json.loads(Path("r.json").read_text())["cases"] > 0, done.stderr
