"""The jobs that are timed, and their data."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits

FOLDS = 10


@dataclass(frozen=True)
class Case:
    family: str
    method: str  # "kfold" or "loo"
    n: int
    p: int
    target: float  # the ratio aimed for
    source: str = ""  # generated, unless it names real data

    @property
    def name(self) -> str:
        job = "least squares" if self.family == "gaussian" else "binomial"
        method = f"{FOLDS}-fold" if self.method == "kfold" else "leave-one-out"
        return f"{job}, {method}, {self.source + ' ' if self.source else ''}{self.n:,} × {self.p:,}"


@dataclass(frozen=True)
class Job:
    case: Case
    X: np.ndarray
    y: np.ndarray
    folds: np.ndarray
    lambdas: np.ndarray


GENERATED = [
    Case("gaussian", "kfold", 400, 11, 7),
    Case("gaussian", "kfold", 100_000, 100, 70),
    Case("gaussian", "kfold", 5_000, 1_000, 25),
    Case("gaussian", "kfold", 500, 20_000, 2.5),
    Case("gaussian", "loo", 100_000, 100, 50),
    Case("gaussian", "loo", 5_000, 1_000, 25),
    Case("gaussian", "loo", 500, 20_000, 2),
    Case("binomial", "kfold", 462, 9, 2),
    Case("binomial", "kfold", 5_000, 60, 8),
    Case("binomial", "kfold", 50_000, 100, 10),
    Case("binomial", "kfold", 2_000, 500, 5),
    Case("binomial", "kfold", 200, 5_000, 18),
]
REAL = [
    Case("binomial", "kfold", 4_601, 57, 5, "spam"),
    Case("binomial", "kfold", 1_797, 64, 5, "digits"),
    Case("binomial", "kfold", 569, 30, 5, "cancer"),
]


def make_job(case: Case, seed: int, spam: str | None = None) -> Job:
    rng = np.random.default_rng(seed)
    X, y = _real(case.source, spam) if case.source else _generated(case, rng)
    high, low = (1000, 0.01) if case.p > case.n else (100, 1e-4)
    lambdas = case.n * np.geomspace(high, low, 100)
    folds = rng.permutation(case.n) % FOLDS
    return Job(case, np.ascontiguousarray(X, float), y.astype(float), folds, lambdas)


def _generated(case: Case, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Five shared factors plus noise, with uneven scales and offsets."""
    n, p = case.n, case.p
    X = rng.normal(size=(n, 5)) @ rng.normal(0, 0.45, (5, p)) + rng.normal(size=(n, p))
    signal = X @ rng.normal(size=p)
    signal *= 2 / signal.std()
    noise = rng.normal(size=n) if case.family == "gaussian" else rng.logistic(size=n)
    y = signal + noise if case.family == "gaussian" else signal + noise > 0
    return X * rng.lognormal(0, 1, p) + rng.normal(0, 5, p), y


def _real(source: str, spam: str | None) -> tuple[np.ndarray, np.ndarray]:
    if source == "spam":
        table = np.loadtxt(spam, delimiter=",", skiprows=1, comments=None)
        return table[:, 1:-1], table[:, -1]
    X, y = (load_digits if source == "digits" else load_breast_cancer)(return_X_y=True)
    return X, y == 8 if source == "digits" else y
