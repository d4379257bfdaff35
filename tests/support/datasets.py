"""Generated data."""

import numpy as np

FAMILIES = ["gaussian", "binomial"]
SHAPES = {"tall": (60, 5), "wide": (24, 40)}
ACCURACY = {"gaussian": 1e-9, "binomial": 1e-6}


def make(family="gaussian", shape="tall", seed=0, *, weights=False, offset=False, missing=False):
    """Correlated columns of uneven scale and location, with a noisy target."""
    n, p = SHAPES.get(shape, shape)
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + 0.6 * rng.normal(size=(n, 1))
    signal = X @ rng.normal(size=p) / np.sqrt(p) + rng.normal(size=n)
    data = {
        "X": X * rng.uniform(0.3, 5, p) + rng.normal(0, 3, p),
        "y": signal + 4 if family == "gaussian" else (signal > np.median(signal)).astype(int),
    }
    if weights:
        data["weights"] = rng.uniform(0.2, 3, n)
    if offset:
        data["offset"] = rng.normal(0, 0.5, n)
    if missing:
        data["X"][:, ::2][rng.random((n, (p + 1) // 2)) < 0.15] = np.nan
    return data


def rows_of(data, rows):
    return {name: np.asarray(values)[rows] for name, values in data.items()}


def with_column(data, column):
    return data | {"X": np.column_stack([data["X"], column])}


def dealt(data, k=4):
    """Folds that each hold both classes."""
    folds = np.empty(len(data["y"]), int)
    folds[np.argsort(data["y"], kind="stable")] = np.arange(len(folds)) % k
    return folds
