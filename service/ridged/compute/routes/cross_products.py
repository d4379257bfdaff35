"""The route for n ≥ p: one pass builds each cell's cross-products, and a split sums its cells.

The pass multiplies the augmented rows √w·[1, X − origin, y − origin, presence], where a missing
value is 0 and `presence` has an indicator for each incomplete column. A split's imputation,
centring and scaling are then one linear map of those columns.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.compute.basis import Axes, Basis, negligible, null_candidates
from ridged.compute.lapack import triangular_factor
from ridged.compute.problem import LEAST_SQUARES, Problem
from ridged.compute.routes.base import Route
from ridged.compute.scaling import Moments, middle_values, origin_rows, weighted_medians
from ridged.compute.solution import Solution
from ridged.compute.splits import WHOLE, Splits
from ridged.compute.tridiagonal import LEAST_SIZE, ShiftedSystem

_MOST_CANCELLATION = 1e5  # in a squared error taken from cross-products


class _Cells:
    """The cross-products of each cell's augmented rows, and on demand their QR factors."""

    def __init__(self, problem: Problem, cells: Sequence[Indices], origin: Floats) -> None:
        sample, self._cells, self.origin = problem.sample, cells, origin
        self._design = sample.design
        self._width = 1 + len(origin) + len(self._design.incomplete)
        self._beside = [np.atleast_2d(problem.response)] + [sample.weights] * sample.weighted
        self.products = self._reduced(lambda block: block.T @ block, operator.iadd)
        self._triangles: list[Floats] = []
        self._lock = Lock()

    def total(self, cells: Mask) -> Floats:
        # Adding cells, unlike subtracting one from all, cannot cancel when that one is extreme.
        first, *others = np.flatnonzero(cells)
        total = self.products[first].copy()
        for cell in others:
            total += self.products[cell]
        return total

    def moments(self, train: Mask) -> Moments:
        variables = len(self.origin)
        firsts = train @ np.array([product[0] for product in self.products])
        diagonals = train @ np.array([product.diagonal() for product in self.products])
        present = np.repeat(firsts[:, :1], variables, axis=1)
        present[:, self._design.incomplete] = firsts[:, variables + 1 :]
        values = slice(1, variables + 1)
        return Moments(self.origin, firsts[:, :1], present, firsts[:, values], diagonals[:, values])

    def stacked_triangles(self, cells: Mask) -> Floats:
        with self._lock:
            self._triangles = self._triangles or self._reduced(
                triangular_factor, lambda upper, lower: triangular_factor(np.vstack([upper, lower]))
            )
        return np.vstack([self._triangles[cell] for cell in np.flatnonzero(cells)])

    def _reduced(
        self, function: Callable[[Floats], Floats], combine: Callable[[Floats, Floats], Floats]
    ) -> list[Floats]:
        augmented = partial(_augmented, self.origin, self._design.incomplete)
        return self._design.reduce_rows(
            lambda *block: function(augmented(*block)),
            combine,
            self._cells,
            width=self._width,
            beside=self._beside,
        )


def _augmented(
    origin: Floats,
    incomplete: Indices,
    values: Floats,
    responses: Floats,
    weights: Floats | None = None,
) -> Floats:
    (n, p), end = values.shape, len(origin) + 1
    block = np.empty((n, end + len(incomplete)))
    block[:, 0] = 1
    np.subtract(values, origin[:p], out=block[:, 1 : p + 1])
    block[:, p + 1 : end] = responses.T - origin[p:]
    if incomplete.size:
        block[:, end:] = ~np.isnan(values[:, incomplete])
        np.copyto(block, 0, where=np.isnan(block))
    if weights is not None:
        block *= np.sqrt(weights)[:, None]
    return block


@dataclass
class _Map:
    """One split's linear map from the augmented columns to [1, Z, centred response]."""

    cells: _Cells
    incomplete: Indices
    shifts: Floats  # each result column is (its own − shift · 1 − fill · presence) · stretch
    fills: Floats
    stretch: Floats
    loss: float  # how much centring magnifies rounding in the cross-products
    system: ShiftedSystem | None = field(default=None, init=False)

    def columns(self, augmented: Floats) -> Floats:
        size = len(self.shifts)
        mapped = np.empty_like(augmented[:, :size])  # in the same layout, for a transpose too
        np.multiply(augmented[:, :1], -self.shifts, out=mapped)
        mapped += augmented[:, :size]
        if self.fills.size:
            mapped[:, self.incomplete + 1] -= augmented[:, size:] * self.fills
        mapped *= self.stretch
        return mapped

    def products(self, cells: Mask) -> Floats:
        return self.columns(self.columns(self.cells.total(cells)).T)


class CrossProducts(Route):
    def __init__(self, problem: Problem, splits: Splits) -> None:
        super().__init__(problem, splits)
        rows = origin_rows(self.design.n)
        values = np.column_stack([self.design.rows(rows), problem.response[..., rows].T])
        origin = middle_values(values)
        cells = _Cells(problem, splits.cells, origin)
        moments = cells.moments(splits.train)
        self.totals, self.scalings = moments.total[:, 0], moments.scalings(problem)
        self.levels, self._maps = self._mapped(cells, moments, range(len(splits.train)))
        cancelled = moments.cancelled()
        for split in np.flatnonzero(cancelled.any(axis=1)):
            self._move_origin(int(split), origin, np.flatnonzero(cancelled[split]))

    @property
    def flops(self) -> float:
        return 10.0 * self.design.p**3

    def shortcut(self, split: int, lambdas: Floats) -> Solution | None:
        scaling, mapping = self.scalings[split], self._maps[split]
        penalties = scaling.penalties[scaling.active]
        if len(penalties) < LEAST_SIZE or not penalties.all():
            return None
        stretch = 1 / np.sqrt(penalties)
        if mapping.system is None:
            gram, products = self._normal_equations(split)
            if (stretch != 1).any():
                gram = gram * np.outer(stretch, stretch)
            mapping.system = ShiftedSystem(gram, products * stretch, mapping.loss)
        if (solved := mapping.system.solve(lambdas)) is None:
            return None
        slopes = np.zeros((*solved.shape[:-2], self.design.p, len(lambdas)))
        slopes[..., scaling.active, :] = solved * stretch[:, None]
        return self.least_squares(split, self.columns(split), slopes)

    def squared_error(self, split: int, solution: Solution) -> Floats | None:
        mapping, test = self._maps[split], self.splits.test[split]
        if self.design.n < 2 * self.design.p * len(test):  # the rows themselves are quicker
            return None
        products, slopes, end = mapping.products(test), solution.coordinates, self.design.p + 1
        own = self._by_output(products.diagonal()[end:, None])
        pulls = products[1:end, 1:end] @ slopes - 2 * self._by_output(products[end:, 1:end, None])
        squares = own + np.einsum("...jl,...jl->...l", pulls, slopes)
        # The size of the terms that cancel in that sum: too great when the fit is nearly perfect.
        sizes = products.diagonal() + products[0, 0] * (mapping.shifts * mapping.stretch) ** 2
        terms = sizes[1:end] @ slopes**2 + self._by_output(sizes[end:, None])
        if (terms > _MOST_CANCELLATION * squares).any():
            return None
        errors: Floats = squares / products[0, 0]
        return errors

    def _mapped(
        self, cells: _Cells, moments: Moments, splits: Sequence[int]
    ) -> tuple[Floats, list[_Map]]:
        """The mean response and the map of each split that `moments` describes."""
        p, incomplete, intercept = self.design.p, self.design.incomplete, self.problem.intercept
        offsets, scatter = moments.shifts(), moments.scatter()
        means = np.where(moments.present > 0, moments.origin + offsets, 0)
        shifts = np.zeros((len(splits), 1 + len(moments.origin)))
        stretch = np.ones_like(shifts)
        shifts[:, 1:] = offsets if intercept else -moments.origin
        # A missing value becomes the mean: 0 once centred, which needs no shift of its own.
        shifts[:, incomplete + 1] = 0 if intercept else -means[:, incomplete]
        stretch[:, 1 : p + 1] = [self.scalings[k].active / self.scalings[k].scales for k in splits]
        losses = (moments.squares / np.where(scatter > 0, scatter, np.inf))[:, :p].max(axis=1)
        parts = zip(shifts, offsets[:, incomplete], stretch, np.maximum(losses, 1), strict=True)
        levels = self._by_output(means[:, p:].T).T * intercept
        return levels, [_Map(cells, incomplete, *part) for part in parts]

    def _move_origin(self, split: int, origin: Floats, variables: Indices) -> None:
        """Give a pass of its own to a split whose rows lie far from the shared origin."""
        rows, features = self.splits.training_rows(split), variables[variables < self.design.p]
        weights, origin = self.problem.sample.weights[rows], origin.copy()

        def medians(values: Floats) -> Floats:
            return weighted_medians(values[rows], weights)

        origin[features] = self.design.map_some_columns(medians, features)
        origin[self.design.p :] = medians(np.atleast_2d(self.problem.response).T)
        cells = _Cells(self.problem, self.splits.cells, origin)
        moments = cells.moments(self.splits.train[[split]])
        (self.scalings[split],) = moments.scalings(self.problem)
        (self.levels[split],), (self._maps[split],) = self._mapped(cells, moments, [split])

    def _normal_equations(self, split: int) -> tuple[Floats, Floats]:
        """ZᵀWZ and ZᵀWy over the active columns."""
        products = self._maps[split].products(self.splits.train[split])
        end, active = self.design.p + 1, self.scalings[split].active
        gram, target = products[1:end, 1:end], self._by_output(products[end:, 1:end])
        if active.all():
            return gram, target
        return gram[np.ix_(active, active)], target[..., active]

    def _quick_basis(self, split: int) -> Basis | None:
        gram, products = self._normal_equations(split)
        squares, vectors = np.linalg.eigh(gram)
        nulls = null_candidates(squares, self._maps[split].loss)
        if nulls is None or (nulls and not self._are_null(split, vectors[:, :nulls], squares[-1])):
            return None
        vectors, lengths = vectors[:, nulls:], np.sqrt(squares[nulls:])
        return self._column_basis(split, Axes(vectors, lengths, products @ vectors / lengths))

    def _are_null(self, split: int, vectors: Floats, largest: float) -> bool:
        """Whether the rows confirm that Z·v = 0, which the cross-products only suggest."""
        scaling, coefficients = self.scalings[split], np.zeros((self.design.p, vectors.shape[1]))
        coefficients[scaling.active] = vectors / scaling.scales[scaling.active, None]
        (squares,) = self.design.reduce_rows(
            lambda values, weights: weights @ (scaling.centred(values) @ coefficients) ** 2,
            operator.iadd,
            [self.splits.training_rows(split)],
            width=vectors.shape[1],
            beside=[self.problem.sample.weights],
        )
        limits = negligible(vectors, np.sqrt(largest), self._noise(split))
        return bool((squares <= limits**2).all())

    def _careful_basis(self, split: int) -> Basis:
        """Corrected by its gradient at λ = 0, taken in extended precision.

        Even QR loses the square of the condition number when the residuals are large.
        """
        basis = super()._careful_basis(split)
        if split != WHOLE or self.problem.family not in LEAST_SQUARES:
            return basis
        scaling, sample = self.scalings[split], self.problem.sample
        coefficients = (basis.products / basis.squares) @ basis.directions.T / scaling.scales
        levels, beside = self.levels[split, ..., None], [self.problem.response, sample.weights]

        def sums(values: Floats, response: Floats, weights: Floats) -> Floats:
            centred = scaling.centred(values.astype(np.longdouble))
            residuals = weights * (response - (coefficients @ centred.T + levels))
            ones = np.ones(len(values))
            return np.vstack([residuals, weights]) @ np.column_stack([centred, ones])

        (summed,) = self.design.reduce_rows(
            sums, operator.iadd, [sample.rows], width=50, beside=beside
        )
        gradient, totals = self._by_output(summed[:-1]), summed[-1]
        if self.problem.intercept:
            gradient -= totals * gradient[..., -1:] / totals[-1]
        correction = (gradient[..., :-1] / scaling.scales @ basis.directions).astype(float)
        return replace(basis, correction=correction)

    def _triangle(self, split: int) -> Floats:
        mapping = self._maps[split]
        stacked = mapping.cells.stacked_triangles(self.splits.train[split])
        return triangular_factor(mapping.columns(stacked))
