"""Pairs of training and held-out rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask

WHOLE = 0  # the split that trains on every row


@dataclass(frozen=True)
class Splits:
    """Rows fall into cells, and each split trains on some cells and is scored on others.

    Sums over a cell then serve every split. The first split is always `WHOLE`.
    """

    cell: Indices  # of each row
    train: Mask  # splits × cells
    test: Mask
    folds: Indices  # the caller's number for each split after the first

    @classmethod
    def whole(cls, n: int) -> "Splits":
        every = np.ones((1, 1), bool)
        return cls(np.zeros(n, np.intp), every, ~every, np.empty(0, np.intp))

    @classmethod
    def holding_out(cls, fold_of_row: Indices, folds: Indices) -> "Splits":
        """Each of `folds` against all other rows. The rows of other folds share one cell."""
        cell_of_fold = np.full(fold_of_row.max() + 1, len(folds))
        cell_of_fold[folds] = np.arange(len(folds))
        test = np.eye(len(folds) + 1, cell_of_fold.max() + 1, k=-1, dtype=bool)
        return cls(cell_of_fold[fold_of_row], ~test, test, folds)

    @property
    def held_out(self) -> range:
        """The splits that are scored."""
        return range(1, len(self.train))

    @cached_property
    def cells(self) -> list[Indices]:
        return [np.flatnonzero(self.cell == cell) for cell in range(self.train.shape[1])]

    def training_rows(self, split: int) -> Indices:
        return np.flatnonzero(self.train[split][self.cell])

    def test_rows(self, split: int) -> Indices:
        return np.concatenate([self.cells[cell] for cell in np.flatnonzero(self.test[split])])

    def fold(self, split: int) -> int | None:
        return None if split == WHOLE else int(self.folds[split - 1])


def shuffled_folds(n: int, k: int, seed: int, classes: Floats | None = None) -> Indices:
    """Deal shuffled rows into k folds, class by class if there are classes."""
    fold_of_row = np.empty(n, np.intp)
    fold_of_row[_shuffled(n, seed, classes)] = np.arange(n) % k
    return fold_of_row


def shuffled_share(n: int, fraction: float, seed: int, classes: Floats | None = None) -> Mask:
    """That fraction of the rows, and as nearly as can be of each class."""
    chosen = np.empty(n, bool)
    chosen[_shuffled(n, seed, classes)] = np.diff(np.floor(np.arange(n + 1) * fraction + 0.5)) > 0
    return chosen


def _shuffled(n: int, seed: int, classes: Floats | None) -> Indices:
    order = np.random.default_rng(seed).permutation(n)
    if classes is None:
        return order
    # Classes go in the order of their first rows, so that how they are coded does not matter.
    _, first_rows, codes = np.unique(classes, return_index=True, return_inverse=True)
    return order[np.argsort(first_rows[codes[order]], kind="stable")]
