"""A table on disk: a flat folder of three files, of which the two large ones are mapped."""

import json
import math
import mmap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from ridged.compute.arrays import Floats
from ridged.errors import RidgedError
from ridged.tables.table import Field, Table, Typo

FORMAT_VERSION = 1
FIELDS, NUMBERS, TEXTS = "fields.json", "numbers.f64", "texts.arrow"
NUMBER = np.dtype("<f8")
_MAPPED_TOGETHER = 2**21  # to touch a byte can map this much around it

Cell = float | str | bool | None
Append = Callable[[Floats, Sequence[pa.Array]], None]


def write_table(table: Table, folder: Path) -> None:
    with appending(folder, table.texts.column_names) as append:
        append(table.numbers, table.texts.columns)
    write_fields(table.fields, table.rows, folder)


@contextmanager
def appending(folder: Path, text_names: Sequence[str]) -> Iterator[Append]:
    """Write a table's rows a block at a time, in place of any that the folder held."""
    schema = pa.schema([(name, pa.string()) for name in text_names])
    with (
        (folder / NUMBERS).open("wb") as number_file,
        (folder / TEXTS).open("wb") as text_file,
        pa.ipc.new_file(text_file, schema) as text_writer,
    ):

        def append(numbers: Floats, texts: Sequence[pa.Array]) -> None:
            # Unlike `tofile`, this reports a full disk with its errno.
            number_file.write(np.ascontiguousarray(numbers, NUMBER).reshape(-1).data)
            text_writer.write_table(pa.Table.from_arrays(texts, schema=schema))

        yield append


def write_fields(fields: Sequence[Field], rows: int, folder: Path) -> None:
    """Complete a folder whose rows are written."""
    # A list per attribute parses several times faster than an object per field.
    described = {
        "format_version": FORMAT_VERSION,
        "rows": rows,
        "names": [field.name for field in fields],
        "types": [field.type for field in fields],
        "missing": [field.missing for field in fields],
        "whole": [field.whole for field in fields],
        "typos": [field.typo for field in fields],
    }
    (folder / FIELDS).write_text(json.dumps(described, separators=(",", ":")), "ascii")


def open_table(folder: Path) -> Table:
    described = json.loads((folder / FIELDS).read_bytes())
    if described["format_version"] != FORMAT_VERSION:
        raise RidgedError(
            f"The dataset is stored in format {described['format_version']}, and this release "
            f"reads format {FORMAT_VERSION}. Run the release that wrote it, or a later one."
        )
    typos = [typo and Typo(*typo) for typo in described["typos"]]
    attributes = (described[key] for key in ("names", "types", "missing", "whole"))
    fields = list(map(Field._make, zip(*attributes, typos, strict=True)))
    shape = described["rows"], described["types"].count("numeric")
    with pa.memory_map(str(folder / TEXTS)) as file:
        texts = pa.ipc.open_file(file.read_buffer()).read_all()  # a file would wake its threads
    return Table(fields, _mapped(folder / NUMBERS, shape), texts, folder / NUMBERS)


def read_rows(table: Table, first: int, stop: int) -> Floats:
    """A copy of a run of a stored table's numbers, whose pages do not stay with the process.

    It goes through the mapping, which outlives the dataset's deletion.
    """
    numbers, mapping = table.numbers, table.numbers.base
    assert isinstance(mapping, mmap.mmap)
    rows = numbers[first:stop].copy()
    start = max(first * numbers.strides[0] // _MAPPED_TOGETHER - 1, 0) * _MAPPED_TOGETHER
    mapping.madvise(mmap.MADV_DONTNEED, start, stop * numbers.strides[0] + _MAPPED_TOGETHER - start)
    return rows


def _mapped(path: Path, shape: tuple[int, int]) -> Floats:
    if 0 in shape:  # an empty file cannot be mapped
        return np.empty(shape)
    with path.open("rb") as file:
        return np.ndarray(shape, NUMBER, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def preview(table: Table, rows: int = 5) -> list[dict[str, Cell]]:
    """The first rows. A typo shows as its text."""
    numbers = iter(table.numbers[:rows].T.tolist())
    texts = table.texts.slice(0, rows).to_pydict()
    columns: dict[str, list[Cell]] = {}
    for field in table.fields:
        words = texts.get(field.name) or [None] * min(rows, table.rows)
        if field.type == "numeric":
            pairs = zip(next(numbers), words, strict=True)
            columns[field.name] = [word if math.isnan(value) else value for value, word in pairs]
        elif field.type == "boolean":
            columns[field.name] = [word and word == "true" for word in words]
        else:
            columns[field.name] = words
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
