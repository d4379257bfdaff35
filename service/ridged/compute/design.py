"""The feature matrix, behind the few ways in which solvers may read it."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridged.compute.arrays import Floats, Indices, Mask, slices
from ridged.compute.parallel import spread

Beside = Sequence[NDArray[Any]]  # arrays whose last axis runs over a design's rows

_BLOCK_CELLS = 100_000  # a block and what is made from it stay in cache
_HELD_CELLS = 4_000_000
_LEAST_BLOCK = 512  # fewer rows or columns would starve a matrix product


class Ranges(NamedTuple):
    """Of each column. Its ends are NaN if it has no value."""

    lows: Floats
    highs: Floats
    missing: Floats  # how many values

    def widened(self, other: Ranges) -> Ranges:
        lows, highs = np.fmin(self.lows, other.lows), np.fmax(self.highs, other.highs)
        return Ranges(lows, highs, self.missing + other.missing)


class Design:
    """A dense n × p matrix, with NaN for a missing value. It is never written to."""

    def __init__(self, values: Floats) -> None:
        self._values = values
        self.n: int = values.shape[0]
        self.p: int = values.shape[1]

    @property
    def stored(self) -> int:
        """How many values a pass reads."""
        return self.n * self.p

    @cached_property
    def ranges(self) -> Ranges:
        runs = slices(self.n, 5 * _BLOCK_CELLS // (self.p + 1))
        parts = spread(lambda run: _ranges(self._run(run)), runs, flops=200 * _BLOCK_CELLS)
        return reduce(Ranges.widened, parts)

    @cached_property
    def incomplete(self) -> Indices:
        return self.ranges.missing.nonzero()[0]

    def rows(self, rows: Indices) -> Floats:
        """A copy of some rows."""
        values = self._values  # `take` is quicker, but would first copy all of a strided view
        return values.take(rows, axis=0) if values.flags.c_contiguous else values[rows]

    def take(self, rows: Indices) -> Design:
        """The design of some rows."""
        return assembled(len(rows), self.p, lambda some: self.rows(rows[some]))

    def dense(self) -> Design:
        """In memory, with every value stored."""
        return self

    def derived(
        self,
        p: int,
        make: Callable[..., Floats],
        incomplete: Indices | None = None,
        beside: Beside = (),
    ) -> Design:
        """The design whose rows are `make(these rows' values, *their share of beside)`."""
        return assembled(
            self.n, p, lambda rows: make(self.rows(rows), *parts_of(beside, rows)), incomplete
        )

    def _run(self, run: slice) -> Floats:
        return self._values[run]

    def columns(self, columns: Indices | slice) -> Floats:
        """Some columns, to be read only."""
        return self._values[:, columns]

    def map_some_columns(
        self, function: Callable[[Floats], NDArray[Any]], columns: Indices
    ) -> NDArray[Any]:
        """`function(values)`, which has an entry for each column, a few whole columns at a time."""
        runs = slices(len(columns), _HELD_CELLS // self.n) or [slice(0)]
        return np.concatenate([function(self.columns(columns[run])) for run in runs])

    def rows_with_gaps(self) -> Mask:
        blocks = self.map_rows(lambda own: np.isnan(own).any(axis=1), np.arange(self.n), width=1)
        return np.concatenate(list(blocks))

    def count_outside(self, columns: Indices, lows: Floats, highs: Floats) -> Indices:
        """For some columns, how many values lie beyond the ends that are given for all."""

        def count(block: Floats) -> Indices:
            values = block[:, columns]
            return ((values < lows[columns]) | (values > highs[columns])).sum(axis=0)

        return self.reduce_rows(count, operator.iadd, [np.arange(self.n)], width=1)[0]

    def map_rows[Result](
        self, function: Callable[..., Result], rows: Indices, *, width: int, beside: Beside = ()
    ) -> Iterator[Result]:
        """`function(a copy of its values, *its share of beside)` for each block of `rows`.

        Results come in order. `width` is about how many multiplications the function spends on a
        value. It may be sent to a cluster, so it reaches per-row arrays only through `beside`.
        """
        return self._map(function, self._blocks(rows, width), width, beside)

    def reduce_rows[Result](
        self,
        function: Callable[..., Result],
        combine: Callable[[Result, Result], Result],
        groups: Sequence[Indices],
        *,
        width: int,
        beside: Beside = (),
    ) -> list[Result]:
        """One pass as in `map_rows`, with the results combined within each of disjoint groups."""
        blocks = [self._blocks(rows, width) for rows in groups]
        results = self._map(function, [block for own in blocks for block in own], width, beside)
        return [reduce(combine, islice(results, len(group))) for group in blocks]

    def map_columns[Result](
        self, function: Callable[[slice, Floats], Result], *, width: int
    ) -> Iterator[Result]:
        """`function(columns, their values)` for each block of columns, in order."""
        size = max(_BLOCK_CELLS // self.n, _LEAST_BLOCK, 5 * min(width, self.n))
        size = min(size, max(-(-self.p // 2), _LEAST_BLOCK))  # work for two cores
        return spread(
            lambda run: function(run, self.columns(run)),
            slices(self.p, size),
            flops=2.0 * self.n * min(size, self.p) * (width + 20),
        )

    def _blocks(self, rows: Indices, width: int) -> list[Indices]:
        # A block is several times as tall as a result made from it is wide, so that combining
        # results costs little beside making them.
        size = max(_BLOCK_CELLS // max(self.p, width), min(_LEAST_BLOCK * 2, 4 * width), 16)
        return [rows[run] for run in slices(len(rows), size)]

    def _map[Result](
        self, function: Callable[..., Result], blocks: list[Indices], width: int, beside: Beside
    ) -> Iterator[Result]:
        flops = 2.0 * max(map(len, blocks), default=0) * (self.p + 20) * (width + 20)
        return spread(
            lambda rows: function(self.rows(rows), *parts_of(beside, rows)), blocks, flops=flops
        )


class _Assembled(Design):
    def __init__(self, n: int, p: int, read: Callable[[Indices], Floats]) -> None:
        self.n, self.p, self._read = n, p, read

    def rows(self, rows: Indices) -> Floats:
        return self._read(rows)

    def columns(self, columns: Indices | slice) -> Floats:
        blocks = self.map_rows(lambda block: block[:, columns].copy(), np.arange(self.n), width=1)
        return np.concatenate(list(blocks))

    def _run(self, run: slice) -> Floats:
        return self._read(np.arange(run.start, run.stop))


def assembled(
    n: int, p: int, read: Callable[[Indices], Floats], incomplete: Indices | None = None
) -> Design:
    """The design whose rows `read` makes. A large, tall one never exists as a whole."""
    if p > n or n * p <= _HELD_CELLS:
        design = Design(np.ascontiguousarray(read(np.arange(n))))
    else:
        design = _Assembled(n, p, read)
    if incomplete is not None:
        design.incomplete = incomplete
    return design


def parts_of(beside: Beside, rows: Indices) -> Beside:
    return [values[..., rows] for values in beside]


def _ranges(block: Floats) -> Ranges:
    if len(block) == 1:
        return Ranges(block[0], block[0], np.isnan(block[0]) + 0.0)
    lows, highs = _down_columns(np.fmin, block), _down_columns(np.maximum, block)
    if not np.isnan(highs).any():  # `maximum`, unlike `fmax`, keeps a NaN
        return Ranges(lows, highs, np.zeros(len(lows)))
    return Ranges(lows, _down_columns(np.fmax, block), np.isnan(block).sum(axis=0, dtype=float))


def _down_columns(extreme: np.ufunc, block: Floats) -> Floats:
    """A reduction over rows, with narrow rows laid end to end first so that its loops are long."""
    (n, p), together = block.shape, max(1, 2000 // max(block.shape[1], 1))
    if whole := n // together * together * (n > 4 * together > 4 and p > 0):
        partial = extreme.reduce(block[:whole].reshape(-1, together * p)).reshape(together, p)
        block = np.vstack([partial, block[whole:]])
    return extreme.reduce(block)
