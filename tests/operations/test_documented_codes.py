import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("made", [r"(?:Notice|per_column)\(\s*", r"\bcode = "])
def test_the_manual_lists_every_code_in_the_source(made):
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("service/ridged/**/*.py"))
    listed = re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text("utf-8"))
    codes = set(re.findall(made + r'"(\w+)"', source))
    assert codes
    assert codes <= set(listed)
