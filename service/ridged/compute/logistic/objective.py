"""The penalised logistic loss of several splits over the same rows.

A row has a margin u for each class that is not its own: the log odds of its own against that one.
Its loss is log(1 + Σ e⁻ᵘ), and the objective is Σ w·loss + λ Σ P·x², where w and P belong to the
split. Split 0 is the pilot, on which Newton's method runs.

With K classes there are K − 1 contrasts between them. A point has all columns for the first
contrast, then all for the next. Margins have all rows' first, then all rows' second.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ridged.compute.arrays import EPSILON, Floats, Indices, Mask, slices
from ridged.compute.problem import Sample

BLOCK_ROWS = 256  # the margins of a block, for a few hundred fits, stay in cache
FITS_AT_ONCE = 200
_MOST_FREE = 16  # unpenalised columns whose curvature is worth tracking in every pass
_MOST_FREE_COORDINATES = 300  # the same over all contrasts, whose square each fit holds


@dataclass(frozen=True)
class Imputation:
    """After its columns, a row has an indicator of each value that it lacks."""

    columns: Indices
    fills: Floats  # what each split puts there; 0 for the pilot


class Terms(NamedTuple):
    """What differs between splits, with a row for each."""

    shares: Floats  # by which it multiplies the weights of each cell's rows
    cells: Indices  # not for each split: the cell of each of the sample's rows
    penalties: Floats  # of the columns
    live: Mask  # the coefficients of other columns stay 0
    imputation: Imputation | None = None
    gauge: Floats | None = None  # free columns' error is judged beside √(Σ gauge·x²), if under 1


class Block(NamedTuple):
    rows: slice
    values: Floats  # a column per row
    weights: Floats  # splits × rows
    probes: Floats  # per row: its squared length, then the products of its free columns


class Sweep(NamedTuple):
    """One pass over the rows, with a row per point."""

    pulls: Floats  # minus the loss's gradient: contrasts × a block's values
    traces: Floats  # at least the trace of the Hessian's penalised block, on the penalty's scale
    free: Floats  # at most the Hessian's free block


class Criterion(ABC):
    """The objective as the solvers see it. They only add and scale margins, and hand them back."""

    streamed = False  # whether a pass reads the rows afresh, and spreads itself over the cores

    def __init__(self, width: int, sample: Sample, rows: Indices, terms: Terms) -> None:
        self.width, self.height = width, width * len(rows)  # the second counts margins
        self.columns: int = terms.penalties.shape[1]
        self.size = self.width * self.columns
        self.penalties = np.tile(terms.penalties, self.width)
        self.live = np.tile(terms.live, self.width)
        self._gauge = None if terms.gauge is None else np.tile(terms.gauge, self.width)
        self._has_offset, self._least_drift = bool(sample.offset[rows].any()), 0.0
        if self._has_offset:  # it can make confident mistakes, whose residuals hide a gradient
            self._least_drift = EPSILON * float(np.linalg.norm(_pilot_weights(sample, rows, terms)))
        self._free = np.flatnonzero(self.penalties[0] == 0)
        self.certifiable = len(self._free) <= min(_MOST_FREE * self.width, _MOST_FREE_COORDINATES)
        self._reciprocals = self.live / np.where(self.penalties > 0, self.penalties, np.inf)

    @abstractmethod
    def with_rows(self) -> Objective | None:
        """The same with its rows at hand, if they fit in memory."""

    @abstractmethod
    def margins(self, points: Floats) -> Floats:
        """The pilot's margins without the offset, with a row per point."""

    @abstractmethod
    def extremes(self, margins: Floats) -> tuple[float, float]:
        """The least and the greatest."""

    @abstractmethod
    def losses(self, margins: Floats, moves: Floats, lengths: Sequence[float]) -> Iterator[float]:
        """The pilot's loss at each length along a line."""

    @abstractmethod
    def residual_norm(self, margins: Floats) -> float: ...

    @abstractmethod
    def expansion(self, margins: Floats) -> tuple[Floats, Floats, float]:
        """The gradient and Hessian of the pilot's loss, and its rows' total curvature."""

    @abstractmethod
    def sweep(self, points: Floats, splits: Indices) -> Sweep:
        """Each point's sums over the rows of its split."""

    def gradients(
        self, points: Floats, lambdas: Floats, splits: Indices, tolerance: float
    ) -> tuple[Floats, Mask]:
        """The gradient at each point, and whether it proves the point within `tolerance`."""
        sweep = self.sweep(points, splits)
        pull = self.penalties[splits] * points
        gradients = 2 * lambdas[:, None] * pull - sweep.pulls.reshape(points.shape)
        gradients *= self.live[splits]

        # The penalty alone makes the objective 2λ-strongly convex in the penalised coordinates,
        # so their error is at most ‖gradient‖ / 2λ. That trusts no approximate Hessian. A gradient
        # g in the free coordinates adds at most ‖g‖·√(trace of the penalised block of the Hessian
        # / least eigenvalue of the free block).
        bounds = np.sqrt(np.vecdot(gradients * self._reciprocals[splits], gradients))
        settled = np.ones(len(points), bool)
        if count := len(self._free):
            drift = np.linalg.norm(gradients[:, self._free], axis=1)
            least = _least_eigenvalues(sweep.free.reshape(-1, count, count))
            bounds += drift * np.sqrt(sweep.traces / least)
            sizes = 1 if self._gauge is None else np.sqrt(points**2 @ self._gauge).clip(max=1)
            settled = (drift + self._least_drift <= tolerance * least * sizes) & (least > 0)
        norms = np.sqrt(np.vecdot(pull, points))
        return gradients, settled & (bounds <= 2 * lambdas * tolerance * norms)


class Objective(Criterion):
    """With its rows in memory, in blocks."""

    affords_rows = True  # whether `rows` fits there too

    def __init__(self, sample: Sample, rows: Indices, blocks: list[Floats], terms: Terms) -> None:
        """`rows` are `ordered`, and `blocks` are their `row_blocks`."""
        super().__init__(self.contrasts(sample).shape[-1], sample, rows, terms)
        self.offset = self._margin_offset(sample, rows)
        self.weights = _pilot_weights(sample, rows, terms)[None]
        self._imputation = terms.imputation
        self._tracked = self._free[(self._free < self.columns) & self.certifiable]
        self._longest = self._reciprocals[:, : self.columns].max(axis=0)
        cells, weights = terms.cells[rows], sample.weights[rows]
        ends = np.cumsum([block.shape[1] for block in blocks])
        runs = [slice(end - own.shape[1], end) for own, end in zip(blocks, ends, strict=True)]
        self._blocks = [
            Block(run, own, terms.shares.take(cells[run], axis=1) * weights[run], self._probes(own))
            for run, own in zip(runs, blocks, strict=True)
        ]

    @staticmethod
    @abstractmethod
    def contrasts(sample: Sample) -> Floats:
        """Each output's linear predictor, in terms of the contrasts."""

    @staticmethod
    @abstractmethod
    def null_levels(sample: Sample, rows: Indices) -> Floats:
        """About the best intercept of each contrast, for zero slopes."""

    @staticmethod
    def ordered(sample: Sample, rows: Indices) -> Indices:
        return rows

    @staticmethod
    @abstractmethod
    def row_blocks(sample: Sample, rows: Indices, values: Floats) -> list[Floats]:
        """A run of ordered rows, in the constructor's layout. May overwrite `values`."""

    @abstractmethod
    def block_margins(self, points: Floats) -> Iterator[Floats]:
        """The pilot's margins without the offset: points × contrasts × a block's rows."""

    def margins(self, points: Floats) -> Floats:
        return np.concatenate(list(self.block_margins(points)), axis=2).reshape(len(points), -1)

    @abstractmethod
    def predictors(self, margins: Floats) -> Floats:
        """Linear predictors, offset included, that have these margins."""

    @abstractmethod
    def loss(self, margins: Floats) -> float: ...

    @abstractmethod
    def residuals(self, margins: Floats) -> Floats:
        """Minus the derivative of the pilot's loss in each margin."""

    @abstractmethod
    def residual_parts(self, margins: Floats) -> tuple[Floats, Floats]:
        """A residual is its row's weight, if that class is the likeliest, plus a tail.

        Summed apart, the tails survive where the weights cancel, as they can in the intercept.
        """

    @abstractmethod
    def curvature_roots(self, margins: Floats) -> Floats:
        """For each row a square R, where RᵀR is the Hessian of its loss in its margins."""

    @abstractmethod
    def rows(self) -> Floats:
        """The matrix that takes a point to the pilot's margins, as a new array."""

    def with_rows(self) -> Objective | None:
        return self if self.affords_rows else None

    def extremes(self, margins: Floats) -> tuple[float, float]:
        return float(margins.min()), float(margins.max())

    def losses(self, margins: Floats, moves: Floats, lengths: Sequence[float]) -> Iterator[float]:
        return (self.loss(margins + length * moves) for length in lengths)

    def residual_norm(self, margins: Floats) -> float:
        return float(np.linalg.norm(self.residuals(margins)))

    @abstractmethod
    def _margin_offset(self, sample: Sample, rows: Indices) -> Floats: ...

    @abstractmethod
    def _sweep(self, points: Floats, splits: Indices) -> Sweep:
        """For points × contrasts × a block's values."""

    def sweep(self, points: Floats, splits: Indices) -> Sweep:
        points = points.reshape(len(points), self.width, self.columns)
        if not self._imputation:
            return self._sweep(points, splits)
        columns, fills = self._imputation.columns, self._imputation.fills[splits, None]
        sweep = self._sweep(np.dstack([points, points[..., columns] * fills]), splits)
        sweep.pulls[..., columns] += sweep.pulls[..., self.columns :] * fills
        return sweep._replace(pulls=sweep.pulls[..., : self.columns])

    def _probes(self, values: Floats) -> Floats:
        squares = values[: self.columns] ** 2
        if self._imputation:
            fills = (self._imputation.fills**2).max(axis=0)[:, None]
            squares[self._imputation.columns] += fills * values[self.columns :] ** 2
        free = values[self._tracked]
        products = (free[:, None] * free).reshape(-1, values.shape[1])
        return np.vstack([self._longest @ squares, products]).T


def _pilot_weights(sample: Sample, rows: Indices, terms: Terms) -> Floats:
    return terms.shares[0, terms.cells[rows]] * sample.weights[rows]


def transposed_blocks(values: Floats) -> list[Floats]:
    return [np.ascontiguousarray(values[run].T) for run in slices(len(values), BLOCK_ROWS)]


def _least_eigenvalues(matrices: Floats) -> Floats:
    """For each symmetric matrix; 0 where rounding hides it."""
    if matrices.shape[1] == 1:
        return matrices[:, 0, 0]
    values = np.linalg.eigvalsh(np.nan_to_num(matrices, posinf=0, neginf=0))
    return np.where(values[:, 0] > 1e-10 * values[:, -1], values[:, 0], 0)
