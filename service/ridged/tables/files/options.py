"""What a caller may decide about a file, and what was decided."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ridged.notices import Notice
from ridged.tables.table import ColumnType, Field

Format = Literal["csv", "xlsx", "parquet", "arrow"]
DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to be worked out from the file."""

    separator: str | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    header_row: int | None = None  # a line, from 1; 0 is no header
    footer_rows: int | None = None  # how many of the last rows that hold anything are not data
    sheet: str | None = None
    day_first: bool | None = None
    missing_markers: Sequence[str] | None = None  # in place of the usual ones
    types: Mapping[str, ColumnType] | None = None
    # The types of a model's inputs. None is left to the file, and a name that it lacks is ignored.
    expected_types: Mapping[str, ColumnType | None] | None = None


@dataclass(frozen=True)
class Reading:
    """How a file was read. A choice that does not apply to it is None."""

    format: Format
    compressed: bool
    rows: int
    fields: list[Field]
    notices: list[Notice]
    separator: str | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    header_row: int | None = None
    footer_rows: int | None = None
    sheet: str | None = None
    day_first: bool | None = None
    missing_markers: list[str] | None = None
    types: dict[str, ColumnType] | None = None  # those that the caller set
