"""A classifier at every threshold. A row is called positive when p > threshold."""

from ridged.schemas.arrays import Vector
from ridged.schemas.base import Answer


class RocCurve(Answer):
    thresholds: Vector
    """Descending, from 1 to 0."""
    false_positive_rate: Vector
    true_positive_rate: Vector
    area: float
    """Under the whole curve. It pools the folds, which the measure `auc` does not."""


class PrecisionRecallCurve(Answer):
    thresholds: Vector
    precision: Vector
    recall: Vector
    average_precision: float


class CalibrationCurve(Answer):
    """Up to ten bins of about equal weight, by ascending probability."""

    predicted: Vector
    """The mean probability."""
    observed: Vector
    """The share of positive rows."""
    weights: Vector


class CostCurve(Answer):
    thresholds: Vector
    """From 0 to 1 in steps of 0.01."""
    cost: Vector
    """Total cost over total weight."""
    best_threshold: float
    """Of all thresholds, on these rows."""
    best_cost: float


class Curves(Answer):
    """Weighted. The first two show at most 201 of their points; summaries use all."""

    roc: RocCurve
    precision_recall: PrecisionRecallCurve
    calibration: CalibrationCurve
    cost: CostCurve
