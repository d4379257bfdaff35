"""Ways to divide rows into folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ridged.compute.arrays import Indices, Mask

NEVER = -1  # the fold of a row that is never held out


@dataclass(frozen=True)
class Partition:
    """Folds are numbered from 0, and none is empty. Each trains on the rows of all the others,
    except those that come too late for it."""

    fold_of_row: Indices
    first_fold: Indices | None = None  # that may train on each row

    @cached_property
    def count(self) -> int:
        return int(self.fold_of_row.max()) + 1

    def training_rows(self, fold: int) -> Indices:
        early = True if self.first_fold is None else self.first_fold <= fold
        return np.flatnonzero((self.fold_of_row != fold) & early)

    def counts(self, among: Mask) -> tuple[Indices, Indices]:
        """How many of some rows each fold trains on, and how many it holds out."""
        held = np.bincount(self.fold_of_row[among] + 1, minlength=self.count + 1)[1:]
        if self.first_fold is None:
            return among.sum() - held, held
        return np.bincount(self.first_fold[among], minlength=self.count).cumsum()[
            : self.count
        ], held


def shuffled_folds(n: int, k: int, seed: int, classes: Indices | None = None) -> Indices:
    """Deal shuffled rows into k folds, class by class if there are classes."""
    fold_of_row = np.empty(n, np.intp)
    fold_of_row[_shuffled(n, seed, classes)] = np.arange(n) % k
    return fold_of_row


def shuffled_share(n: int, fraction: float, seed: int, classes: Indices | None = None) -> Mask:
    """That fraction of the rows, and as nearly as can be of each class."""
    chosen = np.empty(n, bool)
    chosen[_shuffled(n, seed, classes)] = np.diff(np.floor(np.arange(n + 1) * fraction + 0.5)) > 0
    return chosen


def rarest_classes(groups: Indices, classes: Indices | None) -> Indices | None:
    """Each group's rarest class, by which groups are dealt so that the folds share it."""
    if classes is None:
        return None
    _, first_rows, codes, sizes = np.unique(classes, True, True, True)
    rarity = np.lexsort([first_rows, sizes]).argsort()
    rarest = np.full(groups.max() + 1, len(sizes))
    np.minimum.at(rarest, groups, rarity[codes])
    return rarest


def expanding_windows(times: Indices, k: int, gap: int) -> Partition:
    """`times` are ranks. The last k equal runs of them are each held out in turn, and predicted
    from all but the last `gap` of the times before."""
    distinct = int(times.max()) + 1
    starts = distinct - distinct // (k + 1) * np.arange(k, 0, -1)
    return Partition(
        starts.searchsorted(times, "right") - 1, starts.searchsorted(times + gap, "right")
    )


def _shuffled(n: int, seed: int, classes: Indices | None) -> Indices:
    order = np.random.default_rng(seed).permutation(n)
    if classes is None:
        return order
    # Classes go in the order of their first rows, so that how they are coded does not matter.
    _, first_rows, codes = np.unique(classes, return_index=True, return_inverse=True)
    return order[np.argsort(first_rows[codes[order]], kind="stable")]
