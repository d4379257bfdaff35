"""Columns of numbers and columns of labels."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, compress, starmap

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.errors import quoted

Label = bool | int | float | str


@dataclass(frozen=True)
class Numbers:
    values: Floats  # NaN where missing
    whole: bool = False  # whether they were written as integers

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> Mask:
        return np.isnan(self.values)

    def take(self, rows: Indices) -> Numbers:
        return Numbers(self.values[rows], self.whole)

    def as_labels(self) -> Labels:
        distinct, codes = np.unique(self.values, return_inverse=True)
        codes[self.missing] = -1
        distinct = distinct[~np.isnan(distinct)]
        whole = self.whole and bool((abs(distinct) < 2**53).all())
        return Labels(codes, distinct.astype(int).tolist() if whole else distinct.tolist())


@dataclass(frozen=True)
class Labels:
    codes: Indices  # −1 where missing
    levels: Sequence[Label]  # sorted

    @classmethod
    def of(cls, values: Sequence[Label | None]) -> Labels:
        """From values of one kind."""
        levels = sorted(value for value in set(values) if value is not None)
        code = {None: -1} | {level: index for index, level in enumerate(levels)}
        return cls(np.fromiter(map(code.__getitem__, values), np.intp, len(values)), levels)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> Mask:
        return self.codes < 0

    def take(self, rows: Indices) -> Labels:
        """Those rows, with only the levels that they use."""
        codes = self.codes[rows]
        unused = np.bincount(codes + 1, minlength=len(self.levels) + 1)[1:] == 0
        return Labels(codes, self.levels).without(unused)

    def without(self, dropped: Sequence[bool] | Mask) -> Labels:
        """With some levels read as missing."""
        kept = np.logical_not(dropped)
        if kept.all():
            return self
        renumbered = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)
        return Labels(renumbered[self.codes], list(compress(self.levels, kept)))

    def respelled(self, spell: Callable[[Label], Label | None]) -> Labels:
        """Levels that come to be spelled alike are merged."""
        levels = [spell(level) for level in self.levels]
        if levels == self.levels:
            return self
        merged = Labels.of([*levels, None])
        return Labels(merged.codes[self.codes], merged.levels)

    def tolist(self) -> list[Label | None]:
        levels = [*self.levels, None]
        return [levels[code] for code in self.codes.tolist()]

    def as_labels(self) -> Labels:
        return self


Column = Numbers | Labels


def packed(lists: Sequence[Sequence[float | None]], length: int) -> Floats:
    """A row for each list of that length, with NaN for None. It is to be read only."""
    try:  # twice as quick as NumPy, but it knows no None
        if length < 50:
            values = struct.pack(f"{len(lists) * length}d", *chain.from_iterable(lists))
        else:
            values = b"".join(starmap(struct.Struct(f"{length}d").pack, lists))
    except struct.error:
        return np.array(lists, float)
    return np.frombuffer(values).reshape(-1, length)


def listed(labels: Sequence[Label], most: int = 8) -> str:
    """The first few labels, for a message."""
    rest = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return ", ".join(map(quoted, labels[:most])) + rest
