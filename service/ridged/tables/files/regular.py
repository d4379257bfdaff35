"""Parse a piece of a text file at full speed, if all its rows have the same number of cells."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ridged.tables.files.dialect import Dialect
from ridged.tables.files.grid import EXACT_INTEGERS, Block, Shortcut, as_matrix

_NO_DECIMAL_MARK = "\x01"


def parse_regular(piece: bytes, dialect: Dialect, width: int, shortcut: Shortcut) -> Block | None:
    if _has_padding(piece, dialect):
        return None
    hurried = _parse(piece, dialect, width, shortcut) if shortcut.columns else None
    return hurried or _parse(piece, dialect, width, Shortcut())


def _has_padding(piece: bytes, dialect: Dialect) -> bool:
    """Arrow neither skips spaces before a quote nor takes a run of them for one separator."""
    if dialect.separator == " ":
        return any(spaces in piece for spaces in (b"  ", b"\n ", b" \n", b" \r"))
    quote = dialect.quote.encode()
    padded = (before + b" " + quote for before in (dialect.separator.encode(), b" "))
    return quote in piece and b" " in piece and any(start in piece for start in padded)


def _parse(piece: bytes, dialect: Dialect, width: int, shortcut: Shortcut) -> Block | None:
    try:
        table = _read(piece, dialect, width, shortcut)
    except pa.ArrowInvalid:
        return None
    others = sorted(set(range(width)).difference(shortcut.columns))
    texts = {column: table.column(column) for column in others}
    if not shortcut.columns or not table.num_rows:
        return Block(np.full((table.num_rows, width), np.nan), texts)
    floats = table.select(shortcut.columns) if others else table
    numbers = as_matrix(floats)
    # Only its text tells what such a cell was: inf, nan, too many digits, or a row of markers.
    if (odd := ~((numbers < EXACT_INTEGERS) & (numbers > -EXACT_INTEGERS))).any():
        nulls = sum(column.null_count for column in floats.columns)
        if np.count_nonzero(odd) > nulls or odd.all(axis=1).any():
            return None
    return Block.of_columns(numbers, shortcut.columns, texts, width)


def _read(piece: bytes, dialect: Dialect, width: int, shortcut: Shortcut) -> pa.Table:
    names, number = list(map(str, range(width))), pa.float64()
    cases = (str, str.lower, str.upper)
    return csv.read_csv(
        pa.BufferReader(piece),
        csv.ReadOptions(column_names=names, block_size=max(1 << 20, 1024 * width)),
        csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote,
            newlines_in_values=dialect.quote.encode() in piece,
            ignore_empty_lines=width > 1,
        ),
        csv.ConvertOptions(
            column_types={names[column]: number for column in shortcut.columns},
            default_column_type=pa.string(),
            null_values=["", *(case(marker) for marker in shortcut.markers for case in cases)],
            decimal_point=shortcut.decimal or _NO_DECIMAL_MARK,
        ),
    )
