"""A design that is never in memory as a whole.

A pass cuts the rows into pieces. Each is loaded as an ordinary `Design`, reduced to its sums and
dropped. The cuts depend on the shape alone and sums are combined in order, so an answer does not
depend on who ran the pieces: this machine's threads, or a cluster.

What a pass is given may be sent to another machine. So its function must not refer to an array with
a value for each row. It names those in `beside`, and gets only its own rows' share.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Protocol

import numpy as np

from ridged.compute.arrays import Floats, Indices, slices
from ridged.compute.design import Beside, Design, Ranges, parts_of
from ridged.compute.parallel import spread
from ridged.compute.problem import Sample

Read = Callable[[int, int], Floats]  # the stored rows from the first up to the last, as a new array
Load = Callable[[Read], Floats]  # the values of certain rows of a design

_ROW_CELLS = 30  # what a fit keeps for a row besides its features
_LEAST_TALLNESS = 10  # rows per column, below which the p × p sums rival the matrix
_PIECE_CELLS = 2**21
_LEAST_PIECE_ROWS = 64
_LEAST_TASKS = 32  # before a task takes several pieces, and combines them itself
_MOST_PIECES = 16  # in a task


class Runner(Protocol):
    def __call__[Item, Result](
        self, task: Callable[[Item], Callable[[Read], Result]], items: Sequence[Item], flops: float
    ) -> Iterator[Result]:
        """The result of each item's task, in order. `flops` is roughly the cost of one."""


def is_tall(rows: int, columns: int) -> bool:
    return rows >= _LEAST_TALLNESS * columns


def working_cells(columns: int) -> int:
    """About how many numbers the sums of a streamed fit take."""
    return _LEAST_TALLNESS * columns**2


@dataclass(frozen=True)
class Source:
    """A stored matrix."""

    rows: int
    columns: int
    read: Read
    most_held: int  # cells, up to which a design is better loaded than streamed
    runner: Runner | None = None  # in place of this machine's threads

    @property
    def piece_cells(self) -> int:
        return min(_PIECE_CELLS, self.most_held // 4)

    def piece_rows(self, columns: int) -> int:
        return max(self.piece_cells // (columns + _ROW_CELLS), _LEAST_PIECE_ROWS)

    def holds(self, rows: int, columns: int) -> bool:
        return rows * (columns + _ROW_CELLS) <= self.most_held

    def design(self) -> Streamed:
        shape = self.piece_rows(self.columns), self.columns
        return Streamed(self.rows, self.columns, self, lambda rows: partial(_gather, rows, *shape))

    def run[Item, Result](
        self, task: Callable[[Item], Callable[[Read], Result]], items: Sequence[Item], flops: float
    ) -> Iterator[Result]:
        if self.runner:
            return self.runner(task, items, flops)
        return spread(lambda item: task(item)(self.read), items, flops=flops)


class Streamed(Design):
    def __init__(self, n: int, p: int, source: Source, plan: Callable[[Indices], Load]) -> None:
        """`plan` gives a way to load some rows that carries nothing about the others."""
        self.n, self.p, self._source, self._plan = n, p, source, plan
        self._piece_rows = source.piece_rows(max(p, source.columns))  # so that one read serves

    @cached_property
    def ranges(self) -> Ranges:
        ranges = operator.attrgetter("ranges")
        return self.reduce_pieces(ranges, Ranges.widened, np.arange(self.n), width=1)

    def rows(self, rows: Indices) -> Floats:
        runs = slices(len(rows), self._piece_rows)
        values = np.empty((len(rows), self.p))
        for run in runs:
            values[run] = self._plan(rows[run])(self._source.read)
        return values

    def columns(self, columns: Indices | slice) -> Floats:
        def picked(piece: Design) -> list[Floats]:
            return [piece.columns(columns).copy()]

        return np.concatenate(self.reduce_pieces(picked, operator.iadd, np.arange(self.n), width=1))

    def take(self, rows: Indices) -> Design:
        taken = Streamed(len(rows), self.p, self._source, lambda some: self._plan(rows[some]))
        return taken.dense() if self._source.holds(taken.n, taken.p) else taken

    def dense(self) -> Design:
        return Design(self.rows(np.arange(self.n)))

    def derived(
        self,
        p: int,
        make: Callable[..., Floats],
        incomplete: Indices | None = None,
        beside: Beside = (),
    ) -> Streamed:
        def plan(rows: Indices) -> Load:
            return partial(_derive, make, self._plan(rows), parts_of(beside, rows))

        design = Streamed(self.n, p, self._source, plan)
        if incomplete is not None:
            design.incomplete = incomplete
        return design

    def map_rows[Result](
        self, function: Callable[..., Result], rows: Indices, *, width: int, beside: Beside = ()
    ) -> Iterator[Result]:
        def results(piece: Design, *own: Floats) -> list[Result]:
            return list(piece.map_rows(function, np.arange(piece.n), width=width, beside=own))

        return iter(self.reduce_pieces(results, operator.iadd, rows, width=width, beside=beside))

    def reduce_rows[Result](
        self,
        function: Callable[..., Result],
        combine: Callable[[Result, Result], Result],
        groups: Sequence[Indices],
        *,
        width: int,
        beside: Beside = (),
    ) -> list[Result]:
        """The groups' rows are read together, in their stored order."""
        count = len(groups)
        labels = np.full(self.n, count, np.min_scalar_type(count))
        for label, rows in enumerate(groups):
            labels[rows] = label

        def sums(piece: Design, labels: Indices, *own: Floats) -> dict[int, Result]:
            present = np.unique(labels).tolist()
            parts = [np.flatnonzero(labels == label) for label in present]
            found = piece.reduce_rows(function, combine, parts, width=width, beside=own)
            return dict(zip(present, found, strict=True))

        def merged(first: dict[int, Result], second: dict[int, Result]) -> dict[int, Result]:
            both = first.keys() & second.keys()
            return first | second | {label: combine(first[label], second[label]) for label in both}

        rows = np.flatnonzero(labels < count)
        totals = self.reduce_pieces(sums, merged, rows, width=width, beside=(labels, *beside))
        return [totals[label] for label in range(count)]

    def reduce_pieces[Result](
        self,
        function: Callable[..., Result],
        combine: Callable[[Result, Result], Result],
        rows: Indices,
        *,
        width: int,
        beside: Beside = (),
    ) -> Result:
        """One pass: `function(a piece in memory, *its share of beside)`, combined in order."""
        pieces = [rows[run] for run in slices(len(rows), self._piece_rows)]

        def task(run: slice) -> Callable[[Read], Result]:
            loads = [(self._plan(own), parts_of(beside, own)) for own in pieces[run]]
            return partial(_reduce, function, combine, loads)

        if len(pieces) == 1:  # not worth a journey
            return task(slice(1))(self._source.read)
        together = min(max(len(pieces) // _LEAST_TASKS, 1), _MOST_PIECES)
        flops = 2.0 * together * self._piece_rows * (self.p + 20) * (width + 20)
        return reduce(combine, self._source.run(task, slices(len(pieces), together), flops))


def reduce_samples[Result](
    sample: Sample,
    function: Callable[..., Result],
    combine: Callable[[Result, Result], Result],
    rows: Indices,
    *,
    width: int,
    beside: Beside = (),
) -> Result:
    """`reduce_pieces` for a streamed sample, whose function takes a piece as a `Sample`."""
    design = sample.design
    assert isinstance(design, Streamed)
    incomplete = design.incomplete

    def on_piece(piece: Design, y: Floats, weights: Floats, offset: Floats, *own: Floats) -> Result:
        piece.incomplete = incomplete
        return function(Sample(piece, y, weights, offset), *own)

    beside = (sample.y, sample.weights, sample.offset, *beside)
    return design.reduce_pieces(on_piece, combine, rows, width=width, beside=beside)


def _reduce[Result](
    function: Callable[..., Result],
    combine: Callable[[Result, Result], Result],
    loads: Sequence[tuple[Load, Beside]],
    read: Read,
) -> Result:
    return reduce(combine, (function(Design(load(read)), *own) for load, own in loads))


def _derive(make: Callable[..., Floats], load: Load, own: Beside, read: Read) -> Floats:
    return make(load(read), *own)


def _gather(rows: Indices, most: int, columns: int, read: Read) -> Floats:
    """Any of the stored rows, by reading spans of at most `most`."""
    if len(rows) <= most and (np.diff(rows) == 1).all():
        return read(int(rows[0]), int(rows[-1]) + 1)
    order, values = rows.argsort(kind="stable"), np.empty((len(rows), columns))
    for places in np.split(order, np.flatnonzero(np.diff(rows[order] // most)) + 1):
        own = rows[places]
        values[places] = read(int(own[0]), int(own[-1]) + 1)[own - own[0]]
    return values
