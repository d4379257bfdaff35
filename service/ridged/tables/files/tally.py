"""How many cells of each kind each column has shown so far."""

from collections import defaultdict

import numpy as np

from ridged.compute.arrays import Mask
from ridged.tables.files.cells import Cells
from ridged.tables.files.kinds import CODES, MARKERS, NUMBERS, Kind
from ridged.tables.table import Typo

_QUOTED_IN_MESSAGES = (Kind.AMBIGUOUS_POINT, Kind.AMBIGUOUS_COMMA, Kind.AMBIGUOUS_DATE, Kind.HUGE)


class Tally:
    def __init__(self, width: int) -> None:
        self.rows = 0
        self.counts = np.zeros((width, CODES), np.int64)
        self.first: dict[tuple[int, Kind], Typo] = {}  # by column and kind
        self.symbols: defaultdict[int, set[str]] = defaultdict(set)  # where numbers are not plain

    def add(self, cells: Cells) -> None:
        numbers = cells.rows - np.isnan(cells.numbers).sum(axis=0, dtype=np.int32)
        numbers[cells.columns] = 0
        self.counts[:, Kind.NUMBER] += numbers
        for code in np.flatnonzero(np.bincount(cells.kinds.ravel())):
            self.counts[cells.columns, code] += (cells.kinds == code).sum(axis=1)
        for kind in _QUOTED_IN_MESSAGES:
            self._remember_first(cells, kind)
        for column, symbol in cells.dressed:
            self.symbols[column].add(symbol)
        self.rows += cells.rows

    def markers_in(self, columns: Mask) -> tuple[str, ...]:
        """The markers that stand among numbers in these columns."""
        with_numbers = columns & self.counts[:, NUMBERS].any(axis=1)
        seen = self.counts[with_numbers, Kind.MARKER :].any(axis=0)
        return tuple(MARKERS[index] for index in np.flatnonzero(seen))

    def _remember_first(self, cells: Cells, kind: Kind) -> None:
        found = cells.kinds == kind
        for place in np.flatnonzero(found.any(axis=1)).tolist():
            if (key := (int(cells.columns[place]), kind)) not in self.first:
                row = int(found[place].argmax())
                self.first[key] = Typo(self.rows + row, cells.texts_of(place)[row].as_py())
