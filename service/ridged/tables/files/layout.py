"""Find the table among the titles, notes and totals that people put around it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ridged.errors import UnreadableFile, quoted
from ridged.notices import Notice
from ridged.tables.files.kinds import is_value, is_word
from ridged.tables.files.names import tidy
from ridged.tables.files.options import ReadOptions

HEAD_ROWS = 200  # how far down a header is looked for
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 9, 100
_YEARS = range(1900, 2100)
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
_PROSE = re.compile(r"[#*©]|(sources?|notes?)\b.*:|\(\d+ rows?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    line: int  # from 1
    cells: list[str]

    @cached_property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]

    @property
    def is_wordy(self) -> bool:
        return all(map(is_word, self.filled[:_SAMPLE_COLUMNS]))

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def __str__(self) -> str:
        return f"line {self.line:,}, {quoted(' '.join(self.filled[:20]))}"


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header_row: int  # 0 if there is none
    first_line: int  # of the data
    value_columns: set[int]  # those of the first columns that begin with numbers or dates
    notices: list[Notice]


def find_layout(head: Sequence[Row], options: ReadOptions) -> Layout:
    rows = [row for row in head if row.filled][:HEAD_ROWS]
    if options.header_row:
        rows = [row for row in rows if row.line >= options.header_row]
        if not rows or rows[0].line != options.header_row:
            raise UnreadableFile(
                f"header_row is {options.header_row:,}, and the file has nothing on that line. "
                "Give the line that names the columns, counted from 1."
            )
    if not rows:
        raise UnreadableFile("The file is empty. Send one with column names and rows of data.")
    if options.header_row is not None:
        return _with_header(rows, options) if options.header_row else _without_header(rows)
    start = _table_start(rows)
    table = rows[start:]
    layout = _with_header(table, options) if _has_header(table, options) else _without_header(table)
    layout.notices[:0] = [
        *_skipped("title", rows[:start], "header_row"),
        *_doubts(table[0], layout),
    ]
    return layout


def find_footer(tail: Sequence[Row], layout: Layout, options: ReadOptions) -> list[Row]:
    """The last rows that hold something other than data."""
    rows = [row for row in tail if row.filled and row.line >= layout.first_line]
    if (count := options.footer_rows) is not None:
        if count and count >= len(rows):
            raise UnreadableFile(f"footer_rows is {count}, which is too many. Give fewer.")
        return rows[len(rows) - count :]
    start = len(rows)
    while start > 1 and _could_be_note(rows[start - 1], len(layout.names)):
        start -= 1
    while start < len(rows) and not _stands_out(rows[start], rows[start - 1], tail, layout):
        start += 1
    return rows[start - _ends_with_total(rows[:start]) :]


def footer_notices(footer: Sequence[Row], options: ReadOptions) -> list[Notice]:
    return _skipped("footer", footer, "footer_rows") if options.footer_rows is None else []


def _skipped(what: str, rows: Sequence[Row], option: str) -> list[Notice]:
    if not rows:
        return []
    more = f" and {len(rows) - 1:,} more" * (len(rows) > 1)
    message = f"A {what} was left out: {rows[0]}{more}. If that is wrong, set {option}."
    return [Notice(f"{what}_skipped", message, count=len(rows))]


def _table_start(rows: Sequence[Row]) -> int:
    """The first row that is about as wide as the table, unless a better header follows it."""
    indexed = bool(rows[-1].cell(0))  # a blank above row names counts as a name
    widths = [len(row.filled) + (indexed and not row.cell(0)) for row in rows]
    counts = Counter(widths)
    usual = max(counts, key=lambda width: (width * counts[width], -width))
    start = next(index for index, width in enumerate(widths) if 2 * width > usual)
    for index in range(start + 1, len(rows) - 1):
        widest_above, row = max(widths[start:index]), rows[index]
        # Above a table of two columns, lines of "key, value" are as wide as the table itself.
        set_off = usual <= 2 and index < _SAMPLE_ROWS and row.line > rows[index - 1].line + 1
        commented = all(above.filled[0].startswith("#") for above in rows[start:index])
        better = widths[index] > widest_above or set_off or commented
        if better and widths[index] >= usual and row.is_wordy and not rows[index + 1].is_wordy:
            return index
    return start


def _has_header(table: Sequence[Row], options: ReadOptions) -> bool:
    first, below = table[0], table[1:]
    if not any(map(is_value, first.filled[:_SAMPLE_COLUMNS])):
        return any(map(is_word, first.filled)) or not _value_columns(below)
    if not set(map(tidy, first.filled)).isdisjoint(options.expected_types or ()):
        return True
    if any(is_word(first.cell(column)) for column in _value_columns(below)):
        return True
    return _numbers_are_names(first) and not any(map(_numbers_are_names, below[:_SAMPLE_ROWS]))


def _numbers_are_names(row: Row) -> bool:
    """Years, wavelengths, or pandas' 0, 1, 2."""
    values = list(filter(is_value, row.filled[:_SAMPLE_COLUMNS]))
    if not values or not all(text.isdecimal() and len(text) < 9 for text in values):
        return False
    numbers = list(map(int, values))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    labelled = len(values) < len(row.cells[:_SAMPLE_COLUMNS])
    if all(number in _YEARS for number in numbers):
        return 0 not in steps and (labelled or len(steps) == 1)
    counting = numbers == list(range(len(numbers))) and len(numbers) + labelled > 2
    counting |= [cell.strip() for cell in row.cells] == ["", "0"]  # a Series
    return counting or (labelled and len(numbers) > 4 and len(steps) == 1 and 0 not in steps)


def _value_columns(rows: Sequence[Row]) -> set[int]:
    sample = rows[:_SAMPLE_ROWS]
    width = min(_SAMPLE_COLUMNS, max((len(row.cells) for row in sample), default=0))
    columns = ([row.cell(column) for row in sample] for column in range(width))
    return {
        column
        for column, cells in enumerate(columns)
        if sum(map(is_value, cells)) > sum(map(is_word, cells))
    }


def _usual_length(rows: Sequence[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0] if rows else 0


def _without_header(rows: Sequence[Row]) -> Layout:
    width = max(len(rows[0].cells), _usual_length(rows))
    return Layout([""] * width, 0, rows[0].line, _value_columns(rows), [])


def _with_header(rows: Sequence[Row], options: ReadOptions) -> Layout:
    header, *data = rows
    value_columns, length = _value_columns(data), _usual_length(data)
    names, notices = _uncommented(list(map(tidy, header.cells)), length), []
    if length == len(names) + 1 and _lead_with_row_names(data, length):
        names.insert(0, "")
        message = (
            "The header is one name short of the rows, so the first column was read as row "
            "names, as R writes them. If that is wrong, name every column."
        )
        notices.append(Notice("header_short", message))
    if not any(row.cell(len(names)) for row in data):  # only a separator at each line's end
        names += [""] * (length - len(names))
    first_line = header.line + 1
    if options.expected_types is None and data and _holds_units(data[0], value_columns):
        message = f"A row of units or second names was left out: {data[0]}."
        notices.append(Notice("units_skipped", message, count=1))
        first_line = data[0].line + 1
    return Layout(names, header.line, first_line, value_columns, notices)


def _uncommented(names: list[str], length: int) -> list[str]:
    """NumPy puts `#` before its header, which between spaces looks like one name more."""
    return names[1:] if names[0] == "#" and len(names) == length + 1 > 1 else names


def _lead_with_row_names(data: Sequence[Row], length: int) -> bool:
    labels = {row.cell(0) for row in data}
    return len(labels) == len(data) and any(row.cell(length - 1) for row in data)


def _holds_units(row: Row, value_columns: set[int]) -> bool:
    if len(value_columns) < 2 or any(map(is_value, row.filled[:_SAMPLE_COLUMNS])):
        return False
    return any(is_word(row.cell(column)) for column in value_columns)


def _doubts(first: Row, layout: Layout) -> list[Notice]:
    if not layout.header_row:
        message = (
            f"The first row looks like data ({first}), so the columns are called x0, x1, … "
            f"If it names them, set header_row={first.line}."
        )
        return [Notice("no_header", message)]
    if 2 * sum(map(is_value, sample := first.filled[:_SAMPLE_COLUMNS])) >= len(sample):
        message = (
            f"The columns are named after {first}, though it holds numbers or dates. "
            "If it is data, set header_row=0."
        )
        return [Notice("doubtful_header", message)]
    return []


def _could_be_note(row: Row, width: int) -> bool:
    ragged, sparse = len(row.cells) != width, len(row.filled) <= max(1, width // 2)
    if _PROSE.match(row.filled[0]):
        return ragged or sparse or row.is_wordy
    return is_word(row.filled[0]) and (ragged or (sparse and not any(map(is_value, row.filled))))


def _stands_out(row: Row, above: Row, tail: Sequence[Row], layout: Layout) -> bool:
    """Whether something tells a note from a record that is mostly blank."""
    set_off = any(above.line < other.line < row.line for other in tail)
    misplaced = 0 in layout.value_columns and bool(row.cell(0))
    if len(layout.names) == 1:
        return set_off and misplaced
    sentence = len(row.filled[0].split()) > 2
    unlike_data = (misplaced and sentence) or len(row.cells) == 1
    return set_off or unlike_data or bool(_PROSE.match(row.filled[0]))


def _ends_with_total(rows: Sequence[Row]) -> bool:
    """A label that comes more than once is a level."""
    labels = [row.filled[0].casefold() for row in rows]
    if len(rows) <= 2 or not _TOTAL.fullmatch(labels[-1]):
        return False
    return labels.count(labels[-1]) == 1 and not rows[-1].is_wordy
