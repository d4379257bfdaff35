"""Find what separates and what quotes the cells of a text file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import clevercsv

from ridged.errors import UnreadableFile, quoted
from ridged.tables.files.kinds import is_value, is_word

DECLARATION = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*\r?\n', re.IGNORECASE)  # Excel's first line
_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_WIDTH = 60, 500


class Dialect(NamedTuple):
    separator: str
    quote: str = '"'


def find_dialect(text: str, separator: str | None) -> Dialect:
    """From the start of a file, unless the separator is given."""
    if separator and (len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise UnreadableFile(
            f"{quoted(separator)} cannot separate cells. Set separator to one ASCII character "
            "other than a quote, or to tab, space, comma or semicolon."
        )
    lines = [line for line in text.replace("\0", "").splitlines() if line.strip(" ")]
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = _shortened(lines[:_SAMPLE_LINES])
    found = (
        clevercsv.Detector().detect("\n".join(lines), separator or _SEPARATORS) if lines else None
    )
    quote = "'" if found and found.quotechar == "'" and lines[0].startswith("'") else '"'
    return Dialect(separator or _separator(lines, found.delimiter if found else None), quote)


def _shortened(lines: Sequence[str]) -> list[str]:
    """Long lines are slow to judge. Those that are cut keep the same number of cells."""
    if all(len(line) <= _SAMPLE_WIDTH for line in lines):
        return list(lines)
    cell = rf'(?:"[^"]*"|[^"{_SEPARATORS}])*+[{_SEPARATORS}]?'
    start = re.compile(f"(?:{cell}){{,30}}")
    return [match[0][: 4 * _SAMPLE_WIDTH] for line in lines if (match := start.match(line))]


def _separator(lines: Sequence[str], detected: str | None) -> str:
    if _is_one_column(lines):
        return ";" if any("," in line and '"' not in line for line in lines) else ","
    if detected:
        return detected
    # The detector abstains on a tie, and takes lines full of quotes or commas for single cells.
    for separator in _SEPARATORS[::-1]:
        if 2 * sum(separator in re.sub('"[^"]*"', "", line) for line in lines) > len(lines):
            return separator
    return " " if _is_spaced(lines) else ","


def _is_one_column(lines: Sequence[str]) -> bool:
    """A name above values such as 1,5 or 1 234, whose commas and spaces separate nothing."""
    if not lines or any(separator in lines[0] for separator in _SEPARATORS):
        return False
    values = [line.strip() for line in lines[1:]]
    splits = any(is_word(value) and set(value) & set(_SEPARATORS) for value in values)
    return not splits and 2 * sum(map(is_value, values)) > len(values)


def _is_spaced(lines: Sequence[str]) -> bool:
    """Several names above numbers. One name above `12 Main Street` is a single column."""
    split = [line.split() for line in lines]
    with_values = sum(len(cells) > 1 and any(map(is_value, cells)) for cells in split)
    return 2 * with_values >= len(lines) > 1 and len(split[0]) > 1
