"""Ways to call that no peer offers, each beside its floor: the plainest call that does the work."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO

import httpx
import orjson
import pyarrow as pa
from pyarrow import csv

from benchmarks import ours
from benchmarks.cases import Case, Job, make_job
from benchmarks.tables import Options, show, show_head
from benchmarks.timing import best_time
from tests.support.calls import JSON, dumps
from tests.support.server import live_server

Call = Callable[[], object]
Pairs = Iterator[tuple[str, Call, str, Call]]  # what is timed, then its floor
CASES = [Case("gaussian", "kfold", 500, 10), Case("gaussian", "kfold", 50_000, 50)]


def fitting(job: Job, client: httpx.Client, dataset: str) -> Pairs:
    request = {"data": {"dataset": dataset, "target": "y", "exclude": ["fold"]}}
    direct, submit = (
        ours.poster(client, "/v1/cv", request),
        ours.poster(client, "/v1/jobs", {"operation": "cv", "request": request}),
    )

    def as_a_job() -> None:
        result = f"/v1/jobs/{submit()['id']}/result"
        while client.get(result).status_code == 409:
            time.sleep(0.005)

    yield "cv as a job", as_a_job, "the direct call", direct
    yield "cv, saved", ours.poster(client, "/v1/cv", request | {"save": True}), "unsaved", direct
    for kind in ("application/vnd.vegalite.v6+json", "image/svg+xml", "image/png"):
        yield f"cv as `{kind}`", _call(client, "/v1/cv", dumps(request), kind), "as JSON", direct


def predicting(job: Job, client: httpx.Client, dataset: str) -> Pairs:
    data = {"dataset": dataset, "target": "y", "exclude": ["fold"]}
    model = ours.poster(client, "/v1/fit", {"data": data, "lambda": 1, "save": True})()["model"]
    path, table, sink = f"/v1/models/{model['id']}/predict", pa.table(job.columns()), BytesIO()
    csv.write_csv(table, sink)
    file = sink.getvalue()
    forms = {"X": job.X, "columns": table.to_pydict(), "rows": table.to_pylist()}
    for form, value in forms.items():
        body = dumps({"data": {form: value}})
        parse = partial(orjson.loads, body)
        yield f"predict `{form}`", _call(client, path, body), "orjson's parse of the body", parse
    call = _call(client, path, file, "text/csv", {"content-type": "text/csv"})
    yield "predict, CSV in and out", call, "pyarrow's parse", lambda: csv.read_csv(BytesIO(file))


def _call(
    client: httpx.Client, path: str, body: bytes, accept: str = "*/*", headers: dict = JSON
) -> Call:
    return partial(ours.send, client, path, body, headers | {"accept": accept})


def run(options: Options) -> None:
    show_head("Call", "Data", "Seconds", "Floor", "Its seconds")
    with live_server() as (_, client):
        for case in CASES:
            job = make_job(case, options.seed)
            given = job, client, ours.uploader(job, client)()
            for name, call, floor, plainest in (*fitting(*given), *predicting(*given)):
                if options.only in name:
                    own, least = f"{best_time(call):.3g}", f"{best_time(plainest):.3g}"
                    show(name, f"{case.n:,} × {case.p}", own, floor, least)
