"""Held-out error against λ, and against the number of rows."""

from typing import Self

import numpy as np
from pydantic import model_validator

from ridged.charts.grammar import (
    BLUE,
    DASHED,
    GREEN,
    ORANGE,
    PALE,
    LogAxis,
    Spec,
    field,
    heading,
    keyed,
    layer,
    linear,
    mark,
    records,
)
from ridged.charts.text import METRICS, figure
from ridged.charts.thinning import some_lambdas
from ridged.compute.arrays import Floats
from ridged.compute.measures import MeasureName
from ridged.schemas.answers import CvAnswer, ErrorCurve
from ridged.schemas.arrays import Vector
from ridged.schemas.learning import LearningCurveAnswer

_MOST_LAMBDAS = 50


class CvCurve(ErrorCurve):
    """The part of an answer, or of a model's provenance, that is drawn."""

    lambdas: Vector
    measure: MeasureName

    @model_validator(mode="after")
    def _drawable(self) -> Self:
        if not 0 < len(self.lambdas) == len(self.mean) == len(self.standard_error):
            raise ValueError("Expected a mean and a standard error for each λ.")
        if not np.isin([self.lambda_min, self.lambda_1se], self.lambdas).all():
            raise ValueError("Expected the chosen λ among `lambdas`.")
        if self.lambdas.min() < 0:
            raise ValueError("Expected no λ below 0.")
        return self


def of_cv(answer: CvAnswer) -> Spec:
    return cv_curve(CvCurve.model_validate(answer.root))


def cv_curve(curve: CvCurve) -> Spec:
    chosen = [curve.lambda_min, curve.lambda_1se]
    some = some_lambdas(curve.lambdas, _MOST_LAMBDAS, chosen)
    axis = LogAxis(curve.lambdas[some])
    x, y = axis.encoding("Penalty λ"), linear("y", METRICS[curve.measure])
    xs, mean = axis.at(curve.lambdas[some]), curve.mean[some]
    names = [f"Best: λ = {figure(chosen[0])}", f"Within 1 SE: λ = {figure(chosen[1])}"]
    rules = [
        layer(
            records(x=axis.at(penalty), series=name),
            mark("rule", strokeWidth=1.5, strokeDash=dashes),
            x=x,
            color=keyed(names, [ORANGE, GREEN]),
        )
        for penalty, name, dashes in zip(chosen, names, ([1, 0], DASHED), strict=True)
    ]
    bars = _error_bars(xs, mean, curve.standard_error[some], x, y)
    line = mark("line", color=BLUE, strokeWidth=1.5, point={"color": BLUE, "size": 18})
    return {
        "title": heading("Cross-validation", "The held-out mean, ± one standard error (SE)"),
        "layer": [bars, *rules, layer(records(x=xs, y=mean), line, x=x, y=y)],
    }


def of_learning_curve(answer: LearningCurveAnswer) -> Spec:
    axis, names = LogAxis(answer.sample_sizes), ["Held out", "Training"]
    x, y = axis.encoding("Training rows"), linear("y", METRICS[answer.measure])
    xs = axis.at(answer.sample_sizes)
    rows = records(x=xs, y=answer.mean, series=names[0])
    rows += records(x=xs, y=answer.training_errors, series=names[1])
    lines = layer(rows, mark("line"), x=x, y=y, color=keyed(names))
    points = layer(rows, mark("point"), x=x, y=y, color=field("series", "nominal"))
    return {
        "title": heading("Learning curve", "Bars are ± one standard error."),
        "layer": [_error_bars(xs, answer.mean, answer.standard_error, x, y), lines, points],
    }


def _error_bars(xs: Floats, mean: Floats, errors: Floats, x: Spec, y: Spec) -> Spec:
    rows = records(x=xs, y=mean - errors, y2=mean + errors)
    return layer(rows, mark("rule", color=PALE, strokeWidth=2), x=x, y=y, y2={"field": "y2"})
