"""The cross-validated error at each λ, and the λ that it selects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ridged.compute.arrays import Floats, Indices

Rule = Literal["min", "1se"]

_TIE = 1e-12  # means that differ by less, relatively, differ by the order of their sums


@dataclass(frozen=True)
class Tally:
    """Some folds' errors, summarised so that tallies can be merged without cancellation."""

    count: int
    weight: float
    mean: Floats
    scatter: Floats  # Σ Wₖ(Eₖ − mean)²

    @classmethod
    def of(cls, errors: Floats, weights: Floats) -> Tally:
        """From a row of errors per fold."""
        weight = float(weights.sum())
        mean = weights @ errors / weight
        deviations = errors - mean
        return cls(len(weights), weight, mean, weights @ np.square(deviations, out=deviations))

    @classmethod
    def merged(cls, tallies: Iterable[Tally]) -> Tally:
        parts = list(tallies)
        between = cls.of(np.array([t.mean for t in parts]), np.array([t.weight for t in parts]))
        scatter = between.scatter + sum(t.scatter for t in parts)
        return cls(sum(t.count for t in parts), between.weight, between.mean, scatter)

    @property
    def standard_error(self) -> Floats:
        return np.sqrt(self.scatter / self.weight / (self.count - 1))


class RowErrors(NamedTuple):
    """Of some rows that are each a fold."""

    tally: Tally
    kept: Floats

    @classmethod
    def of(cls, errors: Floats, weights: Floats, *, keep: bool) -> RowErrors:
        return cls(Tally.of(errors, weights), errors if keep else errors[:0].copy())


@dataclass(frozen=True)
class Curve:
    lambdas: Floats
    mean: Floats
    standard_error: Floats
    fold_errors: Floats  # a row per fold, if they were kept; NaN for a fold without a score
    sign: int  # makes smaller better

    @classmethod
    def of_rows(cls, lambdas: Floats, parts: Iterable[RowErrors]) -> Curve:
        tallies, errors = zip(*parts, strict=True)
        tally = Tally.merged(tallies)
        return cls(lambdas, tally.mean, tally.standard_error, np.vstack(errors), 1)

    @classmethod
    def of_folds(cls, lambdas: Floats, errors: Floats, weights: Floats, sign: int) -> Curve:
        """Only a measure that ranks rows can leave a fold without a score."""
        scored = ~np.isnan(errors[:, 0]) | (sign > 0)
        tally = Tally.of(errors[scored], weights[scored])
        return cls(lambdas, tally.mean, tally.standard_error, errors, sign)

    @classmethod
    def averaged(cls, repeats: Sequence[Curve]) -> Curve:
        if len(repeats) == 1:
            return repeats[0]
        mean = np.mean([curve.mean for curve in repeats], axis=0)
        variance = np.mean([curve.standard_error**2 for curve in repeats], axis=0)
        errors = np.vstack([curve.fold_errors for curve in repeats])
        return cls(repeats[0].lambdas, mean, np.sqrt(variance), errors, repeats[0].sign)

    def at(self, order: Indices) -> Curve:
        parts = (self.lambdas, self.mean, self.standard_error)
        lambdas, mean, standard_error = (part[order] for part in parts)
        return Curve(lambdas, mean, standard_error, self.fold_errors[:, order], self.sign)

    def then(self, other: Curve) -> Curve:
        return Curve(
            np.concatenate([self.lambdas, other.lambdas]),
            np.concatenate([self.mean, other.mean]),
            np.concatenate([self.standard_error, other.standard_error]),
            np.hstack([self.fold_errors, other.fold_errors]),
            self.sign,
        )

    @property
    def best(self) -> float:
        """The best mean, signed so that smaller is better."""
        return float((self.sign * self.mean).min())

    @property
    def lambda_min(self) -> float:
        return self._largest_within(0.0)

    @property
    def lambda_1se(self) -> float:
        return self._largest_within(self.standard_error[self.lambdas == self.lambda_min][0])

    def selected(self, rule: Rule) -> float:
        return self.lambda_min if rule == "min" else self.lambda_1se

    @property
    def edge(self) -> int:
        """1 if a larger λ than the grid's might be better, −1 if a smaller one might, else 0."""
        best, low, high = self.lambda_min, self.lambdas.min(), self.lambdas.max()
        return 0 if low == high or best == 0 else int(best == high) - int(best == low)

    def _largest_within(self, margin: float) -> float:
        limit = self.best + margin + _TIE * abs(self.best)
        return float(self.lambdas[self.sign * self.mean <= limit].max())
