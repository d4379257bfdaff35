"""Ways to score linear predictors against targets. Each scores a column per λ."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ridged.compute.arrays import EPSILON, Floats, Indices, Mask, slices
from ridged.compute.parallel import spread
from ridged.compute.problem import Family, Sample
from ridged.compute.solution import Solution

MeasureName = Literal["mse", "mae", "log_loss", "misclassification", "brier", "auc"]
Loss = Callable[[Floats, Floats], Floats]  # of each row, from targets and linear predictors

# The first of each is the default.
FAMILY_MEASURES: dict[Family, tuple[MeasureName, ...]] = {
    "gaussian": ("mse", "mae"),
    "binomial": ("log_loss", "misclassification", "brier", "auc"),
}
_BLOCK_CELLS = 100_000
_RANKED_CELLS = 2_000_000


def probability(predictor: Floats) -> Floats:
    small = np.exp(-abs(predictor))
    return np.where(predictor > 0, 1, small) / (1 + small)


@dataclass(frozen=True)
class Decision:
    """When a row is called positive, and what a wrong call costs."""

    threshold: float = 0.5
    false_positive: float = 1.0
    false_negative: float = 1.0

    def is_positive(self, predictor: Floats) -> Mask:
        # On the predictor's scale, where a probability does not round to 0, ½ or 1.
        with np.errstate(divide="ignore"):
            cut = np.log(self.threshold) - np.log(1 - self.threshold)
        positive: Mask = predictor > cut
        return positive

    def cost(self, y: Floats, predictor: Floats) -> Floats:
        positive = self.is_positive(predictor)
        return np.where(positive, self.false_positive * (1 - y), self.false_negative * y)


def squared_error(y: Floats, predictor: Floats) -> Floats:
    residuals = y - predictor
    residuals *= residuals
    return residuals


def absolute_error(y: Floats, predictor: Floats) -> Floats:
    return abs(y - predictor)


def log_loss(y: Floats, predictor: Floats) -> Floats:
    margins = (2 * y - 1) * predictor
    losses: Floats = np.log1p(np.exp(-abs(margins))) - np.minimum(margins, 0)
    return losses


def brier(y: Floats, predictor: Floats) -> Floats:
    return probability((1 - 2 * y) * predictor) ** 2


def auc(y: Floats, weights: Floats, predictors: Floats) -> Floats:
    """The chance that a positive row outranks a negative one, a tie counting half."""
    positives, negatives = weights * y, weights * (1 - y)
    if not (positives.any() and negatives.any()):
        return np.full(predictors.shape[1], np.nan)
    positives, negatives = positives / positives.sum(), negatives / negatives.sum()

    def area(predictor: Floats) -> float:
        order = predictor.argsort()
        ranked = predictor[order]
        # Equal rows can differ in the last bits, by where they fell in a matrix product.
        typical = abs(ranked[len(ranked) // 4]) + abs(ranked[3 * len(ranked) // 4])
        starts = np.flatnonzero(np.diff(ranked, prepend=-np.inf) > 4 * EPSILON * typical)
        tied = np.add.reduceat(negatives[order], starts)
        above = np.add.reduceat(positives[order], starts)
        return min(float(above @ (tied.cumsum() - tied / 2)), 1.0)

    return np.array([area(predictor) for predictor in np.ascontiguousarray(predictors.T)])


@dataclass(frozen=True)
class Measure:
    name: MeasureName
    loss: Loss | None  # None for AUC, which is no mean over rows

    @classmethod
    def named(cls, name: MeasureName, decision: Decision) -> "Measure":
        losses: dict[MeasureName, Loss] = {
            "mse": squared_error,
            "mae": absolute_error,
            "log_loss": log_loss,
            "misclassification": decision.cost,
            "brier": brier,
        }
        return cls(name, losses.get(name))

    @property
    def sign(self) -> int:
        """Makes smaller better."""
        return 1 if self.loss else -1

    def score(self, sample: Sample, rows: Indices, solution: Solution) -> Floats:
        """The measure over `rows` at each λ; NaN where it is undefined."""
        y, weights, offset = sample.y[rows], sample.weights[rows], sample.offset[rows, None]
        count, loss = len(solution.levels), self.loss
        if loss is None:
            parts = (solution.at(run) for run in slices(count, _RANKED_CELLS // len(rows)))
            return np.concatenate([auc(y, weights, part.predict(rows) + offset) for part in parts])

        def total(run: slice) -> Floats:
            predictors = solution.predict(rows[run])
            predictors += offset[run]
            return weights[run] @ loss(y[run, None], predictors)

        size = len(solution.coordinates)
        block = max(_BLOCK_CELLS // max(count, size), 256)
        totals = spread(
            total, slices(len(rows), block), flops=2.0 * block * (size + 20) * (count + 20)
        )
        errors: Floats = sum(totals) / weights.sum()
        return errors
