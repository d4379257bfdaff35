import subprocess
import sys
from pathlib import Path

from tests.support.pictures import texts

ROOT = Path(__file__).parents[2]


def contents(docs):
    pictures = {path.name: texts(path.read_bytes()) for path in docs.glob("pictures/*.svg")}
    return (docs / "guide.md").read_text("utf-8"), pictures


def test_the_guide_is_what_its_script_writes(address, tmp_path):
    script = ROOT / "examples/guide.py"
    subprocess.run([sys.executable, script, "--url", address, "--docs", tmp_path], check=True)
    assert contents(tmp_path) == contents(ROOT / "docs"), "run examples/guide.py"
