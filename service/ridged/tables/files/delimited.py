"""CSV and its dialects as a grid.

The head and the tail, where titles and notes stand, are read row by row. The pieces between them
go to Arrow's parser, and come back here only if they are ragged.
"""

import codecs
import csv
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ridged.errors import UnreadableFile, quoted
from ridged.notices import Notice
from ridged.tables.files.dialect import DECLARATION, find_dialect
from ridged.tables.files.encoding import as_utf8, encoding_of, guess_notices, undecodable
from ridged.tables.files.grid import Block, Grid, Shortcut, in_batches, rows_per_block
from ridged.tables.files.layout import HEAD_ROWS, Row, find_footer, find_layout, footer_notices
from ridged.tables.files.limits import Limits
from ridged.tables.files.options import ReadOptions
from ridged.tables.files.pieces import Pieces, count_lines, read_line
from ridged.tables.files.regular import parse_regular

HEAD_BYTES, TAIL_BYTES, PIECE_BYTES = 1 << 20, 1 << 15, 48 << 20
_TRAILING_COMMAS = re.compile(rb"(?<!,),++(?=\r?$)", re.MULTILINE)


def open_delimited(path: Path, scratch: Path, options: ReadOptions, limits: Limits) -> Grid:
    encoding = options.encoding or encoding_of(path)
    text = _Text(as_utf8(path, encoding, scratch / "utf-8"), options, limits)
    text.grid.encoding = encoding
    text.grid.notices[:0] = [] if options.encoding else guess_notices(encoding)
    return text.grid


class _Text:
    def __init__(self, path: Path, options: ReadOptions, limits: Limits) -> None:
        self._path, self._options, self._size = path, options, path.stat().st_size
        with path.open("rb") as file:
            declared = _skip_preamble(file, options.header_row)
            start, sample = file.tell(), _first_lines(file)
            self._dialect = find_dialect(_decoded(sample), options.separator or declared)
            # Excel, opening semicolons as if they were commas, pads every line to one length.
            self._padded = self._dialect.separator == ";" and b";," in sample.partition(b"\n")[0]
            file.seek(start)
            pieces = Pieces(file, self._dialect)
            whole = self._size - start < len(sample) + 2 * TAIL_BYTES
            head = pieces.read(self._size if whole else len(sample))
            self._body_start = file.tell()
            self._head = list(self._rows(head, pieces.line_at(start)))
        limits.check_shape(0, max((len(row.cells) for row in self._head), default=0))
        self._layout = layout = find_layout(self._head, options)
        self._width = len(layout.names)
        row_bytes = len(head) // len(self._head)
        self._piece_bytes = min(PIECE_BYTES, rows_per_block(self._width) * row_bytes)
        self._first_short, self._shorts = 0, 0
        self.grid = Grid(
            layout.names,
            self._blocks,
            layout.notices,
            separator=self._dialect.separator,
            header_row=layout.header_row,
        )

    def _blocks(self, shortcut: Callable[[], Shortcut]) -> Iterator[Block]:
        self._shorts = 0
        with self._path.open("rb") as file:
            file.seek(self._body_start)
            rows = [row for row in self._head if row.line >= self._layout.first_line]
            if file.tell() < self._size:
                yield from self._fitted(rows)
                rows = yield from self._body(file, shortcut)
        footer = find_footer(rows, self._layout, self._options)
        yield from self._fitted(row for row in rows if not footer or row.line < footer[0].line)
        self.grid.footer_rows = len(footer)
        self.grid.late_notices = [*self._short_notices(), *footer_notices(footer, self._options)]

    def _body(
        self, file: BinaryIO, shortcut: Callable[[], Shortcut]
    ) -> Generator[Block, None, list[Row]]:
        """Yields all but the tail, which it returns."""
        pieces = Pieces(file, self._dialect)
        line = pieces.line_at(file.tell())
        tail_bytes = max(TAIL_BYTES, 3 * self._body_start // len(self._head))
        while (left := self._size - tail_bytes - file.tell()) > 0:
            piece = self._unpadded(pieces.read(min(left, self._piece_bytes)))
            if block := parse_regular(piece, self._dialect, self._width, shortcut()):
                yield block
            else:
                yield from self._fitted(self._rows(piece, line))
            line += count_lines(piece)
        return list(self._rows(pieces.read(self._size), line))

    def _unpadded(self, piece: bytes) -> bytes:
        return _TRAILING_COMMAS.sub(b"", piece) if self._padded else piece

    def _rows(self, piece: bytes, first_line: int) -> Iterator[Row]:
        separator, quote = self._dialect
        lines: Iterable[str] = io.StringIO(_decoded(self._unpadded(piece)), newline="")
        if separator == " ":
            lines = (line.strip() + "\n" for line in lines)
        reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
        line = first_line
        try:
            for cells in reader:
                yield Row(line, cells)
                line = first_line + reader.line_num
        except csv.Error as error:
            raise UnreadableFile(
                f"A cell on line {line:,} is longer than {csv.field_size_limit():,} characters. "
                "Shorten it, or set separator if the line holds several."
            ) from error

    def _fitted(self, rows: Iterable[Row]) -> Iterator[Block]:
        records = (self._fit(row) for row in rows if row.cells or self._width == 1)
        return map(Block.of_rows, in_batches(records, self._width))

    def _fit(self, row: Row) -> list[str]:
        names, lacking = self._layout.names, self._width - len(row.cells)
        if lacking < 0 and any(map(str.strip, row.cells[self._width :])):
            raise UnreadableFile(
                f"The table has {self._width:,} columns, but there are {len(row.cells):,} cells on "
                f"{row}. Put quotes around any cell that holds {quoted(self._dialect.separator)}, "
                "or set separator, header_row or footer_rows."
            )
        if lacking > 0 and row.filled and (any(names[-lacking:]) or not any(names)):
            self._first_short = self._first_short if self._shorts else row.line
            self._shorts += 1
        return row.cells[: self._width] + [""] * lacking

    def _short_notices(self) -> list[Notice]:
        message = (
            f"Line {self._first_short:,} has fewer cells than the table has columns, and its last "
            "ones were read as missing. Check that none was lost and the file is not cut short."
        )
        return [Notice("short_rows", message, count=self._shorts)] if self._shorts else []


def _skip_preamble(file: BinaryIO, header_row: int | None) -> str | None:
    """Pass a byte-order mark, Excel's `sep=;` and all above the header. Return that separator."""
    start = len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0
    file.seek(start)
    declared = DECLARATION.fullmatch(read_line(file))
    file.seek(start)
    for _ in range(max((header_row or 0) - 1, bool(declared))):
        if not read_line(file):
            break
    return declared[1].decode("latin-1") if declared else None


def _first_lines(file: BinaryIO) -> bytes:
    """Enough of them that hold something, though fewer if they are long."""
    lines, filled = bytearray(), 0
    while filled < HEAD_ROWS and (line := read_line(file)):
        lines += line
        filled += bool(line.strip())
        if len(lines) > HEAD_BYTES and (filled > 4 or not line.strip()):
            break
    return bytes(lines)


def _decoded(piece: bytes) -> str:
    try:
        return piece.decode()
    except UnicodeDecodeError as error:
        raise undecodable("utf-8") from error
