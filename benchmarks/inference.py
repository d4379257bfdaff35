"""Inference and diagnostics through HTTP on uploaded data, beside statsmodels and scikit-learn."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import statsmodels.api as sm
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import cross_val_predict, learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.outliers_influence import variance_inflation_factor

from benchmarks.ours import as_arrow, poster, upload
from benchmarks.tables import Options, show, show_head
from benchmarks.timing import best_time
from tests.support.datasets import make
from tests.support.server import live_server

SHAPES = [(500, 10), (20_000, 50)]
LAMBDAS = np.logspace(3, -2, 20)


def t_intervals(X, y):
    return sm.OLS(y, sm.add_constant(X)).fit().conf_int()


def z_intervals(X, y):
    return sm.Logit(y, sm.add_constant(X)).fit(disp=False).conf_int()


def inflation(X, _):
    terms = sm.add_constant(X)
    return [variance_inflation_factor(terms, column) for column in range(1, terms.shape[1])]


def curves(X, y):
    model = make_pipeline(StandardScaler(), LogisticRegression(alpha=2))
    chances = cross_val_predict(model, X, y, cv=10, method="predict_proba")[:, 1]
    calibration = partial(calibration_curve, n_bins=10, strategy="quantile")
    return [f(y, chances) for f in (metrics.roc_curve, metrics.precision_recall_curve, calibration)]


def learning(X, y):
    model = make_pipeline(StandardScaler(), RidgeCV(LAMBDAS))
    return learning_curve(model, X, y, cv=10, train_sizes=np.geomspace(1 / 30, 1, 8))


INFERENCE, LOGISTIC = {"lambda": 0, "include": ["inference"]}, {"family": "binomial"}
CURVES = LOGISTIC | {"lambdas": [1], "include": ["curves"]}
JOBS: list[tuple[str, str, Callable, str, dict]] = [
    ("t intervals", "statsmodels", t_intervals, "fit", INFERENCE),
    ("z intervals", "statsmodels", z_intervals, "fit", INFERENCE | LOGISTIC),
    ("VIF at λ = 0", "statsmodels", inflation, "path", {"lambdas": [0], "include": ["vif"]}),
    ("Out-of-fold curves", "scikit-learn", curves, "cv", CURVES),
    ("Learning curve", "scikit-learn", learning, "studies/learning-curve", {"lambdas": LAMBDAS}),
]


def run(options: Options) -> None:
    show_head("Job", "Peer", "Seconds", "ridged", "Ratio")
    with live_server() as (_, client):
        for (n, p), (job, peer, theirs, path, request) in product(SHAPES, JOBS):
            if options.only not in (name := f"{job}, {n:,} × {p}"):
                continue
            X, y = make(request.get("family", "gaussian"), (n, p), options.seed).values()
            table = as_arrow({f"x{j}": column for j, column in enumerate(X.T)} | {"y": y})
            data = {"dataset": upload(client, table), "target": "y"}
            ours = best_time(poster(client, f"/v1/{path}", request | {"data": data}))
            seconds = best_time(partial(theirs, X, y))
            show(name, peer, f"{seconds:.3g}", f"{ours:.3g}", f"{seconds / ours:.1f}×")
