"""From a model's input columns to its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.compute.design import Design
from ridged.compute.sparse import SparseDesign, csr
from ridged.tables.columns import Label, Labels
from ridged.tables.expansion import Expansion
from ridged.tables.frames import Frame
from ridged.tables.observations import Observations
from ridged.tables.spelling import Lookup, is_missing_marker, spelled

Level = Label | None  # None is the level of the rows without a value
UNSEEN = -1
_MOST_DENSE_INDICATORS = 1000


class Coding:
    """A categorical input's indicators: one for two levels, and else one for each."""

    def __init__(self, levels: Sequence[Level]) -> None:
        """Sorted, with None last."""
        self.levels = levels
        filled = [level for level in levels if level is not None]
        self._lookup = Lookup(filled)
        # Other tools read a level such as NA as missing, and then send null for it.
        blanks = [
            index for index, level in enumerate(levels) if level is None or is_missing_marker(level)
        ]
        self._blank = blanks[-1] if blanks else UNSEEN
        self.indicated = [max(len(filled) - 1, 0)] if len(levels) == 2 else range(len(levels))

    @classmethod
    def learn(cls, labels: Labels) -> Coding:
        levels: list[Level] = [_plain(level) for level in labels.levels]
        return cls(levels + [None] * bool(labels.missing.any()))

    def codes(self, labels: Labels) -> Indices:
        """Each row's position among the levels, or UNSEEN."""
        return np.array([*map(self._code, labels.levels), self._blank])[labels.codes]

    def names(self, column: str) -> list[str]:
        levels = [self.levels[index] for index in self.indicated]
        return [f"{column}={'(missing)' if level is None else spelled(level)}" for level in levels]

    def _code(self, label: Label) -> int:
        if (found := self._lookup.find(label)) is not None:
            return found
        return self._blank if is_missing_marker(label) else UNSEEN


@dataclass(frozen=True)
class Coded:
    """Some rows' inputs, as numbers and as positions among levels."""

    numbers: Design
    codes: dict[str, Indices]


class Encoding:
    def __init__(
        self,
        inputs: Sequence[str],
        codings: Mapping[str, Coding],
        expansion: Expansion | None = None,
    ) -> None:
        self.inputs, self.codings, self.expansion = inputs, codings, expansion
        self.numeric = [name for name in inputs if name not in codings]
        self.features = list(inputs)
        if codings or expansion:
            self.features = [feature for name in inputs for feature in self._features_of(name)]
        self.indicators: Mask = np.zeros(len(self.features), bool)
        for name in codings:
            self.indicators[self.span(name)] = True
        self._numeric_features = np.flatnonzero(~self.indicators)
        self._columns = {name: self._column_of_level(name) for name in codings}
        self._wide = bool(self.indicators.sum() > _MOST_DENSE_INDICATORS)

    @classmethod
    def learn(
        cls, observations: Observations, rows: Indices, expansion: Expansion | None
    ) -> Encoding:
        codings = {name: Coding.learn(own.take(rows)) for name, own in observations.labels.items()}
        return cls(observations.inputs, codings, expansion)

    def span(self, name: str) -> slice:
        """The features that an input becomes."""
        return slice(start := self._starts[name], start + self._width(name))

    def cells(self, frame: Frame, rows: int) -> int:
        """At most how many numbers the design of so many rows holds."""
        if self._wide:
            return rows * (len(self._numeric_features) + len(self.codings))
        if (self.codings or self.expansion) and not frame.streamed:
            return rows * len(self.features)
        cells = frame.cells(rows, len(self.features)) + rows * len(self.codings)
        return min(cells, rows * len(self.features))

    def code(self, observations: Observations, rows: Indices) -> Coded:
        labels = observations.labels
        codes = {name: coding.codes(labels[name])[rows] for name, coding in self.codings.items()}
        return Coded(observations.numbers.design(rows), codes)

    def design(self, coded: Coded) -> Design:
        numbers, width = self._expanded(coded.numbers), len(self.features)
        if not self.codings:
            return numbers
        ones = np.array([self._columns[name][codes] for name, codes in coded.codes.items()])
        if self._wide:
            return self._sparse(numbers, ones.T)
        make = partial(_with_indicators, width, self._numeric_features)
        return numbers.derived(width, make, self._numeric_features[numbers.incomplete], [ones])

    def dependences(self, among: Mask, *, intercept: bool) -> int:
        """How many dependences the coding itself puts among some features."""
        wide = [name for name, coding in self.codings.items() if len(coding.levels) > 2]
        summing_to_one = sum(bool(among[self.span(name)].all()) for name in wide)
        return max(summing_to_one - (not intercept), 0)

    @cached_property
    def _starts(self) -> dict[str, int]:
        starts = accumulate(map(self._width, self.inputs), initial=0)
        return dict(zip(self.inputs, starts, strict=False))

    def _width(self, name: str) -> int:
        if coding := self.codings.get(name):
            return len(coding.indicated)
        return self.expansion.degree if self.expansion else 1

    def _features_of(self, name: str) -> list[str]:
        maker = self.codings.get(name, self.expansion)
        return maker.names(name) if maker else [name]

    def _sparse(self, numbers: Design, ones: Indices) -> SparseDesign:
        n, width = numbers.n, len(self.features)
        values = np.hstack([numbers.rows(np.arange(n)), ones < width])
        columns = np.hstack([np.broadcast_to(self._numeric_features, (n, numbers.p)), ones])
        stored = values != 0
        starts = np.append(0, stored.sum(axis=1).cumsum())
        return SparseDesign(csr(values[stored], columns[stored], starts, (n, width)))

    def _expanded(self, numbers: Design) -> Design:
        if not (expansion := self.expansion):
            return numbers
        degrees = np.arange(expansion.degree)
        incomplete = (numbers.incomplete[:, None] * len(degrees) + degrees).ravel()
        return numbers.derived(len(self._numeric_features), expansion.expand, incomplete)

    def _column_of_level(self, name: str) -> Indices:
        coding, span = self.codings[name], self.span(name)
        columns = np.full(len(coding.levels) + 1, len(self.features))  # the last is for UNSEEN
        columns[coding.indicated] = np.arange(span.start, span.stop)
        return columns


def _with_indicators(width: int, numeric: Indices, numbers: Floats, ones: Indices) -> Floats:
    block = np.zeros((len(numbers), width + 1))  # the last is for levels with no indicator
    block[:, numeric] = numbers
    block[np.arange(len(numbers)), ones] = 1
    return block[:, :-1]


def _plain(level: Label) -> Label:
    """20.0 is the level 20."""
    whole = isinstance(level, float) and level.is_integer() and abs(level) <= 2**53
    return int(level) if whole else level
