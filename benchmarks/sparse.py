"""Cross-validate 100 λ on sparse data, beside cv.glmnet on a dgCMatrix, with peak memory."""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy import sparse

from benchmarks.ours import poster
from benchmarks.peers import RSCRIPT
from benchmarks.tables import Options, show, show_head
from benchmarks.timing import best_time
from tests.support.calls import given
from tests.support.server import live_server, workers_of

FOLDS = 3  # with ten, the peer alone takes minutes
LAMBDAS = np.geomspace(1e7, 1e1, 100)


class Job(NamedTuple):
    X: sparse.csr_array
    y: np.ndarray
    data: dict  # as it is sent
    family: str

    @property
    def folds(self) -> np.ndarray:
        return np.arange(len(self.y)) % FOLDS


def scattered(n: int, p: int, family: str, rng: np.random.Generator) -> Job:
    """At 0.1% density."""
    X = sparse.random_array((n, p), density=0.001, format="csr", rng=rng)
    X.data = X.data.round(4)
    y = _target(X, family, rng)
    return Job(X, y, {"X": _parts(X), "y": y}, family)


def levelled(n: int, levels: int, family: str, rng: np.random.Generator) -> Job:
    """One column of levels, some far commoner than others, and five numeric ones."""
    shares = 1 / np.arange(10, levels + 10)
    codes, numbers = (
        rng.choice(levels, n, p=shares / shares.sum()),
        rng.normal(size=(n, 5)).round(4),
    )
    indicators = sparse.csr_array((np.ones(n), codes, np.arange(n + 1)), (n, levels))
    X = sparse.hstack([sparse.csr_array(numbers), indicators], "csr")
    y = _target(X, family, rng)
    columns = {f"x{j}": column for j, column in enumerate(numbers.T)} | {"shop": codes, "y": y}
    return Job(X, y, {"columns": columns, "target": "y", "categorical": ["shop"]}, family)


JOBS: dict[str, Callable[[np.random.Generator], Job]] = {
    "gaussian, 20,000 × 100,000 at 0.1%": partial(scattered, 20_000, 100_000, "gaussian"),
    "gaussian, 200,000 rows of 5,000 levels": partial(levelled, 200_000, 5000, "gaussian"),
    "binomial, 4,000 × 20,000 at 0.1%": partial(scattered, 4000, 20_000, "binomial"),
    "binomial, 20,000 rows of 2,000 levels": partial(levelled, 20_000, 2000, "binomial"),
}


def run(options: Options) -> None:
    show_head(
        f"job, {FOLDS} folds",
        "cv.glmnet (s)",
        "ridged over HTTP (s)",
        "ratio",
        "worker's peak (MB)",
    )
    for name, make in JOBS.items():
        if options.only in name:
            job = make(np.random.default_rng(options.seed))
            theirs, (ours, peak) = _glmnet(job), _ours(job)
            show(name, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}×", peak)


def _target(X: sparse.csr_array, family: str, rng: np.random.Generator) -> np.ndarray:
    signal = X @ rng.normal(size=X.shape[1])
    y = signal / signal.std() + rng.normal(size=len(signal))
    return y.round(4) if family == "gaussian" else (y > 0).astype(int)


def _parts(X: sparse.csr_array) -> dict:
    return {name: getattr(X, name) for name in ("data", "indices", "indptr", "shape")}


def _ours(job: Job) -> tuple[float, str]:
    """On a fresh server, so that the peak is this job's."""
    options = {"family": job.family, "lambdas": LAMBDAS, "validation": given(job.folds)}
    with live_server("--workers", "1") as (server, client):
        seconds = best_time(poster(client, "/v1/cv", {"data": job.data, **options}))
        peaks = [_peak_kilobytes(worker.pid) for worker in workers_of(server)]
    return seconds, f"{max(peaks) / 1024:,.0f}" if any(peaks) else "unknown"


def _peak_kilobytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status")  # Linux only
    return int(status.read_text().split("VmHWM:")[1].split()[0]) if status.exists() else 0


def _glmnet(job: Job) -> float:
    lambdas = LAMBDAS * (job.y.std() if job.family == "gaussian" else 2) / len(job.y)
    arrays = _parts(job.X) | {"y": job.y, "folds": job.folds, "lambdas": lambdas}
    with TemporaryDirectory() as folder:
        for name, values in arrays.items():
            np.asarray(values, float).tofile(Path(folder, name))
        command = [RSCRIPT, Path(__file__).with_suffix(".R"), folder, job.family]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)
