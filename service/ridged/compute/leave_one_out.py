"""Exact leave-one-out for least squares, at the whole data's scales and imputed values.

Leaving out row i turns its residual into residual / (1 − leverage). With s the row's scores in the
basis, both are their values at λ = 0 plus a sum over the penalised directions:

    residual     = r₀ + λ Σ s · θ₀ · penalty / (d² + λ · penalty)
    1 − leverage = g₀ + λ w Σ s² / d² · penalty / (d² + λ · penalty)

For a row that λ = 0 interpolates, r₀ = g₀ = 0 and λ divides out. A row with an extreme value has
a leverage so near 1 that rounding swamps both sums, and is refitted instead.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ridged.compute.arrays import EPSILON, Floats, Indices, Mask, slices
from ridged.compute.curve import Curve, RowErrors
from ridged.compute.measures import Measure
from ridged.compute.parallel import spread
from ridged.compute.problem import Problem
from ridged.compute.refits import affordable_refits, far_rows, refitted_residuals
from ridged.compute.solver import make_solver
from ridged.compute.splits import WHOLE

_BLOCK_CELLS = 100_000
_CANCELLED = 1e-4  # a smaller g₀ has lost too many digits as 1 − leverage
_INTERPOLATED = 1e-20
_CLEAR_GAP = 1e-2  # with 1 − leverage above this, the plain quotient is exact
_TRUSTED_ERROR = 1e-9
_INTOLERABLE_ERROR = 1e-6  # such a row is refitted whatever that costs
_FAR_CENTRE = 1e4  # in deviations, beyond which the rounding of a mean shows


class _Terms(NamedTuple):
    """Residuals and 1 − leverage, with a row per row and a column per λ."""

    residuals: Floats
    gaps: Floats


class LeaveOneOut:
    def __init__(self, problem: Problem, *, keep_errors: bool = False) -> None:
        self.solver = make_solver(problem)
        route = self.solver.route
        self._sample, self._keep_errors = problem.sample, keep_errors
        self._basis = basis = route.basis(WHOLE)
        shares = self._sample.weights / route.totals[WHOLE]
        self._centred = route.centred_response(WHOLE, self._sample.rows)
        self._centred -= problem.intercept * (self._centred @ shares)[..., None]
        self._intercept_share = problem.intercept / route.totals[WHOLE]
        self._unpenalised = basis.products / basis.squares  # θ₀
        self._saturated = len(basis.squares) + problem.intercept >= problem.sample.design.n
        self._deviation = np.sqrt(self._centred**2 @ shares)[..., None, None]
        self._drift = self._mean_scores()

    def curve(self, lambdas: Floats, measure: Measure) -> Curve:
        def score(rows: Indices, residuals: Floats) -> RowErrors:
            errors = measure.of_rows(np.zeros(1), residuals)
            return RowErrors.of(errors, self._sample.weights[rows], keep=self._keep_errors)

        return Curve.of_rows(lambdas, self._map_residuals(score, lambdas))

    def predictors(self, penalty: float) -> Floats:
        parts = self._map_residuals(lambda _, residuals: residuals[..., 0], np.array([penalty]))
        return self._sample.y - np.concatenate(parts, axis=-1)

    def _map_residuals[Result](
        self, function: Callable[[Indices, Floats], Result], lambdas: Floats
    ) -> list[Result]:
        """`function(rows, their left-out residuals)` for each block of rows."""
        route, doubts = self.solver.route, np.zeros(self._sample.design.n)
        closed_form = self._closed_form(lambdas)

        def block(rows: Indices) -> Result:
            residuals, doubts[rows] = closed_form(rows)
            return function(rows, residuals)

        results = list(self._map(block, len(lambdas)))
        doubtful = np.flatnonzero(doubts > _TRUSTED_ERROR)
        if not doubtful.size:
            return results
        count = max(affordable_refits(route), int((doubts > _INTOLERABLE_ERROR).sum()))
        worst = np.sort(doubtful[np.argsort(-doubts[doubtful])[:count]])
        refitted = refitted_residuals(route, worst, lambdas)

        def mended(rows: Indices) -> Result:
            residuals, _ = closed_form(rows)
            residuals[..., np.isin(rows, worst), :] = refitted[..., np.isin(worst, rows), :]
            return function(rows, residuals)

        return list(self._map(mended, len(lambdas)))

    def _closed_form(self, lambdas: Floats) -> Callable[[Indices], tuple[Floats, Floats]]:
        """From rows to their left-out residuals, and an estimate of each row's relative error."""
        basis = self._basis
        rates = basis.penalties[:, None] / basis.curvatures(lambdas)
        residual_rates = rates * self._unpenalised[..., None]
        gap_rates, top_rates = rates / basis.squares[:, None], rates.max(axis=0, initial=0)
        residual_steps, gap_steps = residual_rates * lambdas, gap_rates * lambdas

        def block(rows: Indices) -> tuple[Floats, Floats]:
            scores, doubts = self._scores(rows), np.zeros(len(rows))
            squares = self._squares(rows, scores)
            first = self._at_zero(rows, scores, squares)
            if self._saturated:
                residuals = np.empty((*self._sample.outputs, len(rows), len(lambdas)))
                close = np.ones(len(rows), bool)
            else:
                residuals, gaps = scores @ residual_steps, squares @ gap_steps
                residuals += first.residuals
                gaps += first.gaps
                residuals /= gaps
                close = first.gaps[:, 0] < _CANCELLED
            if close.any():
                slopes = _Terms(scores[close] @ residual_rates, squares[close] @ gap_rates)
                residuals[..., close, :], doubts[close] = self._near_one(
                    rows[close], scores[close], slopes, lambdas, top_rates
                )
            return residuals, doubts

        return block

    def _at_zero(self, rows: Indices, scores: Floats, squares: Floats) -> _Terms:
        """r₀ and g₀, by plain subtraction."""
        residuals = self._centred[..., rows] - self._unpenalised @ scores.T
        shares = self._sample.weights[rows] * self._intercept_share
        gaps = 1 - shares - squares @ (1 / self._basis.squares)
        return _Terms(residuals[..., None], gaps[:, None])

    def _near_one(
        self, rows: Indices, scores: Floats, slopes: _Terms, lambdas: Floats, top_rates: Floats
    ) -> tuple[Floats, Floats]:
        """The closed form for leverages near 1. `slopes` are the sums that λ multiplies."""
        squares = self._squares(rows, scores)
        plain = self._at_zero(rows, scores, squares)
        first = self._without_cancelling(rows, scores, plain)
        exact = first.gaps == 0
        steps = np.where(exact, 1, lambdas)
        residuals = first.residuals + steps * slopes.residuals
        gaps = first.gaps + steps * slopes.gaps
        # The two values of r₀ differ by the rounding in the scores, which a small gap magnifies.
        noise = abs(plain.residuals - first.residuals) + EPSILON * self._deviation
        sizes = np.maximum(abs(residuals), self._deviation * gaps)
        errors = np.nan_to_num(noise * np.where(exact, top_rates, 1) / sizes)
        residuals /= gaps
        if (errors > _TRUSTED_ERROR).any():
            gaps = plain.gaps + lambdas * slopes.gaps
            clear = (errors > _TRUSTED_ERROR) & (gaps > _CLEAR_GAP)
            residuals[clear] = ((plain.residuals + lambdas * slopes.residuals) / gaps)[clear]
            errors[clear] = 0
        alone = exact[:, 0] & self._is_unpenalised(squares)
        residuals[..., alone, :] = self._lone_residuals(rows[alone], scores[alone], lambdas)
        errors = errors.reshape(-1, *errors.shape[-2:]).max(axis=(0, 2)) * ~alone
        if not self._saturated:  # the g₀ of a far row is real, however small
            errors[exact[:, 0] & far_rows(self.solver.route, rows)] = np.inf
        return residuals, errors

    def _is_unpenalised(self, squares: Floats) -> Mask:
        """Whether rows lie wholly along the unpenalised directions."""
        return squares @ ((self._basis.penalties > 0) / self._basis.squares) < _INTERPOLATED

    def _without_cancelling(self, rows: Indices, scores: Floats, plain: _Terms) -> _Terms:
        """r₀ and g₀ again, and exactly 0 for a row that λ = 0 interpolates."""
        if self._saturated:
            return _Terms(np.zeros_like(plain.residuals), np.zeros_like(plain.gaps))
        sums = self._sums_over_others(rows, scores)[:, :, None] / (1 - plain.gaps)
        gaps = sums[-1] * self._sample.weights[rows, None]
        real = gaps >= _INTERPOLATED
        return _Terms(-sums[:-1].reshape(plain.residuals.shape) * real, gaps * real)

    def _sums_over_others(self, rows: Indices, scores: Floats) -> Floats:
        """Σ Hᵢⱼr₀ⱼ for each output, then Σ Hᵢⱼ²/wⱼ, over j ≠ i, for the hat matrix H at λ = 0.

        H is a projection, so these are −Hᵢᵢr₀ᵢ and Hᵢᵢg₀ᵢ/wᵢ, free of the subtraction from 1.
        """
        basis = self._basis
        components = np.column_stack([self._unpenalised.T, (scores / basis.squares).T])
        coordinates = basis.directions @ components
        drift = 0 if self._drift is None else self._drift @ components

        def sums(others: Indices) -> Floats:
            weights = self._sample.weights[others]
            predicted = basis.space.predict(others, coordinates) - drift
            hat = (predicted[:, -len(rows) :] + self._intercept_share) * (others[:, None] != rows)
            residuals = self._centred[..., others] - predicted[:, : -len(rows)].T
            return np.vstack([(weights * residuals) @ hat, weights @ hat**2])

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
        scores = self._basis.space.predict(rows, self._basis.directions)
        return scores if self._drift is None else scores - self._drift

    def _squares(self, rows: Indices, scores: Floats) -> Floats:
        squares = scores**2
        if self._sample.weighted:
            squares *= self._sample.weights[rows, None]
        return squares

    def _mean_scores(self) -> Floats | None:
        """What centring on rounded means leaves in the scores, if that is enough to matter."""
        basis, weights = self._basis, self._sample.weights
        scaling = basis.space.scaling
        if not (abs(scaling.centres) > _FAR_CENTRE * scaling.scales)[scaling.active].any():
            return None
        sums = self._map(
            lambda rows: weights[rows] @ basis.space.predict(rows, basis.directions), 1
        )
        means: Floats = np.sum(list(sums), axis=0) / weights.sum()
        return means

    def _map[Result](self, function: Callable[[Indices], Result], width: int) -> Iterator[Result]:
        size = len(self._basis.directions)
        width *= math.prod(self._sample.outputs)
        block = max(_BLOCK_CELLS // max(size, width), 256)
        blocks = [self._sample.rows[run] for run in slices(self._sample.design.n, block)]
        return spread(function, blocks, flops=2.0 * block * (size + 20) * (size + 2 * width))


class Generalised(LeaveOneOut):
    """GCV, which gives every row the mean of 1 − leverage: 1 − (df + 1) / n."""

    def _closed_form(self, lambdas: Floats) -> Callable[[Indices], tuple[Floats, Floats]]:
        basis, n = self._basis, self._sample.design.n
        steps = basis.penalties[:, None] / basis.curvatures(lambdas)
        if not self._saturated:
            steps *= lambdas
        spare = max(n - len(basis.squares) - self.solver.route.problem.intercept, 0)
        gaps, residual_steps = (spare + steps.sum(axis=0)) / n, steps * self._unpenalised[..., None]

        def block(rows: Indices) -> tuple[Floats, Floats]:
            scores = self._scores(rows)
            first = (self._centred[..., rows] - self._unpenalised @ scores.T) * bool(spare)
            return (first[..., None] + scores @ residual_steps) / gaps, np.zeros(len(rows))

        return block
