"""Time and peak memory of a default cross-validation, up to a table of 4 GB.

It needs Linux, and 12 GB free in the temporary folder. With RIDGED_DASK_SCHEDULER set, the server
uses that cluster.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx
import numpy as np
import pyarrow as pa

from benchmarks.ours import poster
from benchmarks.tables import Options, show, show_head
from tests.support.server import live_server, workers_of

ROWS = (250_000, 1_000_000, 5_000_000)  # the first is mapped whole
FEATURES = 100
TARGETS = {"gaussian": "amount", "binomial": "label"}
_BATCH_ROWS = 50_000


def run(options: Options) -> None:
    show_head("Table", "Call", "Seconds", "Worker's peak", "Of the matrix", "Server's peak")
    for rows in ROWS:
        if options.only in f"{rows:,} × {FEATURES}":
            with TemporaryDirectory() as folder:
                _run(rows, Path(folder), options.seed)


def write_table(path: Path, rows: int, seed: int) -> None:
    """Five factors plus noise, at uneven scales and offsets, as an Arrow stream."""
    rng = np.random.default_rng(seed)
    loadings, slopes = rng.normal(0, 0.4, (FEATURES, 5)), rng.normal(0, 0.1, FEATURES)
    scales, offsets = rng.uniform(0.3, 5, (FEATURES, 1)), rng.normal(0, 3, (FEATURES, 1))
    names = [*(f"x{column}" for column in range(FEATURES)), *TARGETS.values()]
    with pa.ipc.new_stream(path, pa.schema((name, pa.float64()) for name in names)) as writer:
        for _ in range(rows // _BATCH_ROWS):
            features = rng.normal(size=(FEATURES, _BATCH_ROWS))
            features += loadings @ rng.normal(size=(5, _BATCH_ROWS))
            amount = slopes @ features + rng.logistic(size=_BATCH_ROWS)
            columns = [*(features * scales + offsets), amount, (amount > 0) + 0.0]
            writer.write_batch(pa.record_batch(columns, names))


def peak_bytes(pid: int) -> int:
    """The most that was ever resident, the pages of mapped files included."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def _run(rows: int, folder: Path, seed: int) -> None:
    def measured[Result](name: str, call: Callable[[httpx.Client], Result]) -> Result:
        """On a new server, since a peak never falls."""
        with live_server("--workers", "1", home=folder / "home") as (server, client):
            client.timeout, start = None, perf_counter()
            result = call(client)
            seconds = perf_counter() - start
            peak = max(peak_bytes(worker.pid) for worker in workers_of(server))
            show(
                f"{rows:,} × {FEATURES}",
                name,
                f"{seconds:.1f}",
                f"{peak / 1e6:,.0f} MB",
                f"{peak / (8 * rows * FEATURES):.2f}×",
                f"{peak_bytes(server.pid) / 1e6:,.0f} MB",
            )
        return result

    write_table(file := folder / "table.arrows", rows, seed)
    dataset = measured("upload", partial(_upload, file))
    file.unlink()
    for family, target in TARGETS.items():
        data = {"dataset": dataset, "target": target, "exclude": list(TARGETS.values())}
        measured(f"cv, {family}", partial(_cross_validate, {"data": data, "family": family}))


def _upload(path: Path, client: httpx.Client) -> str:
    with path.open("rb") as file:
        return client.post("/v1/datasets", content=file).raise_for_status().json()["id"]


def _cross_validate(request: dict, client: httpx.Client) -> dict:
    return poster(client, "/v1/cv", request)()
