"""A stored table whose numbers are too many to map whole."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.design import Design
from ridged.compute.streamed import Source, Streamed, is_tall
from ridged.tables.columns import Label
from ridged.tables.frames.base import View
from ridged.tables.frames.stored import StoredFrame
from ridged.tables.table import Table

_ROW_CELLS = 6  # of the vectors that a fit keeps whole: target, weights, folds and so on
_PIECES_HELD = 4


class StreamedView(View):
    """Its `values` are a design of just the columns meant, with markers already missing."""

    values: Streamed  # type: ignore[assignment]

    def block(self, rows: Indices) -> Floats:
        return np.concatenate(list(self.values.map_rows(np.asarray, rows, width=1)))

    def design(self, rows: Indices) -> Design:
        return self.values if len(rows) == self.values.n else self.values.take(rows)


class StreamedFrame(StoredFrame):
    streamed = True

    def __init__(
        self, root: str, table: Table, source: Source, missing_values: Sequence[Label], *, at: str
    ) -> None:
        super().__init__(root, table, missing_values, at=at)
        self._source = source

    def cells(self, rows: int, columns: int) -> int:
        if not is_tall(rows, columns):
            return rows * columns
        return min(rows * columns, rows * _ROW_CELLS + _PIECES_HELD * self._source.piece_cells)

    def _view(self, names: Sequence[str]) -> View:
        spelled = [place for place, name in enumerate(names) if name not in self._slots]
        slots = [self._slots.get(name, 0) for name in names]
        make = partial(_picked, slots, self._numeric_markers, spelled)
        beside = [self._spelled_numbers(names[place]) for place in spelled]
        design = self._source.design().derived(len(names), make, beside=beside)
        return StreamedView(design)  # type: ignore[arg-type]

    def _stored(self, name: str) -> Floats:
        return self._source.design().columns(np.array([self._slots[name]]))[:, 0]


def _picked(
    slots: list[int], markers: Sequence[float], places: list[int], stored: Floats, *spelled: Floats
) -> Floats:
    view = View.of(stored, slots, markers)
    if view.columns is None and not (markers or places):
        return view.values
    block = view.block(np.arange(len(stored)))
    for place, values in zip(places, spelled, strict=True):
        block[:, place] = values
    return block
