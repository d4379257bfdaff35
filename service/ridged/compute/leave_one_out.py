"""Exact leave-one-out for least squares, at the whole data's scales and imputed values.

Leaving out row i turns its residual into residual / (1 − leverage). With s the row's scores in the
basis, both are their values at λ = 0 plus a sum over the penalised directions:

    residual     = r₀ + λ Σ s · θ₀ · penalty / (d² + λ · penalty)
    1 − leverage = g₀ + λ w Σ s² / d² · penalty / (d² + λ · penalty)

Nothing cancels there. For a row that λ = 0 interpolates, r₀ = g₀ = 0 and λ divides out.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ridged.compute.arrays import Floats, Indices, slices
from ridged.compute.curve import Curve, Tally
from ridged.compute.measures import Measure
from ridged.compute.parallel import spread
from ridged.compute.problem import Problem
from ridged.compute.solver import make_solver
from ridged.compute.splits import WHOLE

Result = TypeVar("Result")

_BLOCK_CELLS = 100_000
_CANCELLED = 1e-4  # a smaller g₀ has lost too many digits as 1 − leverage
_INTERPOLATED = 1e-20


class LeaveOneOut:
    def __init__(self, problem: Problem, *, keep_errors: bool = False) -> None:
        self.solver = make_solver(problem)
        self.fold_of_row = problem.sample.rows
        route = self.solver.route
        self._sample, self._keep_errors = problem.sample, keep_errors
        self._basis = basis = route.basis(WHOLE)
        self._centred = problem.response - route.levels[WHOLE]
        self._intercept_share = problem.intercept / route.totals[WHOLE]
        self._unpenalised = basis.products / basis.squares  # θ₀
        self._saturated = len(basis.squares) + problem.intercept >= problem.sample.design.n

    def curve(self, lambdas: Floats, measure: Measure) -> Curve:
        loss = measure.loss
        assert loss is not None

        def score(rows: Indices, residuals: Floats) -> tuple[Tally, Floats]:
            errors = loss(np.zeros(1), residuals)
            kept = errors if self._keep_errors else np.empty((0, len(lambdas)))
            return Tally.of(errors, self._sample.weights[rows]), kept

        tallies, errors = zip(*self._map_residuals(score, lambdas), strict=True)
        tally = Tally.merged(tallies)
        return Curve(lambdas, tally.mean, tally.standard_error, np.vstack(errors), measure.sign)

    def predictors(self, penalty: float) -> Floats:
        parts = self._map_residuals(lambda _, residuals: residuals[:, 0], np.array([penalty]))
        return self._sample.y - np.concatenate(list(parts))

    def _map_residuals(
        self, function: Callable[[Indices, Floats], Result], lambdas: Floats
    ) -> Iterator[Result]:
        basis = self._basis
        rates = basis.penalties[:, None] / basis.curvatures(lambdas)
        residual_rates = rates * self._unpenalised[:, None]
        gap_rates = rates / basis.squares[:, None]
        residual_steps, gap_steps = residual_rates * lambdas, gap_rates * lambdas

        def block(rows: Indices) -> Result:
            weights, scores = self._sample.weights[rows], self._scores(rows)
            squares = scores**2
            if self._sample.weighted:
                squares *= weights[:, None]
            first_residuals, first_gaps = self._at_zero(rows, scores, squares)
            residuals, gaps = scores @ residual_steps, squares @ gap_steps
            residuals += first_residuals[:, None]
            gaps += first_gaps[:, None]
            residuals /= gaps
            if (exact := first_gaps == 0).any():
                residuals[exact] = scores[exact] @ residual_rates / (squares[exact] @ gap_rates)
                penalised_leverage = squares @ ((basis.penalties > 0) / basis.squares)
                alone = exact & (penalised_leverage < _INTERPOLATED)
                residuals[alone] = self._lone_residuals(rows[alone], scores[alone], lambdas)
            return function(rows, residuals)

        return self._map(block, len(lambdas))

    def _at_zero(self, rows: Indices, scores: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """r₀ and g₀."""
        if self._saturated:
            return np.zeros(len(rows)), np.zeros(len(rows))
        weights = self._sample.weights[rows]
        residuals = self._centred[rows] - scores @ self._unpenalised
        gaps = 1 - weights * self._intercept_share - squares @ (1 / self._basis.squares)
        if (close := gaps < _CANCELLED).any():
            sums = self._sums_over_others(rows[close], scores[close]) / (1 - gaps[close])
            exact = sums[1] * weights[close]
            gaps[close] = np.where(exact < _INTERPOLATED, 0, exact)
            residuals[close] = np.where(exact < _INTERPOLATED, 0, -sums[0])
        return residuals, gaps

    def _sums_over_others(self, rows: Indices, scores: Floats) -> Floats:
        """Σ Hᵢⱼr₀ⱼ and Σ Hᵢⱼ²/wⱼ over j ≠ i, for the hat matrix H at λ = 0.

        H is a projection, so these are −Hᵢᵢr₀ᵢ and Hᵢᵢg₀ᵢ/wᵢ, free of the subtraction from 1.
        """
        basis = self._basis
        pulls = basis.directions @ (scores / basis.squares).T
        coordinates = np.column_stack([basis.directions @ self._unpenalised, pulls])

        def sums(others: Indices) -> Floats:
            weights, predicted = (
                self._sample.weights[others],
                basis.space.predict(others, coordinates),
            )
            hat = (predicted[:, 1:] + self._intercept_share) * (others[:, None] != rows)
            residuals = self._centred[others] - predicted[:, 0]
            return np.array([(weights * residuals) @ hat, weights @ hat**2])

        total: Floats = np.sum(list(self._map(sums, len(rows))), axis=0)
        return total

    def _lone_residuals(self, rows: Indices, scores: Floats, lambdas: Floats) -> Floats:
        """For rows that some slopes v on the unpenalised columns single out.

        Without such a row v is undetermined, and the refit drops its component along v.
        """
        basis = self._basis
        if not rows.size:
            return np.empty((0, len(lambdas)))
        pulls = scores * self._sample.weights[rows, None] * (basis.penalties == 0) / basis.squares
        singling = basis.space.slopes(basis.directions @ pulls.T)
        slopes = basis.space.slopes(basis.directions @ basis.least_squares(lambdas))
        residuals: Floats = singling.T @ slopes / (singling**2).sum(axis=0)[:, None]
        return residuals

    def _scores(self, rows: Indices) -> Floats:
        return self._basis.space.predict(rows, self._basis.directions)

    def _map(self, function: Callable[[Indices], Result], width: int) -> Iterator[Result]:
        size = len(self._basis.directions)
        block = max(_BLOCK_CELLS // max(size, width), 256)
        blocks = [self.fold_of_row[run] for run in slices(len(self.fold_of_row), block)]
        return spread(function, blocks, flops=2.0 * block * (size + 20) * (size + 2 * width))
