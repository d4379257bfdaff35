"""Every curl command in the manual runs, and answers what the manual says."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import scipy

from tests.support.server import live_server
from tests.support.tables import as_csv, flats

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLISHED = ["AmesHousing.tsv", "Credit.csv", "Default.csv", "prostate.data"]
BLOCK = re.compile(r"```sh\n((?:(?!```).)*)```\n(?:\n```json\n(.*?)```)?", re.DOTALL)
PRELUDE = "set -euo pipefail\ncurl() { command curl -sS --noproxy '*' $FAIL \"$@\"; }\n"


def examples(page):
    """Each block that calls curl, with the answer that is shown for it."""
    return [pair for pair in BLOCK.findall(page.read_text()) if "curl " in pair[0]]


def assert_shown(shown, found):
    """What is shown may leave fields out, round numbers to the digits given, and end in "…"."""
    if isinstance(shown, dict):
        for name, value in shown.items():
            assert_shown(value, found[name])
    elif isinstance(shown, list):
        cut = shown[-1:] == ["…"]
        for pair in zip(shown[: len(shown) - cut], found, strict=not cut):
            assert_shown(*pair)
    elif isinstance(shown, float):
        assert round(found, len(repr(shown).partition(".")[2])) == shown
    elif isinstance(shown, str) and shown.endswith("…"):
        assert found.startswith(shown[:-1])
    else:
        assert (round(found) if type(shown) is int else found) == shown


@pytest.fixture(scope="module")
def port():
    with live_server() as (_, client):
        yield client.base_url.port


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples(page, port, tmp_path):
    blocks, folder = examples(page), os.environ.get("RIDGED_REFERENCE_DATA")
    for name in (name for name in PUBLISHED if any(name in block for block, _ in blocks)):
        if not folder:
            pytest.skip(f"RIDGED_REFERENCE_DATA does not name a folder with tables/{name}")
        (tmp_path / name).symlink_to(Path(folder, "tables", name))
    (tmp_path / "rents.csv").write_bytes(as_csv(flats()))
    steps = [
        f"FAIL={'' if 'urn:ridged:problem' in shown else '--fail-with-body'}\n{block}printf '\\0'\n"
        for block, shown in blocks
    ]
    script = (PRELUDE + "".join(steps)).replace("localhost:8000", f"localhost:{port}")
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, (done.stdout[-1000:], done.stderr)
    for (_, shown), output in zip(blocks, done.stdout.split(b"\0"), strict=False):
        if shown:
            assert_shown(json.loads(shown), json.loads(output))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_python_that_makes_a_sparse_body(api):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/sparse.md").read_text(), re.DOTALL)
    dense = {"X": [[1.0, 0], [0, 2], [3, 0], [0, 0]], "y": [1, 2, 4, 0]}
    exec(code, names := {"scipy": scipy, "X": dense["X"]})
    found = api.fit(dense | {"X": names["sent"]}, 1)["model"]["coefficients"]
    assert found == pytest.approx(api.fit(dense, 1)["model"]["coefficients"], rel=1e-12)
