"""How an uploaded file is to be read, and how it was."""

from typing import Annotated, Literal, cast, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from ridged.errors import quoted
from ridged.schemas.base import Answer, Count, refusal
from ridged.tables.files import ReadOptions
from ridged.tables.table import ColumnType

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _separator(value: object) -> object:
    return _SEPARATORS.get(value, value) if isinstance(value, str) else value


def _name_and_type(pair: str) -> str:
    _, colon, kind = pair.rpartition(":")
    if not colon or kind not in get_args(ColumnType):
        raise refusal(
            f"{quoted(pair)} is not name:type. The types are {', '.join(get_args(ColumnType))}."
        )
    return pair


class ReadQuery(BaseModel):
    """Each choice that is left out is worked out from the file."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    separator: Annotated[
        Annotated[str, Field(min_length=1, max_length=9)] | None, BeforeValidator(_separator)
    ] = None
    """The character between the cells of a CSV file, or `tab`, `space`, `comma`, `semicolon`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two may then group thousands."""
    encoding: Annotated[str, Field(min_length=1, max_length=40)] | None = None
    """The encoding of a CSV file, such as `utf-8`, `cp1252` or `utf-16`."""
    header_row: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    """The line that names the columns, from 1. With 0 they are named `x0`, `x1`, …"""
    footer_rows: Annotated[int, Field(ge=0, le=100)] | None = None
    """How many rows at the end are notes or totals, not counting empty ones."""
    sheet: str | None = None
    """The name of a workbook's sheet. By default, the first that holds a table."""
    day_first: bool | None = None
    """Whether `01/02/2024` is the first of February."""
    missing_markers: Annotated[list[str], Field(max_length=100)] | None = None
    """Texts that mean a missing value in any column, in place of `NA`, `null`, `?` and their like.
    Repeat it for each. A blank is always missing."""
    types: list[Annotated[str, AfterValidator(_name_and_type)]] | None = None
    """A column's type, as `name:type`: `numeric`, `categorical`, `boolean`, `datetime` or
    `row_name`. Repeat it for each column."""

    def options(self) -> ReadOptions:
        pairs = (pair.rpartition(":") for pair in self.types or ())
        return ReadOptions(
            separator=self.separator,
            decimal=self.decimal,
            encoding=self.encoding,
            header_row=self.header_row,
            footer_rows=self.footer_rows,
            sheet=self.sheet,
            day_first=self.day_first,
            missing_markers=self.missing_markers,
            types={name: cast(ColumnType, kind) for name, _, kind in pairs} or None,
        )


class ReadAs(Answer):
    """How a file was read. A choice that does not apply to it is null."""

    format: Literal["csv", "xlsx", "parquet", "arrow"]
    compressed: bool
    """Whether it came in gzip."""
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_row: Count | None = None
    """The line that names the columns, from 1, or 0 if none does."""
    footer_rows: Count | None = None
    """How many rows at the end were left out as notes or totals."""
    sheet: str | None = None
    day_first: bool | None = None
    missing_markers: list[str] | None = None
    """The texts that mean a missing value, in any letter case."""
    types: dict[str, ColumnType] | None = None
    """The types that the caller set."""


class ColumnSummary(Answer):
    name: str
    type: ColumnType
    missing: int
    """How many of its cells are missing."""
