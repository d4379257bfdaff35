"""From linear predictors to what a caller sees: predictions and metrics in the target's terms."""

from dataclasses import replace

import numpy as np

from ridged.compute import metrics
from ridged.compute.arrays import Floats
from ridged.compute.measures import Decision, Measure, probability
from ridged.compute.problem import Sample
from ridged.errors import Overflow
from ridged.tables.targets import Classes, Target

Metrics = metrics.Regression | metrics.Classification


def predictions(predictor: Floats, target: Target, decision: Decision) -> dict[str, np.ndarray]:
    """`predictions`, and for classes `probabilities`."""
    values = predictor if isinstance(target, Classes) else target.restored(predictor)
    if not np.isfinite(values).all():
        raise Overflow
    if not isinstance(target, Classes):
        return {"predictions": values}
    return {
        "predictions": np.array(target.labels, object)[decision.is_positive(predictor).view("i1")],
        "probabilities": probability(predictor[:, None] * [-1, 1]),
    }


def scored(sample: Sample, predictor: Floats, target: Target, decision: Decision) -> Metrics:
    if isinstance(target, Classes):
        return metrics.classification(sample, predictor, decision)
    restored = replace(sample, y=target.restored(sample.y))
    return metrics.regression(restored, target.restored(predictor))


def in_target_units(measure: Measure, target: Target) -> Measure:
    if isinstance(target, Classes) or not (loss := measure.loss):
        return measure
    restored = target.restored
    return replace(measure, loss=lambda y, predictor: loss(restored(y), restored(predictor)))
