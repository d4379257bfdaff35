"""The loss for two classes. A row is signed by its class, so its margin is ±(offset + zᵀx)."""

import operator
from collections.abc import Iterator
from functools import reduce

import numpy as np

from ridged.compute.arrays import Floats, Indices, slices
from ridged.compute.logistic.objective import BLOCK_ROWS, Objective, Sweep, Terms, transposed_blocks
from ridged.compute.parallel import spread
from ridged.compute.problem import Sample


class TwoClasses(Objective):
    def __init__(self, sample: Sample, rows: Indices, blocks: list[Floats], terms: Terms) -> None:
        self._signs = 2 * sample.y[rows] - 1
        super().__init__(sample, rows, blocks, terms)

    @staticmethod
    def contrasts(sample: Sample) -> Floats:
        return np.ones(1)

    @staticmethod
    def null_levels(sample: Sample, rows: Indices) -> Floats:
        """Within 1 of the root of Σ w·(p − y), which the extreme offsets bracket."""
        y, weights, offset = sample.y[rows], sample.weights[rows], sample.offset[rows]
        log_odds = np.log(weights @ y) - np.log(weights @ (1 - y))
        low, high = log_odds - offset.max(), log_odds - offset.min()
        while low + 1 < (middle := (low + high) / 2) < high:
            above = weights @ (1 / (1 + np.exp(-middle - offset)) - y) > 0
            low, high = (low, middle) if above else (middle, high)
        return np.array([log_odds - weights @ offset / weights.sum()]).clip(low, high)

    @staticmethod
    def row_blocks(sample: Sample, rows: Indices, values: Floats) -> list[Floats]:
        values *= 2 * sample.y[rows, None] - 1
        return transposed_blocks(values)

    def block_margins(self, points: Floats) -> Iterator[Floats]:
        return ((points @ block.values[: self.size])[:, None] for block in self._blocks)

    def predictors(self, margins: Floats) -> Floats:
        return self._signs * (margins + self.offset)

    def loss(self, margins: Floats) -> float:
        margins = margins + self.offset
        return float(self.weights[0] @ (np.log1p(np.exp(-abs(margins))) - np.minimum(margins, 0)))

    def residuals(self, margins: Floats) -> Floats:
        return self._derivatives(margins)[0]

    def residual_parts(self, margins: Floats) -> tuple[Floats, Floats]:
        margins, weights = margins + self.offset, self.weights[0]
        small = np.exp(-abs(margins))
        return weights * (margins < 0), weights * np.where(margins < 0, -small, small) / (1 + small)

    def curvature_roots(self, margins: Floats) -> Floats:
        return np.sqrt(self._derivatives(margins)[1])[:, None, None]

    def expansion(self, margins: Floats) -> tuple[Floats, Floats, float]:
        residuals, curvatures = self._derivatives(margins)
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
        flops = together * BLOCK_ROWS * self.size * (self.size + 30.0)
        both = reduce(operator.iadd, spread(expand, runs, flops=flops))
        return both[0], both[1:], float(curvatures.sum())

    def rows(self) -> Floats:
        return np.vstack([block.values[: self.size].T for block in self._blocks])

    def _margin_offset(self, sample: Sample, rows: Indices) -> Floats:
        return self._signs * sample.offset[rows]

    def _derivatives(self, margins: Floats) -> tuple[Floats, Floats]:
        """Each row's weighted residual and curvature, for the pilot."""
        margins = margins + self.offset
        small = np.exp(-abs(margins))
        residuals = self.weights[0] * np.where(margins > 0, small, 1) / (1 + small)
        return residuals, self.weights[0] * small / (1 + small) ** 2

    def _sweep(self, points: Floats, splits: Indices) -> Sweep:
        points = points[:, 0]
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
        return Sweep(sums[:, None], curvatures[:, 0], curvatures[:, 1:])
