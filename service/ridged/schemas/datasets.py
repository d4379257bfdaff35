"""What is told about a dataset."""

from datetime import datetime

from pydantic import Field

from ridged.schemas.base import Answer, Warning
from ridged.schemas.catalogue import Page
from ridged.schemas.reading import ColumnSummary, ReadAs
from ridged.tables.stored import Cell


class UploadedFile(Answer):
    name: str | None = Field(examples=["rents.csv"])
    """As a multipart upload gave it. A raw body has none."""
    size: int
    """In bytes, as it was sent."""
    sha256: str
    """Of the bytes that were sent."""


class Conversion(Answer):
    """What reading a file came to."""

    rows: int
    column_count: int
    read_as: ReadAs
    warnings: list[Warning]


class DatasetEntry(Conversion):
    id: str = Field(examples=["ds_0663a1f0c2b7e45d19c0a7be31"])
    file: UploadedFile
    created_at: datetime
    read_only: bool = False
    """True of the built-in examples, which cannot be deleted."""


class DatasetSummary(DatasetEntry):
    columns: list[ColumnSummary]
    preview: list[dict[str, Cell]]
    """The first five rows, as they were understood."""


class DatasetPage(Page[DatasetEntry]):
    pass
