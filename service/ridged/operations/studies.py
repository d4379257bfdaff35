"""Simulations that show why a penalty helps."""

from typing import Any

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.studies.bias_variance import BiasVariance, Decomposition, Learner, Run, Tally
from ridged.compute.studies.descent import Schedule
from ridged.compute.studies.overfitting import Cell, Overfitting
from ridged.compute.studies.ridge import Objective
from ridged.compute.studies.targets import CurveTarget, PlaneTarget, Target, legendre_terms
from ridged.notices import Notice
from ridged.operations.context import Context
from ridged.schemas import studies as schemas

_X = np.arange(-100, 101) / 100  # where curves are drawn
_ESTIMATES = tuple(schemas.MonteCarloErrors.model_fields)
_REMEDY = "Ask for fewer runs, sample sizes, learners, examples or cells, or for smaller ones."
_NUMBERS_PER_RECORD = 50  # a small object costs the memory of as many numbers in an array
_SHAKY = 0.25  # of a figure's size: a standard error beyond which the figure is a rough guess


def bias_variance(
    request: schemas.BiasVarianceRequest, context: Context
) -> schemas.BiasVarianceAnswer:
    """Fit learners to many samples from a known target, and split their error into its parts.

    Several sample sizes give learning curves, several λ the trade-off between bias and variance,
    and several `epochs` the effect of stopping gradient descent early.
    """
    target = _target(request.target, request.seed)
    learners = [_learner(settings, target) for settings in request.learners]
    studies = [
        BiasVariance(
            target,
            learners,
            request.noise_variance,
            n,
            request.runs,
            request.examples,
            request.seed,
        )
        for n in request.sample_sizes
    ]
    work, numbers = sum(study.work for study in studies), sum(map(_answer_numbers, studies))
    context.admit(flops=work, answer_numbers=numbers, remedy=_REMEDY)

    results, singular_fits = [], 0
    for study in studies:
        tally = study.simulate()
        singular_fits += tally.singular_fits
        results += [_result(study, tally, *learner) for learner in enumerate(request.learners)]
    # Noiseless fits of a target that the learner can express have errors of rounding only.
    floor = 1e-20 * float(target.coefficients @ target.coefficients)
    shaky = sum(r.standard_errors.e_out > _SHAKY * r.e_out + floor for r in results)
    return schemas.BiasVarianceAnswer.model_validate(
        {
            "runs": request.runs,
            "target_coefficients": target.coefficients,
            "results": results,
            "warnings": _warnings(singular_fits, shaky),
        }
    )


def overfitting(request: schemas.OverfittingRequest, context: Context) -> schemas.OverfittingAnswer:
    """Measure how much worse a complex polynomial predicts than a simple one.

    Overfitting grows with noise and with the target's complexity, and falls with the sample size
    and with a penalty.
    """
    simple = Objective(request.simple_degree + 1)
    complex_ = Objective(request.complex_degree + 1, request.lambda_)
    variances, degrees = request.noise_variances, request.target_degrees
    studies = [
        Overfitting(simple, complex_, variances, degrees, n, request.runs, request.seed)
        for n in request.sample_sizes
    ]
    numbers = _NUMBERS_PER_RECORD * len(studies) * len(variances) * len(degrees)
    context.admit(flops=sum(s.work for s in studies), answer_numbers=numbers, remedy=_REMEDY)
    context.limits.check("max_cells", studies[0].numbers_held, "numbers held at once", _REMEDY)

    cells: list[Cell] = []
    singular_fits = 0
    for study in studies:
        differences = study.simulate()
        singular_fits += differences.singular_fits
        cells += study.cells(differences)
    # A difference may well be near 0, so it is judged against the variance of y as well.
    shaky = sum(c.standard_error > _SHAKY * max(abs(c.mean), 1 + c.noise_variance) for c in cells)
    return schemas.OverfittingAnswer.model_validate(
        {**dict(request), "cells": cells, "warnings": _warnings(singular_fits, shaky)}
    )


def _target(asked: schemas.StudyTarget, seed: int) -> Target:
    match asked:
        case schemas.SineTarget():
            return CurveTarget.sine()
        case schemas.LegendreTarget():
            return CurveTarget.random(asked.degree, seed)
        case schemas.PolynomialTarget():
            return CurveTarget.of_powers(np.array(asked.coefficients, float))
        case schemas.LinearTarget():
            return PlaneTarget.random(asked.features, asked.correlation, seed)


def _learner(asked: schemas.StudyLearner, target: Target) -> Learner:
    p = len(target.coefficients) if asked.degree is None else asked.degree + 1
    objective = Objective(p, asked.lambda_, asked.penalize_intercept)
    if asked.epochs is None or asked.learning_rate is None:
        return Learner(objective)
    return Learner(objective, Schedule(asked.epochs, asked.learning_rate))


def _answer_numbers(study: BiasVariance) -> int:
    result, example = _NUMBERS_PER_RECORD, _NUMBERS_PER_RECORD + study.p
    if isinstance(study.target, CurveTarget):
        result += len(schemas.HypothesisCurves.model_fields) * len(_X)
        example += 2 * study.n + len(_X)
    return len(study.learners) * (result + study.examples * example)


def _result(
    study: BiasVariance, tally: Tally, learner: int, settings: schemas.StudyLearner
) -> schemas.BiasVarianceResult:
    parts, p = study.decompose(tally, learner), study.learners[learner].objective.p
    estimates = {name: getattr(parts, name) for name in _ESTIMATES}
    curves, terms = None, None
    if isinstance(study.target, CurveTarget):
        terms = legendre_terms(_X, study.p)
        curves = _curves(study.target, parts, terms)
    return schemas.BiasVarianceResult.model_validate(
        {
            "n": study.n,
            "learner": dict(settings),
            **{name: estimate.value for name, estimate in estimates.items()},
            "noise": study.noise_variance,
            "deterministic_noise": parts.deterministic_noise,
            "standard_errors": {name: each.standard_error for name, each in estimates.items()},
            "curves": curves,
            "examples": [_example(run, learner, p, terms) for run in tally.examples],
        }
    )


def _curves(target: CurveTarget, parts: Decomposition, terms: Floats) -> dict[str, Floats]:
    mean = parts.mean @ terms
    deviation = np.sqrt(np.maximum(np.sum(terms * (parts.covariance @ terms), axis=0), 0))
    return {
        "x": _X,
        "target": target.at(_X),
        "best": parts.best @ terms,
        "mean": mean,
        "lower": mean - deviation,
        "upper": mean + deviation,
    }


def _example(run: Run, learner: int, p: int, terms: Floats | None) -> dict[str, Any]:
    coefficients = run.coefficients[learner]
    drawn = {} if terms is None else {"x": run.x, "y": run.y, "fitted": coefficients @ terms}
    errors = {"e_in": run.e_in[learner], "e_out": run.e_out[learner]}
    return {"coefficients": coefficients[:p], **drawn, **errors}


def _warnings(singular_fits: int, shaky_means: int) -> list[Notice]:
    notices = [
        Notice(
            "rank_deficient",
            "Some samples determine their fit to fewer than four digits, and directions lost to "
            "rounding were left out. Use more points, a lower degree or a larger λ.",
            count=singular_fits,
        ),
        Notice(
            "unsettled_mean",
            "A few runs rule some of the means, so those and their standard errors are rough. "
            "Use more runs. With few points for the degree, only more points or a larger λ helps.",
            count=shaky_means,
        ),
    ]
    return [notice for notice in notices if notice.count]
