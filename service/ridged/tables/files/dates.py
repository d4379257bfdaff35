"""Dates and times as people write them, turned into ISO 8601 that sorts in time as text."""

import re
from datetime import UTC, date, datetime, time
from typing import Literal

# What comes first in 01/02/03 or 01.02.03.
Order = Literal["day", "month", "hour"]

_MONTH_NAMES = "january february march april may june july august september october november"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate([*_MONTH_NAMES.split(), "december"], 1)
    for length in (3, 4, None)
}
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_THEN_TIME = r"(?:(?:T|,? +| at )(?P<time>\d.*))?"
_FLAGS = re.IGNORECASE | re.ASCII
_DATES = [
    re.compile(_WEEKDAY + spelling + _THEN_TIME, _FLAGS)
    for spelling in (
        r"(?P<year>\d{4})(?P<by>[-/.])(?P<month>\d\d?)(?P=by)(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<by>[-/])(?P<second>\d\d?)(?P=by){_YEAR}",
        r"(?P<first>\d\d?)\. ?(?P<second>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",  # 1.2.10 is more likely a version
        rf"{_DAY}\.?[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
        rf"{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?|[a-z]{3,9})[-/ ](?P<year>(?:19|20)\d\d)",
    )
]
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?::|\.(?=\d\d\.))(?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>Z|UTC|GMT)?(?P<offset>[+-]\d\d(?::?\d\d)?)?",
    _FLAGS,
)
could_be_date = re.compile(r"(?=.{4,60}\Z)(?:\d|[A-Za-z]{3,9}[-/., ].*\d)").match
_is_iso = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[-+.:\dZ]*").fullmatch
_LAST_SHORT_YEAR = 68  # as in POSIX: 68 is 2068 and 69 is 1969


def as_iso(text: str, order: Order) -> str | None:
    """None unless it is a date, a time or both. A moment with a time zone is moved to UTC."""
    if not could_be_date(text):
        return None
    try:
        moment = _time(text) if order == "hour" or ":" in text[:3] else _moment(text, order)
    except ValueError, KeyError, OverflowError:
        return None
    return moment.isoformat() if moment is not None else None


def _moment(text: str, order: Order) -> date | None:
    # The commonest spelling has a parser in C.
    moment = datetime.fromisoformat(text) if _is_iso(text) else _spelled_moment(text, order)
    return moment.astimezone(UTC) if isinstance(moment, datetime) and moment.tzinfo else moment


def _spelled_moment(text: str, order: Order) -> date | None:
    for spelling in _DATES:
        if parts := spelling.fullmatch(text):
            day = _date(parts.groupdict(), order)
            return datetime.combine(day, _time(parts["time"])) if parts["time"] else day
    return None


def _date(parts: dict[str, str], order: Order) -> date:
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "first" in parts:
        first, second = parts["first"], parts["second"]
        day, month = (first, second) if order == "day" else (second, first)
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    return date(year, int(month) if month.isdigit() else _MONTHS[month.lower()], int(day))


def _time(text: str) -> time:
    if not (parts := _TIME.fullmatch(text)):
        raise ValueError(text)
    hour = int(parts["hour"])
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    zone = parts["offset"] or ("Z" if parts["zone"] else "")
    return time.fromisoformat(f"{hour:02}:{parts['minute']}:{parts['second'] or '00'}{zone}")
