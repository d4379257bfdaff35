"""Imputation and standardisation, learned from one split's training rows."""

from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import EPSILON, Floats, Indices, Mask
from ridged.compute.problem import Problem

_ORIGIN_ROWS = 15
_MOST_CANCELLATION = 100.0


@dataclass(frozen=True)
class Scaling:
    """Z = (X with `means` for missing values − `centres`) / `scales`."""

    means: Floats
    centres: Floats  # the means, or zeros when there is no intercept
    scales: Floats  # deviations, or 1 for a constant column
    active: Mask  # false where the coefficient is held at 0
    penalties: Floats  # the penalty is λ Σ penalties · slopes²
    complete: bool  # whether the design that it was learned on lacks no value

    def centred(self, values: Floats, columns: Indices | slice = slice(None)) -> Floats:
        """Impute and centre, into a new array."""
        centred = values - self.centres[columns]
        if not self.complete:
            np.copyto(centred, (self.means - self.centres)[columns], where=np.isnan(centred))
        return centred

    def standardised(self, values: Floats, columns: Indices | slice = slice(None)) -> Floats:
        centred = self.centred(values, columns)
        centred *= self.active[columns] / self.scales[columns]
        return centred


@dataclass(frozen=True)
class Moments:
    """Weighted sums of (value − origin), with a row per split and a column per variable."""

    origin: Floats
    total: Floats  # the weight of all training rows, as one column
    present: Floats  # the weight of those that have a value
    sums: Floats
    squares: Floats

    def shifts(self) -> Floats:
        """Means less the origin."""
        return self.sums / np.where(self.present > 0, self.present, 1)

    def scatter(self) -> Floats:
        """Sums of squares about the means. An imputed value adds nothing to them."""
        return np.maximum(self.squares - self.sums * self.shifts(), 0)

    def cancelled(self) -> Mask:
        """Where the origin lies too many deviations from the mean for `scatter` to be exact."""
        return self.squares > _MOST_CANCELLATION * self.scatter()

    def scalings(self, problem: Problem) -> list[Scaling]:
        """The scaling of each split. The design's columns are the first variables."""
        design = problem.sample.design
        means = np.where(self.present > 0, self.origin + self.shifts(), 0)[:, : design.p]
        deviations = np.sqrt(self.scatter() / self.total)[:, : design.p]
        varies = deviations > 4 * EPSILON * np.abs(means)
        scales = np.where(varies, deviations, 1)
        # Without an intercept, a constant column stands in for one.
        active = varies if problem.intercept else varies | (means != 0)
        centres = means if problem.intercept else np.zeros_like(means)
        penalties = problem.factors / np.where(problem.standardize, 1, scales**2)
        complete = not design.incomplete.size
        parts = zip(means, centres, scales, active, penalties, strict=True)
        return [Scaling(*part, complete) for part in parts]


def origin_rows(n: int) -> Indices:
    """A few rows, spread by the golden ratio so that no period in the data lines up with them."""
    return (np.arange(_ORIGIN_ROWS) * 0.6180339887498949 % 1 * n).astype(np.intp)


def middle_values(values: Floats) -> Floats:
    """A median of each column's present values: an origin that an outlier does not move."""
    middle = (~np.isnan(values)).sum(axis=0) // 2
    return np.nan_to_num(np.sort(values, axis=0)[middle, np.arange(values.shape[1])])


def weighted_medians(values: Floats, weights: Floats) -> Floats:
    """An origin that never cancels, since a median lies within a deviation of the mean."""
    order = values.argsort(axis=0)
    ordered = np.take_along_axis(values, order, axis=0)
    below = (weights[order] * ~np.isnan(ordered)).cumsum(axis=0)
    return ordered[(below >= below[-1] / 2).argmax(axis=0), np.arange(values.shape[1])]


def column_scalings(problem: Problem, weights: Floats) -> list[Scaling]:
    """The scaling for each row of `weights`, by one pass over the columns."""
    design = problem.sample.design
    origin = middle_values(design.rows(origin_rows(design.n)))
    moments = _column_moments(problem, weights, origin)
    scalings = moments.scalings(problem)
    cancelled = moments.cancelled()
    for split in np.flatnonzero(cancelled.any(axis=1)):
        columns, own = np.flatnonzero(cancelled[split]), origin.copy()
        own[columns] = weighted_medians(design.columns(columns), weights[split])
        (scalings[split],) = _column_moments(problem, weights[[split]], own).scalings(problem)
    return scalings


def _column_moments(problem: Problem, weights: Floats, origin: Floats) -> Moments:
    design, total = problem.sample.design, weights.sum(axis=1, keepdims=True)

    def sums(columns: slice, values: Floats) -> tuple[Floats, Floats, Floats]:
        shifted = values - origin[columns]
        present = np.broadcast_to(total, (len(weights), shifted.shape[1]))
        if design.incomplete.size:
            missing = np.isnan(shifted)
            shifted[missing], present = 0, weights @ ~missing
        return present, weights @ shifted, weights @ np.square(shifted, out=shifted)

    parts = list(design.map_columns(sums, width=2 * len(weights)))
    return Moments(origin, total, *np.concatenate(parts, axis=2))
