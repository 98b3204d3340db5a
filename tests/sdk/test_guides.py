"""The five-minute guides, as they are printed."""

import re
import subprocess
import sys

import pytest

from tests.support.lab import found
from tests.support.servers import ROOT


@pytest.mark.parametrize(("guide", "stage"), [("python.md", "paid"), ("sql.md", "revenue")])
def test_the_script_gives_the_answer_that_the_guide_promises(lab, tmp_path, guide, stage):
    text = (ROOT / "docs/connecting" / guide).read_text()
    script = re.search(r"```python\n(.*?)```", text, re.DOTALL)[1]
    for arguments in ([], ["broken"]):
        subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, check=True)
    lab.load(tmp_path / "runs/good")
    answer = lab.trace(lab.load(tmp_path / "runs/broken"), "revenue", ["east"])
    assert f"`{stage}` dropped order 2" in text
    assert found(answer) == [(stage, "dropped", ["2"])]
