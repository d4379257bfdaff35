"""The service around the solvers: predictions, parsing, uploads, memory and starting."""

import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

import httpx
import numpy as np
import pyarrow as pa
from pyarrow import csv
from pydantic import BaseModel

from benchmarks import load, mlserver, ours
from benchmarks.cases import Case, Job, make_job
from benchmarks.tables import Options, show, show_head
from benchmarks.timing import best_time
from ridged.schemas import wire
from ridged.schemas.limits import Limits
from ridged.schemas.requests import CvRequest
from tests.support.calls import dumps
from tests.support.server import live_server, workers_of

Rows = Iterator[tuple[str, str, str, str, str]]  # what, reference, ours, ratio, target
_FEATURES, _SECONDS = 10, 4


def _job(family: str, n: int, p: int, seed: int) -> Job:
    return make_job(Case(family, "kfold", n, p), seed)


def _one_row_calls(client: httpx.Client, seed: int) -> tuple[str, list[float], dict[str, bytes]]:
    job = _job("gaussian", 1000, _FEATURES, seed)
    fit = {"data": {"X": job.X, "y": job.y}, "lambda": 1, "save": {"name": "one"}}
    names, row = ours.poster(client, "/v1/fit", fit)()["model"]["features"], job.X[0].tolist()
    forms = {"X": [row], "rows": [dict(zip(names, row, strict=True))]}
    return "/v1/models/one/predict", row, {k: dumps({"data": {k: v}}) for k, v in forms.items()}


def predictions(seed: int) -> Rows:
    def rate(port: int, path: str, body: bytes) -> float:
        return (
            max(len(load.latencies(port, path, body, 16, _SECONDS / 2)) for _ in "123")
            * 2
            / _SECONDS
        )

    with live_server("--workers", "1") as (_, client):
        path, row, bodies = _one_row_calls(client, seed)
        rates = {form: rate(client.base_url.port, path, body) for form, body in bodies.items()}
    with mlserver.serving(_FEATURES) as port:
        theirs = rate(port, mlserver.PATH, dumps(mlserver.request(row)))
    for form, own in rates.items():
        what = f"One-row predictions as `{form}`, 16 connections"
        yield what, f"MLServer {theirs:,.0f}/s", f"{own:,.0f}/s", f"{own / theirs:.1f}×", "3×"


def predictions_beside_a_fit(seed: int) -> Rows:
    job = _job("binomial", 200_000, 100, seed)
    with live_server() as (_, client), ThreadPoolExecutor(1) as thread:
        path, _, bodies = _one_row_calls(client, seed)
        fitting = thread.submit(ours.on_dataset(job, client, ours.uploader(job, client)()))
        times = []
        while not fitting.done():
            times += load.latencies(client.base_url.port, path, bodies["X"], 1, 0.2)
        fitting.result()
    p99 = f"{np.quantile(times, 0.99) * 1000:.1f} ms"
    yield "A prediction's p99 beside a large fit", "", p99, "", "under 50 ms"


class _Lists(BaseModel):
    X: list[list[float | None]]
    y: list[float]


def json_parsing(seed: int) -> Rows:
    job = _job("gaussian", 20_000, 100, seed)
    body = dumps({"data": {"X": job.X, "y": job.y}})
    theirs = best_time(lambda: _Lists.model_validate(json.loads(body)["data"]))
    own = best_time(lambda: wire.decode(CvRequest, body, Limits()))
    what = f"Parse and check {len(body) / 1e6:.0f} MB of JSON"
    yield what, f"as FastAPI does, {theirs:.3g} s", f"{own:.3g} s", f"{theirs / own:.1f}×", "3×"


def csv_upload(seed: int) -> Rows:
    for n, p in [(20_000, 100), (200_000, 100), (500, 20_000)]:
        sink = pa.BufferOutputStream()
        csv.write_csv(
            pa.table({f"x{j}": v for j, v in enumerate(_job("gaussian", n, p, seed).X.T)}), sink
        )
        body = sink.getvalue().to_pybytes()
        theirs = best_time(lambda body=body: csv.read_csv(pa.BufferReader(body)))
        with live_server() as (_, client):
            own = best_time(lambda body=body, client=client: ours.upload(client, body))
        what, ratio = f"Upload {n:,} × {p:,} as CSV", f"{own / theirs:.1f}× the time"
        yield what, f"pyarrow's parse, {theirs:.3g} s", f"{own:.3g} s", ratio, "within 3×"


def growth(seed: int) -> Rows:
    """Time and memory at two sizes. The difference in memory leaves out the constant."""
    for family, n in [("gaussian", 90_000), ("binomial", 40_000)]:
        (seconds, peak), (more_seconds, more_peak) = (
            _time_and_peak(_job(family, rows, 100, seed)) for rows in (n, 10 * n)
        )
        what, size = f"{family}, {n:,} and {10 * n:,} × 100", 9 * n * 100 * 8
        yield (
            f"Time: {what}",
            f"{seconds:.3g} s",
            f"{more_seconds:.3g} s",
            f"{more_seconds / seconds:.1f}× the time",
            "12×",
        )
        ratio = f"{(more_peak - peak) / size:.2f}× the matrix"
        yield (
            f"Peak memory: {what}",
            f"{peak / 1e6:.0f} MB",
            f"{more_peak / 1e6:.0f} MB",
            ratio,
            "1.5×",
        )


def _time_and_peak(job: Job) -> tuple[float, int]:
    with live_server("--workers", "1") as (process, client):
        fit = ours.on_dataset(job, client, ours.uploader(job, client)())
        (worker,) = workers_of(process)
        Path(f"/proc/{worker.pid}/clear_refs").write_text("5")  # forget the upload's peak
        seconds = best_time(fit)
        status = Path(f"/proc/{worker.pid}/status").read_text()
    return seconds, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


def start(_: int) -> Rows:
    def once() -> float:
        began = perf_counter()
        with live_server() as (_, client):
            ours.poster(client, "/v1/fit", {"data": {"X": [[1], [2]], "y": [1, 2]}, "lambda": 1})()
            return perf_counter() - began

    yield (
        "From starting to the first fit's answer",
        "",
        f"{min(once() for _ in '123'):.2f} s",
        "",
        "under 2 s",
    )


def run(options: Options) -> None:
    show_head("Job", "Reference", "ridged", "Ratio", "Target")
    for measure in (predictions, predictions_beside_a_fit, json_parsing, csv_upload, growth, start):
        if options.only in measure.__name__:
            for row in measure(options.seed):
                show(*row)
