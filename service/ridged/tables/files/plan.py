"""Decide from the tally what each column is, and how its numbers and dates are spelled."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import compress
from typing import NamedTuple

import numpy as np

from ridged.compute.arrays import Mask
from ridged.errors import UnreadableFile, quoted
from ridged.tables.files.dates import Order
from ridged.tables.files.grid import Grid
from ridged.tables.files.kinds import BOOLEANS, DATES, FILLED, NUMBERS, Kind
from ridged.tables.files.names import distinct, is_index
from ridged.tables.files.options import DecimalMark, ReadOptions
from ridged.tables.files.tally import Tally
from ridged.tables.table import ColumnType

Counts = Sequence[int]  # of one column, by kind

# What is not a finite number under each decimal mark, and not missing either.
_NEVER_NUMBERS = list(range(Kind.INFINITE, Kind.MARKER))
TYPOS = {".": [Kind.COMMA, *_NEVER_NUMBERS], ",": [Kind.POINT, *_NEVER_NUMBERS]}


class Column(NamedTuple):
    """All that decides how a column is stored."""

    position: int  # in the grid
    name: str
    type: ColumnType
    declared: bool  # by the caller, a model or the file, and so not open to change
    keeps_text: bool
    decimal: DecimalMark = "."
    order: Order = "day"
    markers: tuple[str, ...] = ()  # those that are missing in a column of text


@dataclass(frozen=True)
class Plan:
    columns: list[Column]
    decimal: DecimalMark | None  # as the caller set it, or all columns that show one agree
    day_first: bool | None  # likewise

    def of_type(self, *types: ColumnType) -> list[Column]:
        return [column for column in self.columns if column.type in types]


def decide(grid: Grid, tally: Tally, options: ReadOptions) -> Plan:
    counts = tally.counts.tolist()
    columns = _typed_columns(grid, counts, options)
    numeric, dated = (_having(columns, kind, len(counts)) for kind in ("numeric", "datetime"))
    firm = [_firm_decimal(own) for own in counts]
    shown = [_own_decimal(own) for own in counts]
    decimal = options.decimal or _agreed(firm, numeric) or _agreed(shown, numeric)
    orders = [_own_day_first(own) for own in counts]
    day_first = _agreed(orders, dated) if options.day_first is None else options.day_first
    continental = decimal == "," or grid.separator == ";"
    markers = tally.markers_in(numeric)

    def spelled(column: Column) -> Column:
        place = column.position
        if column.type == "numeric":
            mark = options.decimal or firm[place] or decimal or shown[place] or "."
            typos = any(counts[place][kind] for kind in TYPOS[mark])
            return column._replace(decimal=mark, keeps_text=typos)
        if column.type == "datetime":
            doubtful = tally.first.get((place, Kind.AMBIGUOUS_DATE))
            custom = continental or bool(doubtful and "." in doubtful.text[:3])
            evidence = [options.day_first, orders[place], day_first, custom]
            return column._replace(order=_order(counts[place], evidence))
        return column if column.declared else column._replace(markers=markers)

    return Plan(list(map(spelled, columns)), decimal, day_first)


def check_names_exist(plan: Plan, options: ReadOptions) -> None:
    names = [column.name for column in plan.columns]
    for name in sorted(set(options.types or ()) - set(names)):
        (nearest,) = get_close_matches(name[:100], names, n=1, cutoff=0)
        raise UnreadableFile(
            f"`types` names {quoted(name)}, and the file has no such column. "
            f"The nearest is {quoted(nearest)}."
        )


def _typed_columns(grid: Grid, counts: Sequence[Counts], options: ReadOptions) -> list[Column]:
    """The columns that have a name or any content."""
    used = [place for place, name in enumerate(grid.names) if name or any(counts[place][1:])]
    has_header = grid.header_row != 0
    names = distinct([grid.names[place] for place in used], has_header=has_header)
    wanted = {**(options.expected_types or {}), **(options.types or {})}
    columns = []
    for order, (place, name) in enumerate(zip(used, names, strict=True)):
        declared = wanted.get(name) or ("categorical" if place in grid.categorical else None)
        index = has_header and is_index(grid.names[place], order)
        kind = declared or _inferred(counts[place], index=index)
        columns.append(Column(place, name, kind, bool(declared), keeps_text=True))
    return columns


def _inferred(counts: Counts, *, index: bool) -> ColumnType:
    filled, numbers = sum(counts[FILLED]), sum(counts[NUMBERS])
    integers = numbers == counts[Kind.NUMBER] + counts[Kind.HUGE]
    if 2 * sum(counts[DATES]) > filled:
        return "datetime"
    if index and (integers or 2 * numbers <= filled):
        return "row_name"
    if 2 * numbers > filled or not filled:
        return "categorical" if integers and counts[Kind.HUGE] else "numeric"
    # A column of nothing but F is as likely a sex or a grade.
    truths = counts[Kind.BOOLEAN] or (counts[Kind.T] and counts[Kind.F])
    return "boolean" if truths and sum(counts[BOOLEANS]) == filled else "categorical"


def _having(columns: Sequence[Column], kind: ColumnType, width: int) -> Mask:
    mask = np.zeros(width, bool)
    mask[[column.position for column in columns if column.type == kind]] = True
    return mask


def _agreed[Choice](choices: Sequence[Choice | None], columns: Mask) -> Choice | None:
    """The choice of all those columns that show one, if it is the same."""
    made = set(compress(choices, columns)) - {None}
    return made.pop() if len(made) == 1 else None


def _own_decimal(counts: Counts) -> DecimalMark | None:
    if not (counts[Kind.COMMA] or counts[Kind.POINT]):
        return None
    return "," if counts[Kind.COMMA] > counts[Kind.POINT] else "."


def _firm_decimal(counts: Counts) -> DecimalMark | None:
    """One slip of 1,5 among many like 1.234 is too little to turn those into thousands."""
    if (mark := _own_decimal(counts)) == ",":
        return mark if counts[Kind.COMMA] >= counts[Kind.AMBIGUOUS_POINT] else None
    return mark if counts[Kind.POINT] >= counts[Kind.AMBIGUOUS_COMMA] else None


def _own_day_first(counts: Counts) -> bool | None:
    days, months = counts[Kind.DAY_FIRST], counts[Kind.MONTH_FIRST]
    return None if days == months else days > months


def _order(counts: Counts, day_first: Sequence[bool | None]) -> Order:
    """`day_first` holds the evidence, strongest first."""
    if 2 * counts[Kind.HOUR_FIRST] >= max(1, sum(counts[DATES])):
        return "hour"
    return "day" if next(choice for choice in day_first if choice is not None) else "month"
