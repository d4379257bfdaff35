"""Parquet and Arrow IPC as a grid. Their numbers need no parsing; all else is spelled as text."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ridged.compute.arrays import Floats
from ridged.errors import UnreadableFile
from ridged.notices import per_column
from ridged.tables.files.arrow_size import FILE_MAGIC, check_unpacked_size
from ridged.tables.files.formats import damaged
from ridged.tables.files.grid import (
    EXACT_INTEGERS,
    Block,
    Grid,
    Shortcut,
    as_matrix,
    rows_per_block,
)
from ridged.tables.files.limits import Limits
from ridged.tables.files.names import tidy

Batches = Callable[[], Iterable[pa.RecordBatch]]

_BLOCK_TEXT_BYTES = 32 << 20
_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def open_parquet(path: Path, limits: Limits) -> Grid:
    with _refusing_damage("Parquet file"), pq.ParquetFile(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
        limits.check_shape(metadata.num_rows, len(schema))
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups))

    def batches() -> Iterator[pa.RecordBatch]:
        # As dictionaries, texts can be measured before their repeats are spelled out.
        texts = [field.name for field in schema if _is_text(field.type)]
        with pq.ParquetFile(
            path, metadata=metadata, read_dictionary=texts, pre_buffer=False, buffer_size=1 << 16
        ) as file:
            # Across row groups, the reader would hold on to what it has read.
            for group in range(metadata.num_row_groups):
                yield from file.iter_batches(rows_per_block(len(schema)), [group])

    return _grid("Parquet file", schema, batches, limits)


def open_arrow(path: Path, limits: Limits) -> Grid:
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    check_unpacked_size(pa.py_buffer(mapped), limits)
    open_reader = pa.ipc.open_file if mapped[:8] == FILE_MAGIC else pa.ipc.open_stream
    with _refusing_damage("Arrow file"):
        schema = open_reader(pa.py_buffer(mapped)).schema

    def batches() -> Iterator[pa.RecordBatch]:
        reader, step, rows = open_reader(pa.py_buffer(mapped)), rows_per_block(len(schema)), 0
        if isinstance(reader, pa.ipc.RecordBatchFileReader):
            reader = map(reader.get_batch, range(reader.num_record_batches))
        for batch in reader:
            batch.validate(full=True)  # unchecked offsets would be followed out of bounds
            limits.check_shape(rows := rows + batch.num_rows, len(schema))
            for start in range(0, batch.num_rows, step):
                yield batch.slice(start, step)
                mapped.madvise(mmap.MADV_DONTNEED)

    return _grid("Arrow file", schema, batches, limits)


@contextmanager
def _refusing_damage(what: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:  # nothing is written here
        raise damaged(what) from error


def _grid(what: str, schema: pa.Schema, batches: Batches, limits: Limits) -> Grid:
    with _refusing_damage(what):
        names, types = schema.names, schema.types
    kept = [place for place, kind in enumerate(types) if _fits_in_a_cell(kind)]
    if not kept:
        raise UnreadableFile(
            f"The {what} has no column of numbers, text, booleans or dates. Send a flat table."
        )

    def blocks(shortcut: Callable[[], Shortcut]) -> Iterator[Block]:
        size = 0
        with _refusing_damage(what):
            for table in _gathered(batch.select(kept) for batch in batches()):
                text_bytes = sum(map(_text_bytes, table.columns))
                limits.check_bytes(size := size + text_bytes)
                limits.check_bytes(table.nbytes)
                step = max(1, len(table) * _BLOCK_TEXT_BYTES // max(1, text_bytes))
                for start in range(0, len(table), step):
                    yield _block(table.slice(start, min(step, len(table))), shortcut())

    notices = per_column(
        "column_skipped",
        [
            (name, None)
            for name, kind in zip(names, types, strict=True)
            if not _fits_in_a_cell(kind)
        ],
        lambda name: f"Column {name} was left out: it holds lists, records or bytes.",
    )
    levelled = [order for order, place in enumerate(kept) if pa.types.is_dictionary(types[place])]
    return Grid([tidy(names[place]) for place in kept], blocks, notices, categorical={*levelled})


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """A first few rows, which are read with their text, and then blocks of a useful size."""
    waiting, rows, first = [], 0, True
    for batch in batches:
        if first and batch.num_rows:
            head = 1 + rows_per_block(batch.num_columns) // 64
            yield pa.Table.from_batches([batch.slice(0, head)])
            batch, first = batch.slice(min(head, batch.num_rows)), False
        waiting.append(batch)
        if 2 * (rows := rows + batch.num_rows) >= rows_per_block(batch.num_columns):
            yield pa.Table.from_batches(waiting)
            waiting, rows = [], 0
    if rows:
        yield pa.Table.from_batches(waiting)


def _block(table: pa.Table, shortcut: Shortcut) -> Block:
    columns = table.columns
    floats = {
        place: _as_floats(column) for place, column in enumerate(columns) if _is_number(column.type)
    }
    numbers: Floats = np.empty((len(table), 0))
    if floats:
        numbers = as_matrix(pa.table(list(floats.values()), names=[""] * len(floats)))
    # Only its text can show what an infinity or a long integer was.
    integral = [not pa.types.is_floating(columns[place].type) for place in floats]
    odd = abs(numbers) >= np.where(integral, EXACT_INTEGERS, np.inf)
    numbers[odd] = np.nan
    with_odd = np.array(list(floats))[odd.any(axis=0)].tolist()
    plain = set(floats).intersection(shortcut.columns).difference(with_odd)
    texts = {place: _as_text(column) for place, column in enumerate(columns) if place not in plain}
    return Block.of_columns(numbers, list(floats), texts, len(columns))


def _as_floats(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_duration(column.type):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, _PER_SECOND[column.type.unit])
    if pa.types.is_decimal(column.type):  # the direct cast is not correctly rounded
        column = column.cast(pa.string())
    return column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz:
        column = column.cast(pa.timestamp(kind.unit, "UTC"))
    elif pa.types.is_duration(kind):
        column = _as_floats(column)
    elif pa.types.is_floating(kind):
        column = pc.if_else(pc.is_nan(column), pa.scalar(None, column.type), column)
    texts = column.cast(pa.string())
    texts.validate(full=True)
    return texts


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not (pa.types.is_dictionary(column.type) and _is_text(column.type.value_type)):
        return column.nbytes if _is_text(column.type) else 0
    return sum(map(_spelled_out_bytes, column.chunks))


def _spelled_out_bytes(coded: pa.DictionaryArray) -> int:
    lengths = pc.binary_length(coded.dictionary.cast(pa.large_string()))
    return int(pc.sum(lengths.take(coded.indices), min_count=0).as_py())


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_number(kind: pa.DataType) -> bool:
    types = pa.types
    tests = (types.is_floating, types.is_integer, types.is_decimal, types.is_duration)
    return any(test(kind) for test in tests)


def _fits_in_a_cell(kind: pa.DataType) -> bool:
    types = pa.types
    kind = kind.value_type if types.is_dictionary(kind) else kind
    others = (types.is_boolean, types.is_timestamp, types.is_date, types.is_time, types.is_null)
    return _is_number(kind) or _is_text(kind) or any(test(kind) for test in others)
