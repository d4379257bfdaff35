"""Pairs of training and held-out rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridged.compute.arrays import Indices, Mask
from ridged.compute.partitions import Partition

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
    def whole(cls, n: int) -> Splits:
        every = np.ones((1, 1), bool)
        return cls(np.zeros(n, np.intp), every, ~every, np.empty(0, np.intp))

    @classmethod
    def holding_out(cls, partition: Partition, folds: Indices) -> Splits:
        """A split for each of ascending `folds`. Rows that they all treat alike share a cell."""
        places = np.arange(len(folds))
        place_of_fold = np.full(partition.count + 1, len(folds))  # the last is for NEVER
        place_of_fold[folds] = places
        kinds = place_of_fold[partition.fold_of_row]
        if partition.first_fold is not None:
            kinds += (len(folds) + 1) * folds.searchsorted(partition.first_fold)
        present = np.bincount(kinds) > 0
        firsts, tested = np.divmod(np.flatnonzero(present), len(folds) + 1)
        test = tested == places[:, None]
        train, every = ~test & (firsts <= places[:, None]), np.ones((1, len(tested)), bool)
        cell = (present.cumsum() - 1).astype(np.min_scalar_type(len(tested)))[kinds]
        return cls(cell, np.vstack([every, train]), np.vstack([~every, test]), folds)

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
