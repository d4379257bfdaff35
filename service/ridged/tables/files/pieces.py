"""Cut a text file into pieces of whole records, although a quoted cell may span lines."""

import re
from os import SEEK_CUR
from typing import BinaryIO

import numpy as np

from ridged.errors import UnreadableFile
from ridged.tables.files.dialect import Dialect

_LONGEST_LINE, _LONGEST_CELL, _MOST_CELL_LINES = 32 << 20, 1 << 20, 5000


class Pieces:
    def __init__(self, file: BinaryIO, dialect: Dialect) -> None:
        self._file, self._quote = file, dialect.quote.encode()
        self._closed = _closed_quotes(dialect)

    def read(self, size: int) -> bytes:
        """At least so many bytes, unless the file ends."""
        start = self._file.tell()
        self._file.seek(max(0, size - 1), SEEK_CUR)
        read_line(self._file)
        end = self._file.tell()
        self._file.seek(start)  # finding the end first saves a copy
        piece = self._file.read(end - start)
        if self._quote not in piece or (opened := self._scan(piece)) == len(piece):
            return piece
        return piece[:opened] + self._rest_of_record(piece[opened:], start + opened)

    def line_at(self, offset: int) -> int:
        position, line = self._file.tell(), 1
        self._file.seek(0)
        while block := self._file.read(min(1 << 20, offset - self._file.tell())):
            line += count_lines(block)
        self._file.seek(position)
        return line

    def _scan(self, text: bytes) -> int:
        """Where the first quote that is left open stands, or else the length."""
        match = self._closed.match(text)
        return match.end() if match else 0

    def _rest_of_record(self, opened: bytes, offset: int) -> bytes:
        for _ in range(_MOST_CELL_LINES):
            if len(opened) > _LONGEST_CELL or not (line := read_line(self._file)):
                break
            opened += line
            if self._quote in line and self._scan(opened) == len(opened):
                return opened
        raise UnreadableFile(
            f"A quote opens a cell on line {self.line_at(offset):,} and is not closed. "
            "Close it, or double it if it is part of the text."
        )


def read_line(file: BinaryIO) -> bytes:
    if len(line := file.readline(_LONGEST_LINE)) == _LONGEST_LINE:
        raise UnreadableFile(
            f"A line is longer than {_LONGEST_LINE:,} bytes. Send a table with a row on each line."
        )
    return line


def count_lines(text: bytes) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _closed_quotes(dialect: Dialect) -> re.Pattern[bytes]:
    quote, bounds = dialect.quote, re.escape(dialect.separator) + r"\r\n"
    within_cell = rf"(?<=[^{bounds}])(?<![{bounds}] )(?<!  ){quote}"  # as in 5" disk
    on_one_line = rf"{quote}(?:[^{quote}\n]++|{quote}{quote})*+{quote}"
    # Unless this one ends its cell, it is two stray quotes that would swallow the rows between.
    on_several = rf"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote} *(?![^{bounds}])"
    return re.compile(rf"(?:[^{quote}]++|{within_cell}|{on_one_line}|{on_several})*+".encode())
