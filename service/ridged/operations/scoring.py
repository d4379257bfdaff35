"""From linear predictors to what a caller sees: predictions and metrics in the target's terms."""

from dataclasses import replace
from typing import Any

import numpy as np

from ridged.compute import metrics
from ridged.compute.arrays import Floats
from ridged.compute.measures import Decision, Measure, class_probabilities, probability
from ridged.compute.problem import Sample
from ridged.errors import Overflow
from ridged.tables.targets import Classes, Target

Metrics = metrics.Regression | metrics.Classification | metrics.SeveralClasses


def output_names(target: Target) -> dict[str, Any]:
    """The field of an answer that says what the outputs are."""
    if isinstance(target, Classes):
        return {"classes": target.labels}
    return {"targets": target.names} if target.names else {}


def predictions(predictor: Floats, target: Target, decision: Decision) -> dict[str, np.ndarray]:
    """`predictions`, and for classes `probabilities`, each with a row per row."""
    values = predictor if isinstance(target, Classes) else target.restored(predictor)
    if not np.isfinite(values).all():
        raise Overflow
    if not isinstance(target, Classes):
        return {"predictions": values.T}
    if target.binary:
        called = decision.is_positive(predictor).astype(np.intp)
        probabilities = probability(predictor[:, None] * [-1, 1])
    else:
        called, probabilities = predictor.argmax(axis=0), class_probabilities(predictor).T
    return {"predictions": np.array(target.labels, object)[called], "probabilities": probabilities}


def scored(sample: Sample, predictor: Floats, target: Target, decision: Decision) -> Metrics:
    if not isinstance(target, Classes):
        score = metrics.several_targets if target.names else metrics.regression
        return score(replace(sample, y=target.restored(sample.y)), target.restored(predictor))
    if target.binary:
        return metrics.classification(sample, predictor, decision)
    return metrics.several_classes(sample, predictor)


def in_target_units(measure: Measure, target: Target) -> Measure:
    if isinstance(target, Classes) or not (loss := measure.loss):
        return measure
    restored = target.restored
    return replace(measure, loss=lambda y, predictor: loss(restored(y), restored(predictor)))
