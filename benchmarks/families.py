"""Several classes, several targets and ALO, on 100 λ, beside the fastest peer.

These peers have no ALO, so it is set beside their 10-fold, which is how they would choose λ.
"""

import subprocess
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
from himalaya.ridge import RidgeCV
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import scale

from benchmarks import ours
from benchmarks.peers import RSCRIPT
from benchmarks.tables import Options, published, show, show_head
from benchmarks.timing import BUDGET_SECONDS, best_time
from tests.support.calls import given
from tests.support.server import live_server


class Case(NamedTuple):
    family: str
    n: int
    p: int
    outputs: int
    methods: tuple[str, ...]
    peers: tuple[str, ...]  # leaves out one that is known to be slower
    file: str = ""  # a published table of this shape, used where it is at hand

    def name(self, method: str) -> str:
        kind = "targets" if self.family == "mgaussian" else "classes"
        return f"{self.family}, {method}, {self.n:,} × {self.p:,}, {self.outputs} {kind}"


class Job(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    folds: np.ndarray
    lambdas: np.ndarray


CASES = [
    Case("multinomial", 990, 10, 11, ("10-fold", "alo"), ("glmnet", "scikit-learn"), "vowel.csv"),
    Case("multinomial", 10_000, 50, 5, ("10-fold", "alo"), ("scikit-learn",)),
    Case("mgaussian", 400, 11, 4, ("10-fold",), ("himalaya",)),
    Case("mgaussian", 10_000, 100, 5, ("10-fold",), ("glmnet", "himalaya")),
    Case("binomial", 462, 9, 2, ("alo",), ("glmnet",)),
    Case("binomial", 5_000, 60, 2, ("alo",), ("glmnet", "scikit-learn")),
]


def make_job(case: Case, seed: int) -> Job:
    rng, n, p = np.random.default_rng(seed), case.n, case.p
    if case.file and (path := published(case.file)):
        table = np.genfromtxt(path, delimiter=",", names=True)
        X = np.column_stack([table[name] for name in table.dtype.names if name.startswith("x")])
        y = table["y"].astype(int)
    else:
        X = rng.normal(size=(n, 5)) @ rng.normal(0, 0.45, (5, p)) + rng.normal(size=(n, p))
        signal = X @ rng.normal(size=(p, case.outputs))
        y = 1.5 * signal / signal.std() + rng.gumbel(size=signal.shape)
        y = y if case.family == "mgaussian" else y.argmax(axis=1)
    return Job(X, y, rng.permutation(n) % 10, n * np.geomspace(100, 1e-4, 100))


def peer_seconds(peer: str, case: Case, job: Job) -> float:
    if peer == "glmnet":
        return glmnet_seconds(case, job)
    folds = PredefinedSplit(job.folds)
    if peer == "himalaya":
        model = RidgeCV(job.lambdas, fit_intercept=True, cv=folds)
    else:
        model = LogisticRegressionCV(alphas=2 * job.lambdas, cv=folds, scoring="neg_log_loss")
    with warnings.catch_warnings(action="ignore"):
        return best_time(lambda: model.fit(scale(job.X), job.y))


def glmnet_seconds(case: Case, job: Job) -> float:
    lambdas = job.lambdas * (1 if case.family == "mgaussian" else 2) / case.n
    with tempfile.TemporaryDirectory() as folder:
        for name, values in job._replace(lambdas=lambdas)._asdict().items():
            np.savetxt(Path(folder, name), values)
        script = Path(__file__).with_suffix(".R")
        command = [RSCRIPT, script, folder, case.family, str(BUDGET_SECONDS)]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)


def request(case: Case, job: Job, method: str, client: httpx.Client) -> Callable[[], dict]:
    """On an uploaded dataset."""
    features = {f"x{j}": column for j, column in enumerate(job.X.T)}
    targets = {f"y{k}": column for k, column in enumerate(np.atleast_2d(job.y.T))}
    data = {
        "dataset": ours.upload(client, ours.as_arrow(features | targets | {"fold": job.folds})),
        "target": list(targets) if case.family == "mgaussian" else "y0",
        "features": list(features),
    }
    validation = {"method": "alo"} if method == "alo" else given("fold")
    options = {"family": case.family, "lambdas": job.lambdas, "validation": validation}
    return ours.poster(client, "/v1/cv", {"data": data, **options})


def run(options: Options) -> None:
    show_head("Job", "Fastest peer's 10-fold", "Ours", "Ratio")
    with live_server() as (_, client):
        for case in CASES:
            if methods := [method for method in case.methods if options.only in case.name(method)]:
                compare(case, methods, make_job(case, options.seed), client)


def compare(case: Case, methods: list[str], job: Job, client: httpx.Client) -> None:
    theirs, peer = min((peer_seconds(peer, case, job), peer) for peer in case.peers)
    for method in methods:
        seconds = best_time(request(case, job, method, client))
        show(
            case.name(method), f"{theirs:.3g} {peer}", f"{seconds:.3g}", f"{theirs / seconds:.1f}×"
        )
