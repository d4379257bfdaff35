"""The jobs that are timed, and their generated data."""

from dataclasses import dataclass, field

import numpy as np

FOLDS = 10


@dataclass(frozen=True)
class Case:
    family: str
    method: str  # "kfold" or "loo"
    n: int
    p: int
    target: float = 0  # the ratio aimed for

    @property
    def name(self) -> str:
        job = "least squares" if self.family == "gaussian" else "binomial"
        method = f"{FOLDS}-fold" if self.method == "kfold" else "leave-one-out"
        return f"{job}, {method}, {self.n:,} × {self.p:,}"


@dataclass(frozen=True)
class Job:
    case: Case
    X: np.ndarray  # as the peers need it: coded, and without gaps
    y: np.ndarray
    folds: np.ndarray
    lambdas: np.ndarray | None  # None for each side's automatic grid
    table: dict[str, list]  # as it comes, with the target as y; empty if that is just X and y
    weights: np.ndarray | None = None
    options: dict = field(default_factory=dict)

    @classmethod
    def of(cls, case: Case, X: np.ndarray, y: np.ndarray, seed: int, **more: object) -> Job:
        high, low = (1000, 0.01) if case.p > case.n else (100, 1e-4)
        usual = {
            "folds": np.random.default_rng([seed, 1]).permutation(case.n) % FOLDS,
            "lambdas": case.n * np.geomspace(high, low, 100),
            "table": {},
        }
        return cls(case, np.ascontiguousarray(X, float), y.astype(float), **usual | more)

    @classmethod
    def of_table(cls, family: str, table: dict[str, list], seed: int) -> Job:
        X, y = _coded(table), np.array(table["y"])
        y = y if family == "gaussian" else y == max(table["y"])
        return cls.of(Case(family, "kfold", *X.shape), X, y, seed, table=table)

    def columns(self) -> dict:
        return self.table or {f"x{j}": column for j, column in enumerate(self.X.T)} | {"y": self.y}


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


def make_job(case: Case, seed: int) -> Job:
    return Job.of(case, *generated(case, np.random.default_rng(seed)), seed)


def generated(case: Case, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Five shared factors plus noise, with uneven scales and offsets."""
    n, p = case.n, case.p
    X = rng.normal(size=(n, 5)) @ rng.normal(0, 0.45, (5, p)) + rng.normal(size=(n, p))
    signal = X @ rng.normal(size=p)
    signal *= 2 / signal.std()
    noise = rng.normal(size=n) if case.family == "gaussian" else rng.logistic(size=n)
    y = signal + noise if case.family == "gaussian" else signal + noise > 0
    return X * rng.lognormal(0, 1, p) + rng.normal(0, 5, p), y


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
