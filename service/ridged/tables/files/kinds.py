"""What one cell can be, judged without its column."""

from enum import IntEnum, auto

from ridged.tables.files.dates import as_iso, could_be_date
from ridged.tables.files.numerals import read_numeral

MARKERS = (
    *("NA", "N/A", "#N/A", "#NA", "<NA>", "N.A.", "NaN", "-NaN", "NaT", "null", "(null)", "\\N"),
    *("?", "None", "nil", "missing", ".", "..", "...", "-", "--", "–", "—"),
)


class Kind(IntEnum):
    BLANK = 0
    NUMBER = auto()  # the same under either decimal mark
    POINT = auto()  # a number only if the point is the decimal mark
    COMMA = auto()
    AMBIGUOUS_POINT = auto()  # 1.234
    AMBIGUOUS_COMMA = auto()  # 1,234
    HUGE = auto()  # an integer that a float may not tell from its neighbours
    INFINITE = auto()
    DATE = auto()  # the same in either order, or a time
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    AMBIGUOUS_DATE = auto()  # 01/02/2024
    HOUR_FIRST = auto()  # 18.00.00
    BOOLEAN = auto()
    T = auto()
    F = auto()
    WORD = auto()
    MARKER = auto()  # each of MARKERS has a code of its own, from this one up


CODES = Kind.MARKER + len(MARKERS)
NUMBERS = slice(Kind.NUMBER, Kind.INFINITE + 1)
DATES = slice(Kind.DATE, Kind.HOUR_FIRST + 1)
BOOLEANS = slice(Kind.BOOLEAN, Kind.F + 1)
FILLED = slice(Kind.NUMBER, Kind.MARKER)

_FIXED: dict[str, int] = {
    **{"": Kind.BLANK, "true": Kind.BOOLEAN, "false": Kind.BOOLEAN, "t": Kind.T, "f": Kind.F},
    **{marker.lower(): code for code, marker in enumerate(MARKERS, Kind.MARKER)},
}


def kind_of_text(text: str) -> int:
    """For trimmed text that is not a number."""
    if (fixed := _FIXED.get(text.lower())) is not None:
        return fixed
    if not could_be_date(text):
        return Kind.WORD
    by_day = as_iso(text, "day")
    if by_day and text[:4].isdigit():  # the year leads, so a second reading would be the same
        return Kind.DATE
    by_month = as_iso(text, "month")
    if by_day and by_month:
        return Kind.DATE if by_day == by_month else Kind.AMBIGUOUS_DATE
    if by_day or by_month:
        return Kind.DAY_FIRST if by_day else Kind.MONTH_FIRST
    return Kind.HOUR_FIRST if as_iso(text, "hour") else Kind.WORD


def is_word(text: str) -> bool:
    """Whether it could be a name or prose. T and F are temperature and force as often as not."""
    return not read_numeral(text) and kind_of_text(text) in (Kind.WORD, Kind.T, Kind.F)


def is_value(text: str) -> bool:
    """Whether it is a number, a date or a boolean."""
    return bool(read_numeral(text)) or Kind.DATE <= kind_of_text(text) <= Kind.BOOLEAN
