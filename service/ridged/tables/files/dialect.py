"""Find what separates and what quotes the cells of a text file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import clevercsv

from ridged.errors import UnreadableFile, quoted
from ridged.tables.files.kinds import is_value, is_word

DECLARATION = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*\r?\n', re.IGNORECASE)  # Excel's first line
_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _JUDGED_LINES, _SAMPLE_WIDTH = 60, 10, 500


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
    # The detector abstains on a tie, and may prefer the commas in `height, m;weight, kg`.
    bare = [re.sub('"[^"]*"', "", line) for line in lines]
    least = len(bare) if detected else 2 * len(bare) // 3 + 1
    common = [mark for mark in "|\t;," if sum(mark in line for line in bare) >= least]
    # One that the first line lacks may only part the items of a list within a cell.
    outdone = detected and detected not in bare[0] and any(_is_even(bare, mark) for mark in common)
    if candidates := [detected, *common] if detected and not outdone else common:
        return max(candidates, key=lambda mark: _length_of_values(bare, mark))
    return " " if _is_spaced(lines) else ","


def _is_even(lines: Sequence[str], separator: str) -> bool:
    return len({line.count(separator) for line in lines}) == 1


def _length_of_values(lines: Sequence[str], separator: str) -> int:
    """How many characters end up in cells that are numbers or dates."""
    cells = (cell for line in lines[-_JUDGED_LINES:] for cell in line.split(separator))
    return sum(len(cell) + 1 for cell in cells if is_value(cell.strip()))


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
