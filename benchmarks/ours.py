"""ridged on a job: the compute layer in this process, and the service over HTTP."""

from collections.abc import Callable

import httpx
import numpy as np
import orjson
import pyarrow as pa

from benchmarks.cases import Job
from ridged.compute.curve import Curve
from ridged.compute.design import Design
from ridged.compute.folds import Folds
from ridged.compute.leave_one_out import LeaveOneOut
from ridged.compute.measures import FAMILY_MEASURES, Decision, Measure
from ridged.compute.partitions import Partition
from ridged.compute.problem import Problem, Sample
from ridged.compute.tuning import Validator, cross_validate
from tests.support.calls import JSON, dumps, given

_PIECE_BYTES = 2**20


def validator_for(job: Job) -> Validator:
    n, p = job.X.shape
    sample = Sample(Design(job.X), job.y, np.ones(n), np.zeros(n))
    problem = Problem(sample, job.case.family, np.ones(p))
    return (
        LeaveOneOut(problem) if job.case.method == "loo" else Folds(problem, [Partition(job.folds)])
    )


def in_process(job: Job) -> Curve:
    """From the raw matrix to the curve and the refit's coefficients."""
    measure = Measure.named(FAMILY_MEASURES[job.case.family][0], Decision())
    with np.errstate(all="ignore"):
        validator = validator_for(job)
        curve = cross_validate(validator, measure, job.lambdas)
        validator.solver.fit(np.array([curve.lambda_min])).solution.in_original_units()
    return curve


def poster(client: httpx.Client, path: str, request: dict) -> Callable[[], dict]:
    """A call that sends a body encoded beforehand, and parses the answer."""
    body = dumps(request)
    return lambda: orjson.loads(send(client, path, body).content)


def send(client: httpx.Client, path: str, body: bytes, headers: dict = JSON) -> httpx.Response:
    """A large body goes in pieces: httpx copies all that is left of one after every write."""
    content: object = body
    if len(body) > _PIECE_BYTES:
        content = (body[at : at + _PIECE_BYTES] for at in range(0, len(body), _PIECE_BYTES))
        headers = headers | {"content-length": str(len(body))}
    return client.post(path, content=content, headers=headers).raise_for_status()


def inline_json(job: Job, client: httpx.Client) -> Callable[[], dict]:
    if job.table:
        return _cv(job, client, {"columns": job.table, "target": "y"}, job.folds)
    return _cv(job, client, {"X": job.X, "y": job.y}, job.folds)


def inline_rows(job: Job, client: httpx.Client) -> Callable[[], dict]:
    return _cv(job, client, {"rows": pa.table(job.columns()).to_pylist(), "target": "y"}, job.folds)


def on_dataset(job: Job, client: httpx.Client, dataset: str) -> Callable[[], dict]:
    data = {"dataset": dataset, "target": "y", "weights": None if job.weights is None else "weight"}
    return _cv(job, client, data | {"exclude": ["fold"]}, "fold")


def uploader(job: Job, client: httpx.Client) -> Callable[[], str]:
    """A call that uploads the job's table as an Arrow file, and gives its id."""
    weights = {} if job.weights is None else {"weight": job.weights}
    body = as_arrow(job.columns() | weights | {"fold": job.folds})
    return lambda: upload(client, body)


def upload(client: httpx.Client, body: bytes) -> str:
    return send(client, "/v1/datasets", body, {}).json()["id"]


def as_arrow(columns: dict) -> bytes:
    table, sink = pa.table(columns), pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def _cv(job: Job, client: httpx.Client, data: dict, folds: object) -> Callable[[], dict]:
    validation = {"method": "loo"} if job.case.method == "loo" else given(folds)
    options = {"family": job.case.family, "lambdas": job.lambdas, "validation": validation}
    return poster(client, "/v1/cv", {"data": data, **options, **job.options})
