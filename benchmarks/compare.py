"""The lasso beside cv.glmnet and best subset beside leaps, each tuned on the same ten folds."""

import subprocess
import tempfile
from pathlib import Path

import httpx
import numpy as np

from benchmarks.ours import as_arrow, poster, upload
from benchmarks.peers import RSCRIPT
from benchmarks.tables import Options, show, show_head
from benchmarks.timing import BUDGET_SECONDS, best_time
from tests.support.calls import given
from tests.support.datasets import make
from tests.support.server import live_server

PEERS = {"lasso": "cv.glmnet", "best_subset": "leaps"}
JOBS = [
    ("lasso", 100, 10),
    ("lasso", 1000, 100),
    ("lasso", 100, 1000),
    ("lasso", 50_000, 50),
    ("best_subset", 100, 10),
    ("best_subset", 1000, 25),
    ("best_subset", 50_000, 20),
]


def run(options: Options) -> None:
    show_head("Job", "Peer", "Ours, on an uploaded dataset", "Ratio")
    with live_server() as (_, client):
        for method, n, p in JOBS:
            if options.only in (name := f"{method}, {n:,} × {p:,}"):
                data = make(shape=(n, p), seed=options.seed) | {"folds": np.arange(n) % 10}
                ours, values = _ours(client, method, data)
                peer = _peer(method, data | {"values": values})
                show(name, f"{peer:.3g} {PEERS[method]}", f"{ours:.3g}", f"{peer / ours:.1f}×")


def _ours(client: httpx.Client, method: str, data: dict) -> tuple[float, list[float]]:
    """The seconds, and the λ or sizes that were tried."""
    columns = {f"x{j}": column for j, column in enumerate(data["X"].T)}
    dataset = upload(client, as_arrow(columns | {"y": data["y"], "fold": data["folds"]}))
    request = {
        "data": {"dataset": dataset, "target": "y"},
        "methods": [{"method": method}],
        "validation": given("fold"),
    }
    call = poster(client, "/v1/compare", request)
    return best_time(call), call()["results"][0]["curve"]["values"]


def _peer(method: str, arrays: dict) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for name, values in arrays.items():
            np.asarray(values, float).tofile(Path(folder, name))
        command = [RSCRIPT, Path(__file__).with_suffix(".R"), folder, method, str(BUDGET_SECONDS)]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)
