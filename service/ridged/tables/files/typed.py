"""Turn judged cells into the numbers and texts that a plan asks for, and describe the result."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridged.compute.arrays import Floats, Mask
from ridged.tables.files.cells import Cells
from ridged.tables.files.dates import as_iso
from ridged.tables.files.kinds import CODES, MARKERS, Kind
from ridged.tables.files.levels import Levels
from ridged.tables.files.plan import TYPOS, Column, Plan
from ridged.tables.table import Field, Typo

_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), "false"),
}
_LONGEST_TYPO = 200
_NULL = pa.scalar(None, pa.string())


class TypedColumns:
    def __init__(self, plan: Plan, width: int) -> None:
        self.plan, self.rows = plan, 0
        self.with_text = [column for column in plan.columns if column.keeps_text]
        self.levels = {column.position: Levels() for column in plan.of_type("categorical")}
        # By position: the cells that do not fit their column's type, and the first of them.
        self.misfits = Counter[int]()
        self.first_misfit: dict[int, Typo] = {}
        numeric = plan.of_type("numeric")
        self._numeric = np.array([column.position for column in numeric], np.intp)
        self._comma = np.zeros(width, bool)
        self._comma[self._numeric] = [column.decimal == "," for column in numeric]
        self._missing = np.zeros(width, np.int64)
        self._whole = np.ones(width, bool)

    def convert(self, cells: Cells) -> tuple[Floats, list[pa.Array]]:
        numbers = self._numbers(cells)
        texts = [self._texts(cells, column) for column in self.with_text]
        self.rows += cells.rows
        return numbers, texts

    def fields(self) -> list[Field]:
        return list(map(self._field, self.plan.columns))

    def _field(self, column: Column) -> Field:
        place, kind = column.position, column.type
        missing = int(self._missing[place])
        if kind == "numeric":
            whole = bool(self._whole[place]) and missing < self.rows
            typo = self.first_misfit.get(place)
            return Field(column.name, kind, missing - self.misfits[place], whole, typo)
        open_to_change = kind == "categorical" and not column.declared
        if open_to_change and self.levels[place].name_the_rows(self.rows):
            kind = "row_name"
        return Field(column.name, kind, missing)

    def _numbers(self, cells: Cells) -> Floats:
        numbers = cells.numbers
        numbers[:, cells.columns] = _under_marks(cells, self._comma[cells.columns, None]).T
        if len(self._numeric) < numbers.shape[1]:
            numbers = numbers.take(self._numeric, axis=1)
        if (missing := np.isnan(numbers)).any():
            self._missing[self._numeric] += missing.sum(axis=0)
        whole = self._whole[self._numeric]
        candidates = numbers.compress(whole, axis=1)
        self._whole[self._numeric[whole]] = ~(np.floor(candidates) < candidates).any(axis=0)
        return numbers

    def _texts(self, cells: Cells, column: Column) -> pa.Array:
        place = int(np.searchsorted(cells.columns, column.position))
        kinds = cells.kinds[place]
        written = pc.if_else(_means_missing(column)[kinds], _NULL, cells.texts_of(place))
        if column.type == "numeric":
            self._note_misfits(column, np.isin(kinds, TYPOS[column.decimal]), written)
            return written
        texts = written
        if column.type in ("boolean", "datetime"):
            spell = _truth if column.type == "boolean" else partial(as_iso, order=column.order)
            texts = _respelled(written, spell)
            lost = pc.and_(written.is_valid(), texts.is_null())
            self._note_misfits(column, lost.to_numpy(zero_copy_only=False), written)
        elif column.type == "categorical":
            self.levels[column.position].add(texts)
        self._missing[column.position] += texts.null_count
        return texts

    def _note_misfits(self, column: Column, misfits: Mask, written: pa.Array) -> None:
        if misfits.any():
            row = int(misfits.argmax())
            first = Typo(self.rows + row, written[row].as_py()[:_LONGEST_TYPO])
            self.first_misfit.setdefault(column.position, first)
            self.misfits[column.position] += int(misfits.sum())


def _under_marks(cells: Cells, comma: Mask) -> Floats:
    """The values where `comma` says which columns have a decimal comma."""
    kinds, values = cells.kinds, cells.values
    thousands = kinds == np.where(comma, Kind.AMBIGUOUS_POINT, Kind.AMBIGUOUS_COMMA)
    values[thousands] = np.rint(values[thousands] * 1000)
    values[(kinds == np.where(comma, Kind.POINT, Kind.COMMA)) | (kinds == Kind.INFINITE)] = np.nan
    return values


def _means_missing(column: Column) -> Mask:
    """For each kind of cell."""
    missing = np.zeros(CODES, bool)
    missing[Kind.BLANK] = True
    free_text = column.type in ("categorical", "row_name")
    missing[Kind.MARKER :] = [marker in column.markers for marker in MARKERS] if free_text else True
    return missing


def _truth(text: str) -> str | None:
    return _TRUTHS.get(text.lower())


def _respelled(texts: pa.Array, spell: Callable[[str], str | None]) -> pa.Array:
    encoded = texts.dictionary_encode()
    spellings = list(map(spell, encoded.dictionary.to_pylist()))
    return pa.array(spellings, pa.string()).take(encoded.indices)
