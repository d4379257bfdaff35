"""The penalised logistic loss of several splits over the same rows.

A row is signed by its class, so that with margin u = ±(offset + zᵀx) its loss is log(1 + e⁻ᵘ).
The objective is Σ w·loss + λ Σ P·x², where w and P belong to the split. Split 0 is the pilot, on
which Newton's method runs.
"""

import operator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ridged.compute.arrays import EPSILON, Floats, Indices, Mask, slices
from ridged.compute.parallel import spread

_BLOCK_ROWS = 256  # the margins of a block, for a few hundred fits, stay in cache
_MOST_FREE = 16  # unpenalised coordinates whose curvature is worth tracking in every pass


@dataclass(frozen=True)
class Imputation:
    """After its coordinates, a row has an indicator of each value that it lacks."""

    coordinates: Indices
    fills: Floats  # what each split puts there; 0 for the pilot


class _Block(NamedTuple):
    rows: slice
    signed: Floats  # a column per row
    weights: Floats  # splits × rows
    probes: Floats  # per row: its squared length, then the products of its free coordinates


class Objective:
    def __init__(
        self,
        blocks: list[Floats],
        offset: Floats,
        weights: Floats,
        penalties: Floats,
        live: Mask,
        imputation: Imputation | None = None,
        gauge: Floats | None = None,
    ) -> None:
        """`blocks` and `offset` are signed. Coordinates that are not `live` in a split stay 0.

        The error of the free coordinates is judged beside √(Σ gauge·x²), if that is under 1.
        """
        self._gauge = gauge
        self.offset, self.weights, self.penalties, self.live = offset, weights, penalties, live
        self.size: int = penalties.shape[1]
        self._imputation, self._has_offset = imputation, bool(offset.any())
        # Offsets can make confident mistakes, whose residuals hide a smaller gradient.
        self._least_drift = EPSILON * np.linalg.norm(weights[0]) if self._has_offset else 0.0
        self._free = np.flatnonzero(penalties[0] == 0)
        self.certifiable = len(self._free) <= _MOST_FREE
        self._reciprocals = live / np.where(penalties > 0, penalties, np.inf)
        ends = np.cumsum([block.shape[1] for block in blocks])
        self._blocks = [
            self._block(slice(end - block.shape[1], end), block)
            for block, end in zip(blocks, ends, strict=True)
        ]

    @staticmethod
    def row_blocks(rows: Floats) -> list[Floats]:
        """Signed rows in the layout that the constructor takes."""
        return [np.ascontiguousarray(rows[run].T) for run in slices(len(rows), _BLOCK_ROWS)]

    def _block(self, rows: slice, signed: Floats) -> _Block:
        squares = signed[: self.size] ** 2
        if self._imputation:
            fills = (self._imputation.fills**2).max(axis=0)[:, None]
            squares[self._imputation.coordinates] += fills * signed[self.size :] ** 2
        free = signed[self._free if self.certifiable else []]
        products = (free[:, None] * free).reshape(-1, signed.shape[1])
        probes = np.vstack([self._reciprocals.max(axis=0) @ squares, products])
        return _Block(rows, signed, np.ascontiguousarray(self.weights[:, rows]), probes.T)

    def margins(self, points: Floats) -> Floats:
        """The pilot's margins without the offset, with a row per point."""
        return np.hstack([points @ block.signed[: self.size] for block in self._blocks])

    def rows(self) -> Floats:
        """The pilot's signed rows, as a new matrix."""
        return np.vstack([block.signed[: self.size].T for block in self._blocks])

    def derivatives(self, margins: Floats) -> tuple[Floats, Floats]:
        """Each row's weighted residual and curvature, for the pilot."""
        margins = margins + self.offset
        small = np.exp(-abs(margins))
        residuals = self.weights[0] * np.where(margins > 0, small, 1) / (1 + small)
        return residuals, self.weights[0] * small / (1 + small) ** 2

    def loss(self, margins: Floats) -> float:
        margins = margins + self.offset
        return float(self.weights[0] @ (np.log1p(np.exp(-abs(margins))) - np.minimum(margins, 0)))

    def expansion(self, margins: Floats) -> tuple[Floats, Floats, float]:
        """The gradient and Hessian of the pilot's loss, and its rows' total curvature."""
        residuals, curvatures = self.derivatives(margins)
        roots = np.sqrt(curvatures)

        def expand(run: slice) -> Floats:
            blocks = self._blocks[run]
            start, gradient = blocks[0].rows.start, np.zeros(self.size)
            scaled = np.empty((self.size, blocks[-1].rows.stop - start))
            for rows, signed, *_ in blocks:
                place = scaled[:, rows.start - start : rows.stop - start]
                np.multiply(signed[: self.size], roots[rows], out=place)
                gradient -= signed[: self.size] @ residuals[rows]
            return np.vstack([gradient, scaled @ scaled.T])

        together = max(4, 400 // self.size)
        runs = slices(len(self._blocks), together)
        flops = together * _BLOCK_ROWS * self.size * (self.size + 30.0)
        both = reduce(operator.iadd, spread(expand, runs, flops=flops))
        return both[0], both[1:], float(curvatures.sum())

    def gradients(
        self, points: Floats, lambdas: Floats, splits: Indices, tolerance: float
    ) -> tuple[Floats, Mask]:
        """The gradient at each point, and whether it proves the point within `tolerance`."""
        loss_gradients, curvatures = self._sweep(points, splits)
        pull = self.penalties[splits] * points
        gradients = (2 * lambdas[:, None] * pull - loss_gradients) * self.live[splits]

        # The penalty alone makes the objective 2λ-strongly convex in the penalised coordinates,
        # so their error is at most ‖gradient‖ / 2λ. That trusts no approximate Hessian. A gradient
        # g in the free coordinates adds at most ‖g‖·√(trace of the penalised block of the Hessian
        # / least eigenvalue of the free block).
        bounds = np.sqrt(np.vecdot(gradients * self._reciprocals[splits], gradients))
        settled = np.ones(len(points), bool)
        if count := len(self._free):
            drift = np.linalg.norm(gradients[:, self._free], axis=1)
            least = _least_eigenvalues(curvatures[:, 1:].reshape(-1, count, count))
            bounds += drift * np.sqrt(curvatures[:, 0] / least)
            sizes = 1 if self._gauge is None else np.sqrt(points**2 @ self._gauge).clip(max=1)
            settled = (drift + self._least_drift <= tolerance * least * sizes) & (least > 0)
        norms = np.sqrt(np.vecdot(pull, points))
        return gradients, settled & (bounds <= 2 * lambdas * tolerance * norms)

    def _sweep(self, points: Floats, splits: Indices) -> tuple[Floats, Floats]:
        """One pass: Σ residual · row and Σ curvature · probes, for each point."""
        if imputation := self._imputation:
            fills = imputation.fills[splits]
            points = np.hstack([points, points[:, imputation.coordinates] * fills])
        sums = np.zeros(points.shape)
        curvatures = np.zeros((len(points), self._blocks[0].probes.shape[1]))
        for rows, signed, weights, probes in self._blocks:
            odds = points @ signed
            if self._has_offset:
                odds += self.offset[rows]
            np.exp(odds, out=odds)  # an overflow gives the right residual, 0
            odds += 1
            wrong = np.reciprocal(odds, out=odds)
            residuals = weights.take(splits, axis=0)
            residuals *= wrong
            sums += residuals @ signed.T
            np.subtract(1, wrong, out=wrong)
            residuals *= wrong
            curvatures += residuals @ probes
        if imputation:
            sums[:, imputation.coordinates] += sums[:, self.size :] * fills
        return sums[:, : self.size], curvatures


def _least_eigenvalues(matrices: Floats) -> Floats:
    """For each symmetric matrix; 0 where rounding hides it."""
    if matrices.shape[1] == 1:
        return matrices[:, 0, 0]
    values = np.linalg.eigvalsh(np.nan_to_num(matrices))
    return np.where(values[:, 0] > 1e-10 * values[:, -1], values[:, 0], 0)
