"""How a classifier behaves at every threshold: ROC, precision-recall, calibration and cost."""

from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import EPSILON, Floats, Indices
from ridged.compute.measures import Decision, probability

MOST_POINTS = 201
_BINS = 10
_COST_THRESHOLDS = np.arange(101) / 100
MOST_NUMBERS = 6 * MOST_POINTS + 3 * _BINS + 2 * len(_COST_THRESHOLDS)


@dataclass(frozen=True)
class Roc:
    thresholds: Floats
    false_positive_rate: Floats
    true_positive_rate: Floats
    area: float


@dataclass(frozen=True)
class PrecisionRecall:
    thresholds: Floats
    precision: Floats
    recall: Floats
    average_precision: float


@dataclass(frozen=True)
class Calibration:
    predicted: Floats
    observed: Floats
    weights: Floats


@dataclass(frozen=True)
class Cost:
    thresholds: Floats
    cost: Floats
    best_threshold: float
    best_cost: float


@dataclass(frozen=True)
class Curves:
    roc: Roc
    precision_recall: PrecisionRecall
    calibration: Calibration
    cost: Cost


def curves(y: Floats, weights: Floats, predictor: Floats, decision: Decision) -> Curves | None:
    """From y of 0 and 1, positive weights and log odds. None unless both classes are there."""
    if y.all() or not y.any():
        return None
    ranking = _Ranking(y, weights, predictor)
    return Curves(
        ranking.roc(), ranking.precision_recall(), ranking.calibration(), ranking.cost(decision)
    )


def against_the_rest(y: Floats, weights: Floats, predictors: Floats) -> list[Curves | None]:
    """For each of several classes, from a row of indicators and of predictors per class."""
    pairs = zip(y, log_odds_of_each(predictors), strict=True)
    return [curves(own, weights, log_odds, Decision()) for own, log_odds in pairs]


def log_odds_of_each(predictors: Floats) -> Floats:
    """Of each class against all the others."""
    others = (np.delete(predictors, own, axis=0) for own in range(len(predictors)))
    return predictors - np.array([np.logaddexp.reduce(rest) for rest in others])


class _Ranking:
    """Runs of tied rows, the most probable first. Cut k calls the first k runs positive."""

    def __init__(self, y: Floats, weights: Floats, predictor: Floats) -> None:
        order = np.argsort(-predictor)
        ranked = predictor[order]
        rounding = 8 * EPSILON * np.median(abs(ranked))  # equal rows can differ by this
        starts = np.flatnonzero(np.diff(ranked, prepend=np.inf) < -rounding)
        self._scores = scores = ranked[starts]
        self._positives = np.add.reduceat((weights * y)[order], starts)
        self._negatives = np.add.reduceat((weights * (1 - y))[order], starts)
        self._hits = np.append(0, self._positives.cumsum())
        self._alarms = np.append(0, self._negatives.cumsum())
        self._recall, self._fallout = self._hits / self._hits[-1], self._alarms / self._alarms[-1]
        self._thresholds = np.concatenate([[1], probability((scores[1:] + scores[:-1]) / 2), [0]])

    def roc(self) -> Roc:
        cuts, area = self._shown(), float(np.trapezoid(self._recall, self._fallout))
        return Roc(self._thresholds[cuts], self._fallout[cuts], self._recall[cuts], min(area, 1.0))

    def precision_recall(self) -> PrecisionRecall:
        """Without the first cut, which calls no row and has no precision."""
        cuts, precision = self._shown()[1:], self._hits[1:] / (self._hits + self._alarms)[1:]
        average = min(float(precision @ np.diff(self._recall)), 1.0)
        return PrecisionRecall(
            self._thresholds[cuts], precision[cuts - 1], self._recall[cuts], average
        )

    def calibration(self) -> Calibration:
        """In bins of about equal weight, which never split a tie."""
        runs = self._positives + self._negatives
        below = 1 - (runs.cumsum() - runs / 2) / runs.sum()
        bins = np.clip(below * _BINS, 0, _BINS - 1).astype(np.intp)
        parts = (runs * probability(self._scores), self._positives, runs)
        expected, observed, weights = (np.bincount(bins, part)[np.unique(bins)] for part in parts)
        return Calibration(expected / weights, observed / weights, weights.astype(float))

    def cost(self, decision: Decision) -> Cost:
        misses, total = self._hits[-1] - self._hits, self._hits[-1] + self._alarms[-1]
        costs = (decision.false_positive * self._alarms + decision.false_negative * misses) / total
        with np.errstate(divide="ignore"):
            log_odds = np.log(_COST_THRESHOLDS) - np.log(1 - _COST_THRESHOLDS)
        cuts, best = np.searchsorted(-self._scores, -log_odds), costs.argmin()
        return Cost(
            _COST_THRESHOLDS, costs[cuts], float(self._thresholds[best]), float(costs[best])
        )

    def _shown(self) -> Indices:
        """All cuts, or some at even steps along the ROC curve, with both of its ends."""
        if (count := len(self._hits)) <= MOST_POINTS:
            return np.arange(count)
        steps = np.linspace(0, 2, MOST_POINTS)[:-1]
        return np.union1d((self._recall + self._fallout).searchsorted(steps), [count - 1])
