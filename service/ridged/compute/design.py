"""The feature matrix, behind the few ways in which solvers may read it."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import TypeVar

import numpy as np

from ridged.compute.arrays import Floats, Indices, slices
from ridged.compute.parallel import spread

Result = TypeVar("Result")

_BLOCK_CELLS = 100_000  # a block and what is made from it stay in cache
_LEAST_BLOCK = 512  # fewer rows or columns would starve a matrix product


class Design:
    """A dense n × p matrix in memory, with NaN for a missing value. It is never written to."""

    def __init__(self, values: Floats) -> None:
        self._values = values
        self.n: int = values.shape[0]
        self.p: int = values.shape[1]
        runs = slices(self.n, 5 * _BLOCK_CELLS // self.p)
        ranges = np.array(list(spread(self._range, runs, flops=200 * _BLOCK_CELLS)))
        self.lows: Floats = np.fmin.reduce(ranges[:, 0])
        self.highs: Floats = np.fmax.reduce(ranges[:, 1])
        self.incomplete: Indices = np.flatnonzero(np.isnan(ranges[:, 2]).any(axis=0))

    def _range(self, run: slice) -> tuple[Floats, Floats, Floats]:
        block = self._values[run]
        top = _down_columns(np.maximum, block)  # NaN where a value is missing
        highs = _down_columns(np.fmax, block) if np.isnan(top).any() else top
        return _down_columns(np.fmin, block), highs, top

    def rows(self, rows: Indices) -> Floats:
        """A copy of some rows."""
        return self._values.take(rows, axis=0)

    def columns(self, columns: Indices | slice) -> Floats:
        """Some columns, to be read only."""
        return self._values[:, columns]

    def map_rows(
        self, function: Callable[[Indices, Floats], Result], rows: Indices, *, width: int
    ) -> Iterator[Result]:
        """`function(rows, a copy of their values)` for each block of `rows`, in order.

        `width` is about how many multiplications the function spends on a value.
        """
        return self._map(function, self._blocks(rows, width), width)

    def reduce_rows(
        self,
        function: Callable[[Indices, Floats], Result],
        combine: Callable[[Result, Result], Result],
        groups: Sequence[Indices],
        *,
        width: int,
    ) -> list[Result]:
        """One pass as in `map_rows`, with the results of each group's blocks combined."""
        blocks = [self._blocks(rows, width) for rows in groups]
        results = self._map(function, [block for group in blocks for block in group], width)
        return [reduce(combine, islice(results, len(group))) for group in blocks]

    def map_columns(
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

    def _map(
        self, function: Callable[[Indices, Floats], Result], blocks: list[Indices], width: int
    ) -> Iterator[Result]:
        flops = 2.0 * max(map(len, blocks), default=0) * (self.p + 20) * (width + 20)
        return spread(lambda rows: function(rows, self.rows(rows)), blocks, flops=flops)


def _down_columns(extreme: np.ufunc, block: Floats) -> Floats:
    """A reduction over rows, with narrow rows laid end to end first so that its loops are long."""
    (n, p), together = block.shape, max(1, 2000 // block.shape[1])
    if whole := n // together * together * (n > 4 * together):
        partial = extreme.reduce(block[:whole].reshape(-1, together * p)).reshape(together, p)
        block = np.vstack([partial, block[whole:]])
    return extreme.reduce(block)
