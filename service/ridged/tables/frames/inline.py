"""A table sent as JSON. A column is looked at only when it is used."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from ridged.compute.arrays import Floats
from ridged.errors import pointer
from ridged.tables.columns import Label, Labels, packed
from ridged.tables.frames.base import Frame, Site, View
from ridged.tables.spelling import as_number, is_moment, meaning, spelled
from ridged.tables.table import ColumnType

_NULL = type(None)
_NUMERIC = {int, float, _NULL}
_FEW_LEVELS = 20


class _JsonFrame(Frame):
    def __init__(self, root: str, missing_values: Sequence[Label]) -> None:
        super().__init__(root, missing_values)
        self._known_kinds: dict[str, set[type]] = {}
        self._known_labels: dict[str, Labels] = {}

    @abstractmethod
    def _cells(self, name: str) -> Sequence[Any]: ...

    def _kinds(self, name: str) -> set[type]:
        if name not in self._known_kinds:
            self._known_kinds[name] = set(map(type, self._cells(name)))
        return self._known_kinds[name]

    def labels(self, name: str) -> Labels:
        if name not in self._known_labels:
            self._known_labels[name] = super().labels(name)
        return self._known_labels[name]

    def type_of(self, name: str) -> ColumnType:
        kinds = self._kinds(name)
        if kinds <= _NUMERIC:
            return "numeric"
        if kinds <= {bool, _NULL}:
            return "boolean"
        labels = self.labels(name)
        if _are_quantities(labels, quoted=kinds.isdisjoint({int, float})):
            return "numeric"
        if labels.levels and all(map(is_moment, labels.levels[:: len(labels.levels) // 50 + 1])):
            return "datetime"
        return "row_name" if len(labels.levels) == self.rows > 2 else "categorical"

    def holds_dates(self, name: str) -> bool:
        cells = (cell for cell in self._cells(name) if cell is not None)
        return is_moment(next(cells, "")) and self.type_of(name) == "datetime"

    def numbers(self, names: Sequence[str]) -> View:
        if (values := self._plain_numbers(names)) is None:
            values = np.column_stack([self._careful_numbers(name) for name in names])
        return View(values, None, self._numeric_markers)

    def _plain_numbers(self, names: Sequence[str]) -> Floats | None:
        """None unless every cell is a finite number or null."""
        if not all(self._kinds(name) <= _NUMERIC for name in names):
            return None
        try:
            values = packed([self._cells(name) for name in names], self.rows)
        except OverflowError:
            return None
        return None if np.isinf(values).any() else np.ascontiguousarray(values.T)

    def _careful_numbers(self, name: str) -> Floats:
        if (values := self._plain_numbers([name])) is not None:
            return values[:, 0]
        cells = self._cells(name)
        found = [
            np.nan if cell is None or self._is_marker(cell) else as_number(cell) for cell in cells
        ]
        if None in found:
            raise self._not_a_number(name, found.index(None), cells[found.index(None)])
        return np.array(found)

    def _is_marker(self, cell: object) -> bool:
        return isinstance(cell, str) and meaning(cell) in self._markers

    def _is_whole(self, name: str) -> bool:
        return float not in self._kinds(name)

    def _labels(self, name: str) -> Labels:
        cells, kinds = self._cells(name), self._kinds(name) - {_NULL}
        if kinds == {str}:
            return Labels.of(cells).respelled(lambda text: str(text).strip() or None)
        if kinds == {bool} or (kinds <= _NUMERIC and _are_exact(cells)):
            return Labels.of(cells)
        for row, cell in enumerate(cells):
            if isinstance(cell, list | dict) or (isinstance(cell, float) and np.isinf(cell)):
                message = "Expected a finite number, a boolean, text or null."
                raise self.site(name).refusal(message, row)
        meanings = [None if cell in (None, "") else meaning(cell) for cell in cells]
        if str in set(map(type, meanings)) or not _are_exact(meanings):
            meanings = [None if cell is None else spelled(cell) for cell in meanings]
        return Labels.of(meanings)


class RowsFrame(_JsonFrame):
    """A row that lacks a column is missing its value."""

    def __init__(
        self, root: str, rows: list[dict[str, Any]], missing_values: Sequence[Label] = ()
    ) -> None:
        super().__init__(root, missing_values)
        self._rows, self.rows, self.origin = rows, len(rows), f"{root}/rows"
        self._columns = _transposed(rows)
        self.names = self._columns or dict.fromkeys(chain.from_iterable(rows))

    def site(self, name: str) -> Site:
        return Site(self.origin, self.origin, pointer(name))

    def _cells(self, name: str) -> Sequence[Any]:
        if name in self._columns:
            return self._columns[name]
        return [row.get(name) for row in self._rows]


class ColumnsFrame(_JsonFrame):
    def __init__(
        self, root: str, columns: dict[str, list[Any]], missing_values: Sequence[Label] = ()
    ) -> None:
        super().__init__(root, missing_values)
        self.names: dict[str, list[Any]] = columns
        self.rows, self.origin = len(next(iter(columns.values()))), f"{root}/columns"

    def site(self, name: str) -> Site:
        return Site.array(self.origin + pointer(name))

    def _cells(self, name: str) -> Sequence[Any]:
        return self.names[name]


def _transposed(rows: list[dict[str, Any]]) -> dict[str, Sequence[Any]]:
    """Every column at once if all rows have the same names in the same order, and else none."""
    names = list(rows[0])
    if not all(map(names.__eq__, map(list, rows))):
        return {}
    return dict(zip(names, zip(*map(dict.values, rows), strict=True), strict=True))


def _are_exact(numbers: Sequence[Any]) -> bool:
    """Whether any JSON reader would get them back unchanged."""
    return max(map(abs, filter(None, numbers)), default=0) <= 2**53


def _are_quantities(labels: Labels, *, quoted: bool) -> bool:
    """Whether most cells spell numbers and, if all are `quoted`, not just codes for levels."""
    values = [as_number(level) for level in labels.levels]
    numbers = [value for value in values if value is not None and not np.isnan(value)]
    spelling = np.array([value is not None and not np.isnan(value) for value in values], bool)
    counts = np.bincount(labels.codes + 1, minlength=len(values) + 1)[1:]
    if counts[spelling].sum() <= counts[[value is None for value in values]].sum():
        return False
    if not quoted or not all(value.is_integer() for value in numbers):
        return True
    return len(values) > _FEW_LEVELS and (None in values or 2 * len(values) > len(labels))
