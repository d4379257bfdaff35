"""Data and options unlike those of `fits`, one change at a time, beside glmnet."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks import ours
from benchmarks.cases import Case, Job, make_job
from benchmarks.peers import glmnet
from benchmarks.tables import Options, show, show_head
from benchmarks.timing import best_time
from ridged.compute.measures import FAMILY_MEASURES
from tests.support.server import live_server

CASES = [
    Case(family, "kfold", *shape)
    for family in ("gaussian", "binomial")
    for shape in [(600, 15), (12_000, 40)]
]


def variants(job: Job, seed: int) -> Iterator[tuple[str, Callable[[], Job]]]:
    rng, (n, p), family = np.random.default_rng(seed), job.X.shape, job.case.family

    def with_columns(columns: dict[str, np.ndarray]) -> Job:
        table = {name: own.tolist() for name, own in (job.columns() | columns).items()}
        return Job.of_table(family, table, seed)

    def gaps() -> Job:
        missing = rng.random((p, n)) < 0.1
        return with_columns({f"x{j}": np.where(missing[j], None, job.X[:, j]) for j in range(p)})

    yield "plain", lambda: job
    yield "heavy tails", lambda: replace(job, X=job.X * abs(rng.standard_t(1.5, (n, p))))
    yield "10% missing", gaps
    yield "many levels", lambda: with_columns({"level": _levels(n, n // 40, rng)})
    yield "weights", lambda: replace(job, weights=rng.lognormal(0, 1, n))
    irregular = np.sort(n * 10 ** rng.uniform(-4, 2, 100))[::-1]
    yield "irregular grid", lambda: replace(job, lambdas=irregular)
    yield "automatic grid", lambda: replace(job, lambdas=None)
    if family == "binomial":
        yield "a 3% class", lambda: replace(job, y=job.y * (rng.random(n) < 0.06))
    for measure in FAMILY_MEASURES[family][1:]:
        yield measure, lambda measure=measure: replace(job, options={"measure": measure})


def _levels(n: int, count: int, rng: np.random.Generator) -> np.ndarray:
    shares = 1 / np.arange(1, count + 1)
    return np.char.add("level ", rng.choice(count, n, p=shares / shares.sum()).astype(str))


def run(options: Options) -> None:
    show_head("Job", "With", "glmnet", "Uploaded dataset", "Ratio")
    with live_server() as (_, client):
        for case in CASES:
            for name, make in variants(make_job(case, options.seed), options.seed):
                if options.only in f"{case.name}, {name}":
                    theirs = glmnet(job := make()).seconds
                    own = best_time(ours.on_dataset(job, client, ours.uploader(job, client)()))
                    show(case.name, name, f"{theirs:.3g}", f"{own:.3g}", f"{theirs / own:.1f}×")
