"""The studies through HTTP, beside a plain loop over `lstsq` that does the same job."""

from functools import partial
from itertools import product

import httpx
import numpy as np
from numpy.polynomial import legendre

from benchmarks.tables import Options, show, show_head
from benchmarks.timing import best_time
from ridged.schemas.studies import BIAS_VARIANCE
from tests.support.server import live_server

SINE = next(iter(BIAS_VARIANCE.values())) | {"examples": 0, "noise_variance": 0}
TRADE_OFF = SINE | {
    "noise_variance": 0.25,
    "sample_sizes": [30],
    "learners": [{"degree": 10, "lambda": penalty} for penalty in np.logspace(-3, 2, 12).tolist()],
}
CELL = {"sample_sizes": [120], "noise_variances": [0.1], "target_degrees": [20]}
MAP = CELL | {"sample_sizes": [80, 100, 120], "noise_variances": [0, 0.5, 1, 1.5, 2]}


def fit(x, y, learner):
    terms = legendre.legvander(x, learner["degree"])
    if penalty := learner.get("lambda"):
        extra = np.sqrt(penalty) * np.eye(terms.shape[1])[not learner.get("penalize_intercept") :]
        return np.linalg.lstsq(np.vstack([terms, extra]), np.append(y, np.zeros(len(extra))))[0]
    return np.linalg.lstsq(terms, y)[0]


def bias_variance_loop(request):
    random, (nodes, weights) = np.random.default_rng(0), legendre.leggauss(32)
    results = []
    for n in request["sample_sizes"]:
        fits = [[] for _ in request["learners"]]
        for _ in range(request["runs"]):
            x = random.uniform(-1, 1, n)
            y = np.sin(np.pi * x) + random.normal(0, request["noise_variance"] ** 0.5, n)
            for learner, kept in zip(request["learners"], fits, strict=True):
                kept.append(fit(x, y, learner))
        for kept in fits:
            curves = legendre.legval(nodes, np.transpose(kept))
            squares = (curves.mean(0) - np.sin(np.pi * nodes)) ** 2, curves.var(0)
            results.append(np.dot(squares, weights / 2))
    return results


def overfitting_loop(request):
    random, medians = np.random.default_rng(0), []
    for n, variance, degree in product(*(request[axis] for axis in CELL)):
        weights, differences = 1 / (2 * np.arange(degree + 1) + 1), []
        for _ in range(request["runs"]):
            target = random.standard_normal(degree + 1) / np.sqrt(weights.sum())
            x = random.uniform(-1, 1, n)
            y = legendre.legval(x, target) + random.normal(0, variance**0.5, n)
            misses = np.array([target, target])
            misses[0, :11] -= fit(x, y, {"degree": 10})
            misses[1, :3] -= fit(x, y, {"degree": 2})
            differences.append(np.subtract(*misses**2 @ weights))
        medians.append(np.median(differences))
    return medians


LOOPS = {"bias-variance": bias_variance_loop, "overfitting": overfitting_loop}
JOBS = [
    ("Sine, 3 learners, 10,000 runs", "bias-variance", SINE | {"runs": 10_000}),
    ("Sine, 3 learners, 100,000 runs", "bias-variance", SINE | {"runs": 100_000}),
    ("Degree 10, 12 λ, 5,000 runs", "bias-variance", TRADE_OFF | {"runs": 5000}),
    ("Overfitting, 1 cell, 2,000 runs", "overfitting", CELL | {"runs": 2000}),
    ("Overfitting, 15 cells, 2,000 runs", "overfitting", MAP | {"runs": 2000}),
]


def call(client: httpx.Client, study: str, request: dict) -> dict:
    return client.post(f"/v1/studies/{study}", json=request).raise_for_status().json()


def run(options: Options) -> None:
    show_head("Job", "A loop over lstsq", "ridged", "Ratio")
    with live_server() as (_, client):
        for name, study, request in JOBS:
            if options.only in name:
                theirs = best_time(partial(LOOPS[study], request))
                own = best_time(partial(call, client, study, request))
                show(name, f"{theirs:.3g}", f"{own:.3g}", f"{theirs / own:.0f}×")
