"""Gather what a model's report draws, while the rows and their factorisation are at hand."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from ridged.charts import trace
from ridged.charts.thinning import evenly, rounded, some_lambdas
from ridged.compute import operating
from ridged.compute.arrays import Floats
from ridged.compute.grid import spectrum_grid, while_certified
from ridged.compute.problem import LEAST_SQUARES, Sample
from ridged.compute.solver import Solver, fit_at
from ridged.errors import RidgedError
from ridged.operations.scoring import output_names
from ridged.operations.task import Task
from ridged.schemas.answers import Fitted, Validated
from ridged.schemas.diagnostics import (
    MOST_OUTPUTS,
    ClassCurves,
    Diagnostics,
    Residuals,
    ScoredRows,
    Trace,
)
from ridged.tables.spelling import spelled

_LAMBDAS = 25
_FEW_LAMBDAS = 8
_LINES = 10
_POINTS = 300
_BINS = 24
_MOST_ROWS = 1_000_000  # that are drawn; ranking them takes a dozen vectors
_ROC_POINTS = 101
_TRIFLE = 1e9  # operations that nobody waits for
_FAILURES = (RidgedError, ValidationError, np.linalg.LinAlgError)
_MOST_FOLDS = 20  # beyond which a second visit to each may mean factorising it again


@dataclass(frozen=True)
class Evidence:
    """What a fit leaves behind."""

    solver: Solver
    # Makes the linear predictors, with NaN for a row that was never held out.
    out_of_fold: Callable[[], Floats] | None = None
    folds: int = 0


def gathered(task: Task, answer: Fitted, evidence: Evidence) -> Diagnostics:
    """A part that cannot be made is left out: it must never cost the caller the model."""
    found = Diagnostics()
    with suppress(*_FAILURES):
        found.rows, y, weights, predictor = _predicted(task, answer, evidence)
        if task.classes:
            found.classes = _classes(task, y, weights, predictor)
        else:
            names = getattr(answer.model, "targets", [None])[:MOST_OUTPUTS]
            each = zip(names, np.atleast_2d(y), np.atleast_2d(predictor), strict=False)
            found.residuals = [_residuals(*target, weights) for target in each]
    with suppress(*_FAILURES):  # last, since a solver remembers only its latest fit
        found.trace = _trace(task, answer, evidence.solver)
    return found


def _trace(task: Task, answer: Fitted, solver: Solver) -> Trace | None:
    """Where each λ takes a fit of its own, there is a coarse one after cv, and none after a fit."""
    own = np.ravel(answer.model.lambda_)
    factorised = task.problem.family in LEAST_SQUARES and answer.model.df is not None
    cheap = factorised or task.flops(lambdas=_LAMBDAS) < _TRIFLE
    if isinstance(answer, Validated):
        lambdas = answer.lambdas
    elif cheap:
        lambdas = np.append(spectrum_grid(solver), own)
    else:
        return None
    lambdas = lambdas[some_lambdas(lambdas, _LAMBDAS if cheap else _FEW_LAMBDAS, own[:1])]
    lambdas, fit = while_certified(solver.fit, lambdas)
    slopes = np.moveaxis(fit.solution.space.slopes(fit.solution.coordinates), -1, 0)
    outputs = [name for names in output_names(task.target).values() for name in names]
    sizes = abs(answer.model.standardized_coefficients)
    return trace.thinned(lambdas, fit.df, slopes, task.names, outputs, lines=_LINES, sizes=sizes)


def _predicted(
    task: Task, answer: Fitted, evidence: Evidence
) -> tuple[ScoredRows, Floats, Floats, Floats]:
    """The most honest predictions there are: which, with their y, weights and linear predictors."""
    if task.test or not evidence.out_of_fold or evidence.folds > _MOST_FOLDS:
        sample = task.test or task.problem.sample
        predictor = _predictor(sample, answer, evidence.solver)
        which: ScoredRows = "test" if task.test else "training"
    else:
        which, sample, predictor = "out_of_fold", task.problem.sample, evidence.out_of_fold()
    rows = np.flatnonzero(~np.isnan(np.atleast_2d(predictor)[0]))
    if len(rows) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
    return which, sample.y[..., rows], sample.weights[rows], predictor[..., rows]


def _predictor(sample: Sample, answer: Fitted, solver: Solver) -> Floats:
    solution = fit_at(solver, answer.model.lambda_).solution.on(sample.design)
    return solution.predict(sample.rows)[..., 0] + sample.offset


def _residuals(target: str | None, y: Floats, fitted: Floats, weights: Floats) -> Residuals:
    residuals = y - fitted
    some = np.random.default_rng(0).choice(len(y), min(len(y), _POINTS), replace=False)
    some = some[np.argsort(fitted[some])]  # so that their order says nothing of the rows'
    low, width = residuals.min(), np.ptp(residuals) / _BINS or 1.0
    bins = np.clip(((residuals - low) / width).astype(np.intp), 0, _BINS - 1)
    return Residuals(
        target=target,
        fitted=rounded(fitted[some]),
        residuals=rounded(residuals[some]),
        edges=rounded(low + width * np.arange(_BINS + 1)),
        shares=_shares(np.bincount(bins, weights, _BINS) / weights.sum()),
    )


def _classes(task: Task, y: Floats, weights: Floats, predictor: Floats) -> list[ClassCurves]:
    """For the positive class, or for the commonest of several."""
    assert task.classes
    if y.ndim == 1:
        found = {1: operating.curves(y, weights, predictor, task.decision)}
    else:
        commonest = np.sort(np.argsort(-(y @ weights), kind="stable")[:MOST_OUTPUTS]).tolist()
        each = operating.against_the_rest(y, weights, predictor)
        found = {own: each[own] for own in commonest}
    return [_curves(spelled(task.classes[own]), curves) for own, curves in found.items() if curves]


def _curves(label: str, curves: operating.Curves) -> ClassCurves:
    roc, calibration = curves.roc, curves.calibration
    some = evenly(len(roc.thresholds), _ROC_POINTS)
    return ClassCurves(
        label=label,
        auc=roc.area,
        false_positive_rate=_shares(roc.false_positive_rate[some]),
        true_positive_rate=_shares(roc.true_positive_rate[some]),
        predicted=_shares(calibration.predicted),
        observed=_shares(calibration.observed),
    )


def _shares(values: Floats) -> list[float]:
    return [round(value, 4) for value in values.tolist()]
