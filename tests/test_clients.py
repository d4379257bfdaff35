"""The example clients are generated, type-checked and run. They install their own tools."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.calls import Api
from tests.support.server import live_server

EXAMPLES = Path(__file__).parents[1] / "examples"
NEEDS_NODE = pytest.mark.skipif(not shutil.which("npm"), reason="there is no npm on PATH")


@pytest.fixture(scope="module")
def server():
    with live_server("--workers", "1") as (_, client):
        yield client


@pytest.mark.parametrize("language", ["python", pytest.param("typescript", marks=NEEDS_NODE)])
def test_a_generated_client_gets_what_plain_calls_get(server, language):
    command = [EXAMPLES / f"{language}-client/run", str(server.base_url)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    printed = {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}

    dataset = server.post("/v1/datasets", content=(EXAMPLES / "flats.csv").read_bytes()).json()
    data = {"dataset": dataset["id"], "target": "rent"}
    model = Api(server).cv(data, validation={"k": 4})["model"]
    flat = {"area": 60, "rooms": 2, "district=north": 1}
    slopes = dict(zip(model["features"], model["coefficients"], strict=True))
    rent = model["intercept"] + sum(slopes[name] * value for name, value in flat.items())
    assert printed == pytest.approx({"lambda": model["lambda"], "rent": rent}, rel=1e-12)
