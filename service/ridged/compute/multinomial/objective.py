"""The loss for any number of classes.

Rows are sorted by class, and a block holds one class. Its margins are then one matrix product,
and its own class's residual is the sum of the others', which never cancels.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.logistic.objective import Block, Objective, Sweep, Terms, transposed_blocks
from ridged.compute.multinomial.hessian import between_contrasts, class_contrasts, loss_hessian
from ridged.compute.problem import Sample

_MOST_CELLS = 30_000_000  # of `rows`


class SeveralClasses(Objective):
    def __init__(self, sample: Sample, rows: Indices, blocks: list[Floats], terms: Terms) -> None:
        super().__init__(sample, rows, blocks, terms)
        self.affords_rows = len(self.offset) * self.size <= _MOST_CELLS
        self._contrasts, self._classes = self.contrasts(sample), _classes(sample, rows)
        places = np.arange(self.width)
        self._others = places + (places >= np.arange(self.width + 1)[:, None])  # of each class
        self._by_class: list[list[Block]] = [[] for _ in self._others]
        for block in self._blocks:
            self._by_class[self._classes[block.rows.start]].append(block)

    @staticmethod
    def contrasts(sample: Sample) -> Floats:
        return class_contrasts(len(sample.y))

    @staticmethod
    def null_levels(sample: Sample, rows: Indices) -> Floats:
        return np.log(sample.y[:, rows] @ sample.weights[rows]) @ class_contrasts(len(sample.y))

    @staticmethod
    def ordered(sample: Sample, rows: Indices) -> Indices:
        return rows[_classes(sample, rows).argsort(kind="stable")]

    @staticmethod
    def row_blocks(sample: Sample, rows: Indices, values: Floats) -> list[Floats]:
        runs = np.split(values, np.flatnonzero(np.diff(_classes(sample, rows))) + 1)
        return [block for run in runs for block in transposed_blocks(run)]

    def block_margins(self, points: Floats) -> Iterator[Floats]:
        points = points.reshape(len(points), self.width, self.columns)
        for own, blocks in enumerate(self._by_class):
            slopes = (self._differences(own) @ points).reshape(-1, self.columns)
            for block in blocks:
                yield (slopes @ block.values[: self.columns]).reshape(len(points), self.width, -1)

    def predictors(self, margins: Floats) -> Floats:
        """With 0 for each row's own class."""
        return self._for_all_classes(-margins.reshape(self.width, -1), 0)

    def loss(self, margins: Floats) -> float:
        odds, top = self._odds(margins)
        return float(self.weights[0] @ (top + np.log1p(odds.sum(axis=0) + np.expm1(-top))))

    def residuals(self, margins: Floats) -> Floats:
        return (self.weights[0] * self._probabilities(margins)[0]).ravel()

    def residual_parts(self, margins: Floats) -> tuple[Floats, Floats]:
        others, own = self._probabilities(margins)
        likeliest = others > 0.6  # clear of a half, so that rounding cannot admit two
        tails = np.where(likeliest, -own - (others * ~likeliest).sum(axis=0), others)
        return (self.weights[0] * likeliest).ravel(), (self.weights[0] * tails).ravel()

    def curvature_roots(self, margins: Floats) -> Floats:
        """diag q − qqᵀ has the root diag √q · (I − 1qᵀ / (1 + √p)), where p = 1 − Σq."""
        others, own = self._probabilities(margins)
        centring = np.eye(self.width) - (others / (1 + np.sqrt(own))).T[:, None]
        return np.sqrt(self.weights[0] * others).T[:, :, None] * centring

    def expansion(self, margins: Floats) -> tuple[Floats, Floats, float]:
        (others, own), weights = self._probabilities(margins), self.weights[0]
        wrong = others.sum(axis=0)
        residuals = self._contrasts.T @ self._for_all_classes(others, -wrong)
        gradient = (residuals * weights) @ self._values.T
        hessian = loss_hessian(self._values, weights, self._for_all_classes(others, own))
        variances = own * wrong + (others * (1 - others)).sum(axis=0)
        return gradient.ravel(), hessian, float(weights @ variances / 2)

    def rows(self) -> Floats:
        differences = self._contrasts[self._classes] - self._contrasts[self._rivals]
        return (differences[..., None] * self._values.T[:, None]).reshape(-1, self.size)

    def _margin_offset(self, sample: Sample, rows: Indices) -> Floats:
        return np.zeros(self.width * len(rows))

    def _sweep(self, points: Floats, splits: Indices) -> Sweep:
        """A row's Hessian in its margins, diag q − qqᵀ, lies between p·diag q and diag q."""
        count, classes, free = len(points), self.width + 1, len(self._tracked)
        pulls, traces = np.zeros(points.shape), np.zeros(count)
        pairs = np.zeros((classes, classes, count, free**2))
        for own, blocks in enumerate(self._by_class):
            differences = self._differences(own)
            # Rivals lead, so that sums over them add long runs.
            against = np.tensordot(-differences, points, (1, 1)).reshape(self.width * count, -1)
            sums, curvatures = np.zeros(against.shape), np.zeros((len(against), free**2))
            for _, values, weights, probes in blocks:
                flat = against @ values
                odds = np.exp(flat, out=flat).reshape(self.width, count, -1)
                total = odds.sum(axis=0)  # an overflow leaves NaN, which certifies nothing
                right = 1 / (1 + total)
                scales = weights.take(splits, axis=0) * right
                odds *= scales
                sums += flat @ values.T
                traces += 2 * ((total * scales) @ probes[:, 0])
                odds *= right
                curvatures += flat @ probes[:, 1:]
            pulls += differences.T @ sums.reshape(self.width, count, -1).swapaxes(0, 1)
            pairs[own, self._others[own]] = curvatures.reshape(self.width, count, free**2)
        pairs = (pairs + pairs.swapaxes(0, 1)).reshape(classes, classes, count, free, free)
        return Sweep(pulls, traces, between_contrasts(pairs.transpose(2, 0, 3, 1, 4).copy()))

    @cached_property
    def _values(self) -> Floats:
        return np.hstack([block.values[: self.columns] for block in self._blocks])

    @cached_property
    def _rivals(self) -> Indices:
        """The other class in each margin."""
        return np.ascontiguousarray(self._others[self._classes].T)

    def _differences(self, own: int) -> Floats:
        """From contrasts to the margins of a class."""
        differences: Floats = self._contrasts[own] - self._contrasts[self._others[own]]
        return differences

    def _odds(self, margins: Floats) -> tuple[Floats, Floats]:
        """Of the other classes against the likeliest, and its log odds against the row's own."""
        against = -margins.reshape(self.width, -1)
        top = against.max(axis=0, initial=0)
        return np.exp(against - top), top

    def _probabilities(self, margins: Floats) -> tuple[Floats, Floats]:
        """Of each row's other classes, and of its own."""
        odds, top = self._odds(margins)
        own = np.exp(-top)
        total = own + odds.sum(axis=0)
        return odds / total, own / total

    def _for_all_classes(self, others: Floats, own: Floats | float) -> Floats:
        merged = np.full((self.width + 1, others.shape[1]), own, float)
        np.put_along_axis(merged, self._rivals, others, axis=0)
        return merged


def _classes(sample: Sample, rows: Indices) -> Indices:
    classes: Indices = sample.y[:, rows].argmax(axis=0)
    return classes
