"""What every frame offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.design import Design, assembled
from ridged.errors import InvalidRequest, quoted
from ridged.tables.columns import Column, Label, Labels, Numbers
from ridged.tables.spelling import meaning
from ridged.tables.table import ColumnType

_NAMES_SEARCHED = 5000


class Site(NamedTuple):
    """Where a column came from. A cell's pointer is its row between `before` and `after`."""

    column: str
    before: str | None = None  # None for a file, whose cells no pointer reaches
    after: str = ""
    name: str = ""
    locate: Callable[[int], str] | None = None  # a row's pointer, where it follows no pattern

    @classmethod
    def array(cls, at: str) -> Site:
        return cls(at, at)

    def refusal(self, message: str, row: int | np.intp | None = None) -> InvalidRequest:
        if row is None:
            return InvalidRequest(message, self.column)
        if self.before is None and not self.locate:
            cell = f"Row {row + 1} of {quoted(self.name)}, counted from 1 below the header"
            return InvalidRequest(f"{cell}: {message}", self.column)
        at = self.locate(int(row)) if self.locate else f"{self.before}/{row}{self.after}"
        return InvalidRequest(f"{at}: {message}", at)


class View(NamedTuple):
    """Some columns of a matrix that is not to be copied whole. `markers` read as missing."""

    values: Floats
    columns: Indices | None = None  # None for all
    markers: Sequence[float] = ()

    @classmethod
    def of(cls, values: Floats, columns: list[int], markers: Sequence[float] = ()) -> View:
        first = columns[0] if columns else 0
        if columns == list(range(first, first + len(columns))):
            return cls(values[:, first : first + len(columns)], None, markers)
        return cls(values, np.array(columns), markers)

    def block(self, rows: Indices) -> Floats:
        block = self.values[rows]
        if self.columns is not None:
            block = block.take(self.columns, axis=1)
        for marker in self.markers:
            block[block == marker] = np.nan
        return block

    def design(self, rows: Indices) -> Design:
        """Of distinct, ascending rows."""
        if len(rows) == len(self.values) and self.columns is None and not self.markers:
            return Design(self.values)
        width = self.values.shape[1] if self.columns is None else len(self.columns)
        return assembled(len(rows), width, lambda some: self.block(rows[some]))

    def fingerprint(self) -> Floats:
        """Numbers that tell these values from any others."""
        return self.block(np.arange(self.values.shape[0]))


class Frame(ABC):
    names: Collection[str]  # in order
    rows: int
    origin: str  # a pointer to what holds or names the columns
    streamed = False  # whether its numbers are read in pieces

    def __init__(self, root: str, missing_values: Sequence[Label] = ()) -> None:
        self.root = root
        self._markers = {meaning(value) for value in missing_values}
        self._numeric_markers = [float(m) for m in self._markers if not isinstance(m, str)]

    @abstractmethod
    def type_of(self, name: str) -> ColumnType: ...

    @abstractmethod
    def numbers(self, names: Sequence[str]) -> View:
        """Refuses a cell that is neither a number nor missing."""

    @abstractmethod
    def site(self, name: str) -> Site: ...

    @abstractmethod
    def _labels(self, name: str) -> Labels: ...

    def cells(self, rows: int, columns: int) -> int:
        """At most how many numbers it takes to hold so much of the frame."""
        return rows * columns

    def holds_dates(self, name: str) -> bool:
        return self.type_of(name) == "datetime"

    def row_names(self) -> list[str]:
        """The columns that are known to name the rows without looking at them."""
        return []

    def _is_whole(self, name: str) -> bool:
        return False

    def labels(self, name: str) -> Labels:
        return self.unmarked(self._labels(name)).as_labels()

    def unmarked(self, column: Column) -> Column:
        """With the frame's missing values read as missing."""
        if not self._markers:
            return column
        if isinstance(column, Labels):
            return column.without([meaning(level) in self._markers for level in column.levels])
        marked = np.isin(column.values, self._numeric_markers)
        return Numbers(np.where(marked, np.nan, column.values), column.whole)

    def quantities(self, name: str) -> Numbers:
        values = self.numbers([name]).block(np.arange(self.rows))[:, 0]
        return Numbers(values, self._is_whole(name))

    def column(self, name: str) -> Column:
        return self.quantities(name) if self.type_of(name) == "numeric" else self.labels(name)

    def require(self, name: str, at: str) -> None:
        if name not in self.names:
            raise InvalidRequest(f"No column is named {quoted(name)}. {self.hint(name)}", at)

    def hint(self, name: str) -> str:
        known = {other[:100].casefold(): other for other in islice(self.names, _NAMES_SEARCHED)}
        nearest = get_close_matches(name[:100].casefold(), known, n=1, cutoff=0)
        return f"The nearest there is {quoted(known[nearest[0]])}." if nearest else ""

    def _not_a_number(self, name: str, row: int, cell: object) -> InvalidRequest:
        return self.site(name).refusal(
            f"{quoted(cell)} is not a finite number, as the values of {quoted(name)} must be. "
            "Correct it, or list it in `missing_values`. To fit the column as levels, list the "
            "column in `categorical`.",
            row,
        )
