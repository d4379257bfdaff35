"""Ways to score linear predictors against targets. Each scores a column per λ."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from ridged.compute.arrays import EPSILON, Floats, Indices, Mask, slices
from ridged.compute.parallel import spread
from ridged.compute.problem import Family, Sample
from ridged.compute.solution import Solution
from ridged.compute.streamed import Streamed, reduce_samples

MeasureName = Literal["mse", "mae", "log_loss", "misclassification", "brier", "auc"]
Loss = Callable[[Floats, Floats], Floats]  # of each row, from targets and linear predictors

# The first of each is the default.
FAMILY_MEASURES: dict[Family, tuple[MeasureName, ...]] = {
    "gaussian": ("mse", "mae"),
    "mgaussian": ("mse", "mae"),
    "binomial": ("log_loss", "misclassification", "brier", "auc"),
    "multinomial": ("log_loss", "misclassification", "brier"),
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
    positive = y > 0
    if positive.all() or not positive.any():
        return np.full(predictors.shape[1], np.nan)

    def area(predictor: Floats) -> float:
        above, tied = _by_rank(positive, weights, predictor)
        above /= above.sum()
        tied /= tied.sum()
        return min(float(above @ (tied.cumsum() - tied / 2)), 1.0)

    return np.array([area(predictor) for predictor in np.ascontiguousarray(predictors.T)])


def _by_rank(positive: Mask, weights: Floats, predictor: Floats) -> tuple[Floats, Floats]:
    """The positive and the negative weight of each run of tied rows, with few vectors at once."""
    order = predictor.argsort()
    starts, positive, weights = _tie_starts(predictor[order]), positive[order], weights[order]
    del order
    negatives = np.add.reduceat(weights * ~positive, starts)
    weights *= positive
    return np.add.reduceat(weights, starts), negatives


def _tie_starts(ranked: Floats) -> Indices:
    # Equal rows can differ in the last bits, by where they fell in a matrix product.
    typical = abs(ranked[len(ranked) // 4]) + abs(ranked[3 * len(ranked) // 4])
    return np.flatnonzero(np.append(True, np.diff(ranked) > 4 * EPSILON * typical))


def class_probabilities(predictors: Floats) -> Floats:
    odds = np.exp(predictors - predictors.max(axis=0))
    return odds / odds.sum(axis=0)


def multinomial_log_loss(y: Floats, predictors: Floats) -> Floats:
    """From the other classes' odds against the true one, so that a tiny loss keeps its digits."""
    against = predictors - (y * predictors).sum(axis=0)
    top = against.max(axis=0)
    others = (np.exp(against - top) * (1 - y)).sum(axis=0)
    return top + np.log1p(others + np.expm1(-top))


def multinomial_brier(y: Floats, predictors: Floats) -> Floats:
    return ((y - class_probabilities(predictors)) ** 2).sum(axis=0)


def multinomial_mistake(y: Floats, predictors: Floats) -> Floats:
    return (predictors.argmax(axis=0) != y.argmax(axis=0)).astype(float)


_MULTINOMIAL: dict[MeasureName, Loss] = {
    "log_loss": multinomial_log_loss,
    "misclassification": multinomial_mistake,
    "brier": multinomial_brier,
}


def _mean_over_targets(errors: Floats) -> Floats:
    return errors.mean(axis=0)


def _as_they_are(errors: Floats) -> Floats:
    return errors


@dataclass(frozen=True)
class Measure:
    name: MeasureName
    loss: Loss | None  # None for AUC, which is no mean over rows
    pool: Callable[[Floats], Floats] = _as_they_are  # removes an axis of targets from errors

    @classmethod
    def named(cls, name: MeasureName, decision: Decision, family: Family = "gaussian") -> Measure:
        if family == "multinomial":
            return cls(name, _MULTINOMIAL[name])
        losses: dict[MeasureName, Loss] = {
            "mse": squared_error,
            "mae": absolute_error,
            "log_loss": log_loss,
            "misclassification": decision.cost,
            "brier": brier,
        }
        pool = _mean_over_targets if family == "mgaussian" else _as_they_are
        return cls(name, losses.get(name), pool)

    def by_target(self) -> Measure:
        """Scores all λ for the first target, then all for the next."""
        return replace(self, pool=partial(np.concatenate, axis=-1))

    @property
    def sign(self) -> int:
        """Makes smaller better."""
        return 1 if self.loss else -1

    def of_rows(self, y: Floats, predictors: Floats) -> Floats:
        """A row per row and a column per λ."""
        assert self.loss
        return self.pool(self.loss(y[..., None], predictors))

    def score(self, sample: Sample, rows: Indices, solution: Solution) -> Floats:
        """The measure over `rows` at each λ; NaN where it is undefined."""
        weights = sample.weights[rows]
        if self.loss:
            return np.asarray(self.total(sample, rows, solution) / weights.sum())
        y, offset = sample.y[rows], sample.offset[rows, None]
        runs = slices(len(solution.levels), _RANKED_CELLS // len(rows))
        return np.concatenate(
            [auc(y, weights, solution.at(run).predict(rows) + offset) for run in runs]
        )

    def total(self, sample: Sample, rows: Indices, solution: Solution) -> Floats | float:
        """The weighted sum of the losses of `rows` at each λ."""
        return sum(self.map_rows(operator.matmul, sample, rows, solution))

    def map_rows[Result](
        self,
        function: Callable[[Floats, Floats], Result],
        sample: Sample,
        rows: Indices,
        solution: Solution,
    ) -> Iterator[Result]:
        """`function(weights, errors)` for each block of `rows`."""
        size, count = solution.coordinates.shape[-2], solution.levels.size
        if isinstance(sample.design, Streamed):
            fit = solution.detached()

            def results(piece: Sample) -> list[Result]:
                return list(self.map_rows(function, piece, piece.rows, fit(piece.design)))

            return iter(reduce_samples(sample, results, operator.iadd, rows, width=count))

        def score(some: Indices) -> Result:
            predictors = solution.predict(some)
            predictors += sample.offset[some, None]
            return function(sample.weights[some], self.of_rows(sample.y[..., some], predictors))

        block = max(_BLOCK_CELLS // max(count, size), 256)
        blocks = [rows[run] for run in slices(len(rows), block)]
        return spread(score, blocks, flops=2.0 * block * (size + 20) * (count + 20))
