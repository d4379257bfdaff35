"""A table of typed columns, whether it came as a file or as JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import pyarrow as pa

from ridged.compute.arrays import Floats

ColumnType = Literal["numeric", "categorical", "boolean", "datetime", "row_name"]


class Typo(NamedTuple):
    """The first cell of a numeric column that is neither a number nor missing."""

    row: int  # among the data rows, from 0
    text: str


class Field(NamedTuple):
    name: str
    type: ColumnType
    missing: int
    whole: bool = False  # numeric, and every value is an integer
    typo: Typo | None = None


@dataclass(frozen=True)
class Table:
    fields: list[Field]
    # Row-major, with a column for each numeric field in order. NaN is missing, or a typo.
    numbers: Floats
    # Trimmed text, null where missing, for each other field and each numeric one with a typo.
    # A boolean is "true" or "false", a date or time is ISO 8601, and a number is spelled plainly.
    texts: pa.Table
    file: Path | None = None  # from which `numbers` is mapped

    @property
    def rows(self) -> int:
        return len(self.numbers)
