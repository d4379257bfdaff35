"""Warnings about columns that may not be what they seem."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.design import Design
from ridged.compute.sparse import SparseDesign
from ridged.errors import quoted
from ridged.notices import Notice, per_column
from ridged.tables.encoding import Encoding

_LEAST_REPEATS = 3
_LEAST_ROWS = 20  # with fewer, integers are often distinct by chance
_GLANCE = 2000


def missing_markers(names: Sequence[str], numbers: Design) -> list[Notice]:
    """An extreme integer that repeats, far from the other values or alone below zero."""
    ranges = numbers.ranges
    found: dict[int, tuple[float, int]] = {}
    for sign, ends, others in ((-1, ranges.lows, ranges.highs), (1, ranges.highs, ranges.lows)):
        columns = np.flatnonzero((ends % 1 == 0) & (sign * ends >= 9) & (ends != others))
        if not columns.size:
            continue
        end, counts, next_in = sign * ends[columns], *_at_the_end(numbers, columns, sign, ends)
        gap, spread = end - next_in, next_in - sign * others[columns]
        alone_below_zero = (sign < 0) & (next_in <= 0)
        all_nines = np.log10(end + 1) % 1 == 0
        far = (gap > 2 * spread) | (all_nines & (end > 9) & (gap > spread / 2)) | alone_below_zero
        for index in np.flatnonzero(far & (spread > 0) & (counts >= _LEAST_REPEATS)):
            found[int(columns[index])] = sign * end[index], int(counts[index])
    marker = {quoted(names[column]): value for column, (value, _) in found.items()}
    return per_column(
        "suspected_missing_marker",
        [(names[column], found[column][1]) for column in sorted(found)],
        lambda name: (
            f"{name} repeats {marker[name]:g}, far from its other values. If that means a missing "
            f'value, send null, or give a table "missing_values": [{marker[name]:g}].'
        ),
    )


def _at_the_end(numbers: Design, columns: Indices, sign: int, ends: Floats) -> Floats:
    """How often each column's extreme occurs, and its next value, both times `sign`."""
    if isinstance(numbers, SparseDesign):
        counts = numbers.count(lambda own, at: own == ends[at])
        next_in = numbers.highest(lambda own, at: np.where(own == ends[at], np.nan, sign * own))
        return np.array([counts[columns], next_in[columns]])

    def look(block: Floats) -> Floats:
        values = sign * block.take(columns, axis=1)
        extreme = values == sign * ends[columns]
        values[extreme] = np.nan
        return np.array([extreme.sum(axis=0), np.fmax.reduce(values)])

    def combine(first: Floats, second: Floats) -> Floats:
        return np.array([first[0] + second[0], np.fmax(first[1], second[1])])

    return numbers.reduce_rows(look, combine, [np.arange(numbers.n)], width=1)[0]


def identifiers(names: Sequence[str], numbers: Design) -> list[Notice]:
    lows, highs, missing = numbers.ranges
    roomy = (lows % 1 == 0) & (highs % 1 == 0) & (highs - lows >= numbers.n - 1) & (missing == 0)
    columns = np.flatnonzero(roomy & (numbers.n >= _LEAST_ROWS))
    if isinstance(numbers, SparseDesign):
        columns = columns[numbers.zeros[columns] <= 1]
        columns = columns[_distinct_integers(numbers.columns(columns))]
    elif columns.size:
        first = numbers.rows(np.arange(min(numbers.n, _GLANCE)))
        columns = columns[_distinct_integers(first[:, columns])]
    if columns.size and numbers.n > _GLANCE:
        columns = columns[numbers.map_some_columns(_distinct_integers, columns)]
    return per_column(
        "possible_identifier",
        [(names[column], None) for column in columns.tolist()],
        lambda name: (
            f"{name} is a different integer in every row. If it only identifies rows, leave it out."
        ),
    )


def _distinct_integers(values: Floats) -> np.ndarray:
    steps = np.diff(np.sort(values, axis=0), axis=0)
    distinct: np.ndarray = ((steps > 0) & (steps % 1 == 0)).all(axis=0)
    return distinct


def similar_levels(encoding: Encoding) -> list[Notice]:
    def twins(levels: Sequence[object]) -> int:
        folded = Counter(level.casefold() for level in levels if isinstance(level, str))
        return sum(count for count in folded.values() if count > 1)

    counts = {name: twins(coding.levels) for name, coding in encoding.codings.items()}
    return per_column(
        "similar_levels",
        [(name, count) for name, count in counts.items() if count],
        lambda name: f"Some levels of {name} differ only in letter case, and are kept apart.",
    )
