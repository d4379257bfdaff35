"""Measure a workbook before it is loaded.

Loading lays out the whole rectangle between a sheet's corners, with a copy of each shared text,
so a file of a few kilobytes could ask for all the memory there is.
"""

import re
import zipfile
from pathlib import Path
from xml.parsers import expat

from ridged.errors import TooLarge
from ridged.tables.files.formats import unsupported
from ridged.tables.files.layout import HEAD_ROWS
from ridged.tables.files.limits import Limits

_MOST_EMPTY_CELLS = 10_000_000
_REFERENCE = re.compile(r"([A-Za-z]+)([0-9]+)")


def check_workbook(path: Path, limits: Limits) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        if not any(part.filename.lower().endswith("workbook.xml") for part in parts):
            raise unsupported("a zip archive, or a document other than an xlsx workbook")
        limits.check_bytes(sum(part.file_size for part in parts))
        lengths: list[int] = []
        for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
            if part.filename.lower().endswith(".xml"):
                survey = _Survey(lengths)
                with archive.open(part) as file:
                    survey.parser.ParseFile(file)
                survey.check(limits)


class _Survey:
    """Of one part. It adds to the lengths of the shared texts, or finds a sheet's extent."""

    def __init__(self, lengths: list[int]) -> None:
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self._lengths, self._text_bytes, self._filled = lengths, 0, 0
        self._row = self._column = self._last_row = self._last_column = 0
        self._first_row = self._first_column = 2**63
        self._columns: dict[str, int] = {}

    def check(self, limits: Limits) -> None:
        if not self._filled:
            return
        rows = self._last_row - self._first_row + 1
        columns = self._last_column - self._first_column + 1
        limits.check_bytes(self._text_bytes)
        limits.check_shape(rows - HEAD_ROWS, columns)  # the data is counted exactly later
        if rows * columns - self._filled > max(_MOST_EMPTY_CELLS, 10 * self._filled):
            raise TooLarge(
                f"A sheet reaches row {self._last_row:,} and column {self._last_column:,} but is "
                "nearly empty, which takes too much memory whatever RIDGED_MAX_CELLS allows. "
                "Delete the cells that lie far from the table, or save it as CSV."
            )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                self._move_to(attributes.get("r", ""))
                shared = attributes.get("t") == "s"
                self.parser.CharacterDataHandler = self._use_text if shared else None
            case "v" | "is":
                self._fill()
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case "si":
                self._lengths.append(0)
                self.parser.CharacterDataHandler = self._define_text

    def _move_to(self, reference: str) -> None:
        if not (parts := _REFERENCE.fullmatch(reference)):
            self._column += 1
            return
        letters = parts[1]
        if letters not in self._columns:
            self._columns[letters] = _column_number(letters)
        self._row, self._column = int(parts[2]), self._columns[letters]

    def _fill(self) -> None:
        self._filled += 1
        if not self._first_row <= self._row <= self._last_row:
            self._first_row = min(self._first_row, self._row)
            self._last_row = max(self._last_row, self._row)
        if not self._first_column <= self._column <= self._last_column:
            self._first_column = min(self._first_column, self._column)
            self._last_column = max(self._last_column, self._column)

    def _define_text(self, text: str) -> None:
        self._lengths[-1] += len(text)

    def _use_text(self, index: str) -> None:
        if index.strip():
            self._text_bytes += self._lengths[int(index)]


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters[:9].upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
