"""The examples of docs/python.md run, in order."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).resolve().parents[2] / "docs" / "python.md"


@pytest.mark.filterwarnings("ignore::harmonium.HarmoniumWarning")
def test_the_examples_run():
    names = {}
    for block in re.findall(r"^```python\n(.*?)^```$", PAGE.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL):
        exec(block, names)
    assert names["features"].shape == (1797, 20) and names["bottom"].shape == (1797, 32)
    assert names["search"].best_score_ > 0.75 and names["result"].metrics["structure.f1"] > 0.9
