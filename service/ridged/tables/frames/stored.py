"""The table that an uploaded file became."""

from collections.abc import Sequence

import numpy as np

from ridged.compute.arrays import Floats
from ridged.tables.columns import Label, Labels
from ridged.tables.frames.base import Frame, Site, View
from ridged.tables.spelling import as_number
from ridged.tables.table import ColumnType, Field, Table


class StoredFrame(Frame):
    def __init__(
        self, root: str, table: Table, missing_values: Sequence[Label] = (), *, at: str
    ) -> None:
        """`at` points to where the request names the file."""
        super().__init__(root, missing_values)
        self._table, self.origin, self.rows = table, at, table.rows
        self.names: dict[str, Field] = {field.name: field for field in table.fields}
        numeric = [field.name for field in table.fields if field.type == "numeric"]
        self._slots = {name: slot for slot, name in enumerate(numeric)}

    def type_of(self, name: str) -> ColumnType:
        return self.names[name].type

    def row_names(self) -> list[str]:
        return [name for name, field in self.names.items() if field.type == "row_name"]

    def site(self, name: str) -> Site:
        return Site(self.origin, name=name)

    def numbers(self, names: Sequence[str]) -> View:
        for name in names:
            if self.names[name].typo:
                self._check_typos(name)
        return self._view(names)

    def _view(self, names: Sequence[str]) -> View:
        slots = [self._slots.get(name, -1) for name in names]
        if -1 in slots:
            return View(np.column_stack([self._spelled_numbers(name) for name in names]))
        return View.of(self._table.numbers, slots, self._numeric_markers)

    def _stored(self, name: str) -> Floats:
        return self._table.numbers[:, self._slots[name]]

    def _check_typos(self, name: str) -> None:
        labels = self.labels(name)
        typos = np.isnan(self._stored(name)) & ~labels.missing
        if typos.any():
            row = int(typos.argmax())
            raise self._not_a_number(name, row, labels.levels[labels.codes[row]])

    def _spelled_numbers(self, name: str) -> Floats:
        """For a model's numeric input that this file, taken alone, gave another type."""
        if name in self._slots:
            return self.quantities(name).values
        labels = self.labels(name)
        values = [as_number(level) for level in labels.levels]
        if None in values:
            row = int(np.array([value is None for value in [*values, 0]])[labels.codes].argmax())
            raise self._not_a_number(name, row, labels.levels[labels.codes[row]])
        numbers: Floats = np.array([*values, np.nan])[labels.codes]
        return numbers

    def _is_whole(self, name: str) -> bool:
        return self.names[name].whole

    def _labels(self, name: str) -> Labels:
        field = self.names[name]
        if field.type == "numeric" and not field.typo:
            return self.quantities(name).as_labels()
        coded = self._table.texts.column(name).combine_chunks().dictionary_encode()
        words = coded.dictionary.to_pylist()
        levels = [word == "true" for word in words] if field.type == "boolean" else words
        order = Labels.of([*levels, None])
        return Labels(order.codes[coded.indices.fill_null(-1).to_numpy()], order.levels)
