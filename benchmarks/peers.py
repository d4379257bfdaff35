"""The libraries that ridged is measured against, each in a process of its own."""

import multiprocessing
import os
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from himalaya.kernel_ridge import KernelRidgeCV
from himalaya.ridge import RidgeCV as HimalayaRidgeCV
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.cases import Job
from benchmarks.timing import BUDGET_SECONDS, best_time

RSCRIPT = Path(__file__).parents[1] / ".tools/r/bin/Rscript"
_MEASURES = {"misclassification": "class", "brier": "mse"}  # as glmnet calls them


@dataclass(frozen=True)
class PeerResult:
    name: str
    seconds: float
    last_coefficients: np.ndarray | None = None  # at the smallest λ


def run_peers(job: Job) -> list[PeerResult]:
    case, peers = job.case, []
    if case.family == "binomial":
        peers.append(("scikit-learn", _logistic_cv))
    elif case.method == "loo":
        peers.append(("scikit-learn", _ridge_loo))
    elif case.n <= 1000:  # it holds a test × training matrix per λ
        peers.append(("himalaya", _himalaya))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        results = [
            PeerResult(name, process.submit(_timed, fit, job).result()) for name, fit in peers
        ]
    return [*results, glmnet(job)] if case.method == "kfold" else results


def _timed(fit: Callable[[Job, np.ndarray], object], job: Job) -> float:
    """With the number of BLAS threads that suits the peer. These scale once, not per fold."""
    warnings.simplefilter("ignore")
    times = []
    for threads in {1, os.cpu_count()}:
        with threadpool_limits(threads):
            times.append(best_time(lambda: fit(job, StandardScaler().fit_transform(job.X))))
    return min(times)


def _ridge_loo(job: Job, Z: np.ndarray) -> object:
    return RidgeCV(alphas=job.lambdas).fit(Z, job.y)


def _himalaya(job: Job, Z: np.ndarray) -> object:
    model = KernelRidgeCV if job.case.p > job.case.n else HimalayaRidgeCV
    return model(job.lambdas, fit_intercept=True, cv=PredefinedSplit(job.folds)).fit(
        Z, job.y[:, None]
    )


def _logistic_cv(job: Job, Z: np.ndarray) -> object:
    folds = PredefinedSplit(job.folds)
    return LogisticRegressionCV(alphas=2 * job.lambdas, cv=folds, scoring="neg_log_loss").fit(
        Z, job.y
    )


def glmnet(job: Job) -> PeerResult:
    """Where most of the matrix is 0, in the quicker of its dense and sparse forms."""
    forms = [False, True] if (job.X == 0).mean() > 0.5 else [False]
    return min((_glmnet(job, sparse) for sparse in forms), key=lambda result: result.seconds)


def _glmnet(job: Job, sparse: bool) -> PeerResult:
    family, measure = job.case.family, job.options.get("measure", "default")
    arrays = {"X": job.X, "y": job.y, "folds": job.folds, "weights": job.weights}
    if job.lambdas is not None:
        total = job.case.n if job.weights is None else job.weights.sum()
        arrays["lambdas"] = job.lambdas * (job.y.std() if family == "gaussian" else 2) / total
    with tempfile.TemporaryDirectory() as folder:
        for name, values in arrays.items():
            if values is not None:
                values.astype(float).tofile(Path(folder, name))
        if sparse:
            Path(folder, "sparse").touch()
        arguments = [folder, family, _MEASURES.get(measure, measure), str(BUDGET_SECONDS)]
        command = [RSCRIPT, Path(__file__).with_name("glmnet.R"), *arguments]
        seconds = float(subprocess.run(command, capture_output=True, check=True).stdout)
        return PeerResult("glmnet", seconds, np.fromfile(Path(folder, "last")))
