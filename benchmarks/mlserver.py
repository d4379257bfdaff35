"""MLServer with a scikit-learn ridge model, set up for its best rate."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.support.server import eventually, free_port

_BIN = Path(__file__).parents[1] / ".tools/mlserver/bin"
_FIT = """
import joblib, numpy, sklearn.linear_model
X = numpy.random.default_rng(0).normal(size=(100, {features}))
joblib.dump(sklearn.linear_model.Ridge().fit(X, X.sum(axis=1)), "model.joblib")
"""
PATH = "/v2/models/ridge/infer"


def request(row: list[float]) -> dict:
    return {"inputs": [{"name": "x", "shape": [1, len(row)], "datatype": "FP64", "data": row}]}


@contextmanager
def serving(features: int) -> Iterator[int]:
    """Its port."""
    port = free_port()
    files = {
        "settings.json": {
            "host": "127.0.0.1",
            "http_port": port,
            "grpc_port": free_port(),
            "metrics_endpoint": None,
            "parallel_workers": 0,  # predict in the server's process, which is quicker
            "debug": False,
        },
        "model-settings.json": {"name": "ridge", "implementation": "mlserver_sklearn.SKLearnModel"},
    }

    def ready() -> bool:
        with suppress(httpx.TransportError):
            address = f"http://127.0.0.1:{port}/v2/models/ridge/ready"
            return httpx.get(address, trust_env=False).is_success
        return False

    with TemporaryDirectory() as folder:
        for name, settings in files.items():
            Path(folder, name).write_text(json.dumps(settings))
        subprocess.run(
            [_BIN / "python", "-c", _FIT.format(features=features)], cwd=folder, check=True
        )
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([_BIN / "mlserver", "start", "."], cwd=folder, **quiet) as process:
            try:
                eventually(ready, 60)
                yield port
            finally:
                process.terminate()
