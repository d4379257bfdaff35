"""The jobs that are timed, and their data."""

from dataclasses import dataclass

import numpy as np
from pyarrow import csv
from sklearn.datasets import load_breast_cancer, load_digits

from benchmarks.tables import published

FOLDS = 10


@dataclass(frozen=True)
class Case:
    family: str
    method: str  # "kfold" or "loo"
    n: int
    p: int
    target: float  # the ratio aimed for
    source: str = ""  # generated, unless it names real data
    file: str = ""  # where that is a published table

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
    table: dict[str, list] | None = None  # as it comes, where X is its coding for the peers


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
    Case("binomial", "kfold", 4_601, 57, 5, "spam", "spam.csv"),
    Case("binomial", "kfold", 1_797, 64, 5, "digits"),
    Case("binomial", "kfold", 569, 30, 5, "cancer"),
    Case("gaussian", "kfold", 2_930, 79, 8, "Ames", "AmesHousing.tsv"),
]


def make_job(case: Case, seed: int) -> Job:
    rng, table = np.random.default_rng(seed), _ames(case) if case.source == "Ames" else None
    if table:
        X, y = _coded(table), np.array(table["y"])
    else:
        X, y = _real(case) if case.source else generated(case, rng)
    high, low = (1000, 0.01) if case.p > case.n else (100, 1e-4)
    lambdas = case.n * np.geomspace(high, low, 100)
    folds = rng.permutation(case.n) % FOLDS
    return Job(case, np.ascontiguousarray(X, float), y.astype(float), folds, lambdas, table)


def generated(case: Case, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Five shared factors plus noise, with uneven scales and offsets."""
    n, p = case.n, case.p
    X = rng.normal(size=(n, 5)) @ rng.normal(0, 0.45, (5, p)) + rng.normal(size=(n, p))
    signal = X @ rng.normal(size=p)
    signal *= 2 / signal.std()
    noise = rng.normal(size=n) if case.family == "gaussian" else rng.logistic(size=n)
    y = signal + noise if case.family == "gaussian" else signal + noise > 0
    return X * rng.lognormal(0, 1, p) + rng.normal(0, 5, p), y


def _real(case: Case) -> tuple[np.ndarray, np.ndarray]:
    if case.source == "spam":
        table = np.loadtxt(published(case.file), delimiter=",", skiprows=1, comments=None)
        return table[:, 1:-1], table[:, -1]
    X, y = (load_digits if case.source == "digits" else load_breast_cancer)(return_X_y=True)
    return X, y == 8 if case.source == "digits" else y


def _ames(case: Case) -> dict[str, list]:
    blanks = csv.ConvertOptions(null_values=[""], strings_can_be_null=True)
    table = csv.read_csv(published(case.file), None, csv.ParseOptions(delimiter="\t"), blanks)
    return table.drop_columns(["Order", "PID"]).rename_columns({"SalePrice": "y"}).to_pydict()


def _coded(table: dict[str, list]) -> np.ndarray:
    """Gaps filled with the mean, and an indicator per level, or one for two."""
    columns = []
    for cells in (cells for name, cells in table.items() if name != "y"):
        if any(isinstance(cell, str) for cell in cells):
            texts = np.array(["\uffff" if cell is None else cell.strip() for cell in cells])
            levels = np.unique(texts)
            columns += [texts == level for level in levels[len(levels) == 2 :]]
        else:
            values = np.array(cells, float)
            columns.append(np.where(np.isnan(values), np.nanmean(values), values))
    return np.array(columns, float).T
