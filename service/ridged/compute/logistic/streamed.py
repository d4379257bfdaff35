"""The objective of a streamed sample: the sum of its pieces' own, made afresh in every pass."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ridged.compute.arrays import Floats, Indices, slices
from ridged.compute.logistic.objective import FITS_AT_ONCE, Criterion, Objective, Sweep, Terms
from ridged.compute.problem import Sample
from ridged.compute.streamed import Streamed, reduce_samples

Build = Callable[[Sample, Indices, Terms], Objective]  # on some of a sample's rows

_MOST_CELLS = 100_000_000  # that are loaded as a last resort


def objective_on(
    kind: type[Objective], build: Build, sample: Sample, rows: Indices, terms: Terms
) -> Criterion:
    """`build` must refer to no array with a value for each row."""
    if isinstance(sample.design, Streamed):
        return InPieces(kind, build, sample, rows, terms)
    return build(sample, rows, terms)


class InPieces(Criterion):
    """Margins are linear in the point, so here the point itself stands for them."""

    streamed = True

    def __init__(
        self, kind: type[Objective], build: Build, sample: Sample, rows: Indices, terms: Terms
    ) -> None:
        super().__init__(kind.contrasts(sample).shape[-1], sample, rows, terms)
        self._build, self._sample, self._rows, self._terms = build, sample, rows, terms

    def with_rows(self) -> Objective | None:
        if self.height * self.size > _MOST_CELLS:
            return None
        return self._build(self._sample, self._rows, self._terms).with_rows()

    def margins(self, points: Floats) -> Floats:
        return points

    def extremes(self, margins: Floats) -> tuple[float, float]:
        def ends(piece: Objective) -> Floats:
            least, most = piece.extremes(piece.margins(margins[None])[0])
            return np.array([-least, most])

        below, above = self._pass(ends, lambda first, second: np.maximum(first, second))
        return -below, above

    def losses(self, margins: Floats, moves: Floats, lengths: Sequence[float]) -> Iterator[float]:
        def each(piece: Objective) -> Floats:
            own, along = piece.margins(np.array([margins, moves]))
            return np.fromiter(piece.losses(own, along, lengths), float)

        return iter(self._pass(each, operator.iadd).tolist())

    def residual_norm(self, margins: Floats) -> float:
        def norm(piece: Objective) -> float:
            return piece.residual_norm(piece.margins(margins[None])[0])

        return self._pass(norm, math.hypot)

    def expansion(self, margins: Floats) -> tuple[Floats, Floats, float]:
        def expand(piece: Objective) -> tuple[Floats, Floats, float]:
            return piece.expansion(piece.margins(margins[None])[0])

        return self._pass(expand, _added, self.size)

    def sweep(self, points: Floats, splits: Indices) -> Sweep:
        return Sweep(*self._pass(partial(_sweep, points, splits), _added, 2 * len(points)))

    def _pass[Result](
        self,
        function: Callable[[Objective], Result],
        combine: Callable[[Result, Result], Result],
        width: int = 1,
    ) -> Result:
        build, terms = self._build, self._terms._replace(cells=np.empty(0, np.intp))

        def on_piece(piece: Sample, cells: Indices) -> Result:
            return function(build(piece, piece.rows, terms._replace(cells=cells)))

        beside = (self._terms.cells,)
        return reduce_samples(
            self._sample, on_piece, combine, self._rows, width=width, beside=beside
        )


def _sweep(points: Floats, splits: Indices, piece: Objective) -> tuple[Floats, ...]:
    parts = [piece.sweep(points[run], splits[run]) for run in slices(len(points), FITS_AT_ONCE)]
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def _added(first: Any, second: Any) -> Any:
    """Of two tuples."""
    return tuple(map(operator.add, first, second, strict=True))
