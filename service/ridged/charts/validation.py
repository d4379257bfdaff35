"""Held-out error against λ, and against the number of rows."""

from itertools import cycle
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from ridged.charts.grammar import (
    BLUE,
    DASHED,
    GREEN,
    ORANGE,
    PALE,
    PALETTE,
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
from ridged.charts.text import METRICS, figure, shown
from ridged.charts.thinning import some_lambdas
from ridged.compute.arrays import Floats
from ridged.compute.measures import MeasureName
from ridged.schemas.answers import CvAnswer, ErrorCurve
from ridged.schemas.arrays import Vector
from ridged.schemas.learning import LearningCurveAnswer

_MOST_LAMBDAS = 50
_MOST_TARGETS = 6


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
    return cv_curve(CvCurve.model_validate(answer.root), answer.root.model)


def cv_curve(curve: CvCurve, model: Any) -> Spec:
    chosen = [("Best", curve.lambda_min), ("Within 1 SE", curve.lambda_1se)]
    notes, colours = ["The held-out mean, ± one standard error (SE)"], [ORANGE, GREEN]
    if isinstance(model.lambda_, list):  # the mean curve's own choices were not used
        each = zip(model.targets, model.lambda_, strict=False)
        chosen = [(shown(name, 14), own) for name, own in each if own in curve.lambdas]
        chosen, colours = chosen[:_MOST_TARGETS], PALETTE[1:]
        notes.append("It averages the targets, and each chose its own λ.")
    some = some_lambdas(curve.lambdas, _MOST_LAMBDAS, [penalty for _, penalty in chosen])
    axis = LogAxis(curve.lambdas[some])
    x, y = axis.encoding("Penalty λ"), linear("y", METRICS[curve.measure])
    xs, mean = axis.at(curve.lambdas[some]), curve.mean[some]
    names = [f"{name}: λ = {figure(penalty)}" for name, penalty in chosen]
    rules = [
        layer(
            records(x=axis.at(penalty), series=name),
            mark("rule", strokeWidth=1.5, strokeDash=dashes),
            x=x,
            color=keyed(names, colours, columns=2),
        )
        for (_, penalty), name, dashes in zip(chosen, names, cycle(([1, 0], DASHED)))
    ]
    bars = _error_bars(xs, mean, curve.standard_error[some], x, y)
    line = mark("line", color=BLUE, strokeWidth=1.5, point={"color": BLUE, "size": 18})
    return {
        "title": heading("Cross-validation", *notes),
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
