"""Each Python example in the docs is a pytest file, or a script, that passes."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/gradients.md", *sorted(ROOT.glob("docs/python*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(pytester, page):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    shutil.copy(ROOT / "examples/triton/kernels.py", pytester.path)
    for number, block in enumerate(blocks):
        (pytester.path / f"test_{number}.py").write_text(f"{block}\ndef test_it_ran(): ...\n")
    result = pytester.runpytest_subprocess("--opfuzz-cases=40")
    assert result.ret == 0
    assert result.parseoutcomes()["passed"] >= len(blocks)
