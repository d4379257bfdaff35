"""How uncertain a fit is: standard errors, intervals and variance inflation.

With H the information in the rows and A = H + λF, the posterior covariance is σ²A⁻¹ and the
sampling covariance σ²A⁻¹HA⁻¹. Both are diagonal along the same axes, which lie in the route's basis
and so leave out the design's null space.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh, helmert

from ridged.compute.arrays import Floats, slices
from ridged.compute.design import Design
from ridged.compute.measures import class_probabilities, probability
from ridged.compute.operating import log_odds_of_each
from ridged.compute.parallel import spread
from ridged.compute.problem import LEAST_SQUARES
from ridged.compute.routes import Route
from ridged.compute.solution import Solution
from ridged.compute.splits import WHOLE

_BLOCK_CELLS = 200_000
_MOST_INFLATION = 1e10  # beyond it, rounding in the Hessian reaches a variance's sixth digit


@dataclass(frozen=True)
class Posterior:
    """An output's covariance is axes · diag(variances) · axesᵀ.

    The parameters are the linear predictor at the means, then the slopes per standard deviation.
    Targets share one block of axes, and classes share one row of variances.
    """

    axes: Floats  # blocks × (1 + p) × r
    variances: Floats  # a row of r per target
    noise: Floats | None = None  # σ² of each target; None for classes
    residual_df: Floats | None = None

    def quantile(self, level: float) -> Floats:
        """Student's for each target, or the normal one, as a column."""
        from scipy.special import ndtri, stdtr, stdtrit

        tail = (1 - level) / 2
        if (df := self.residual_df) is None:
            return np.full((1, 1), -ndtri(tail))
        found = stdtrit(df, tail)  # it stops short of a quantile that is out of range
        return np.where(np.isclose(stdtr(df, found), tail, 1e-6, 0), -found, np.inf)[:, None]

    def deviations(self, origin: Floats, shares: Floats | float = 1.0) -> Floats:
        """For each output, of the predictor at the standardised row `origin` and of the slopes."""
        axes = np.concatenate([self._along(origin[None]), self.axes[:, 1:]], axis=1)
        return np.sqrt(_sums_of_squares(axes, self.variances * shares))

    def bounds(
        self, design: Design, standardise: Callable[[Floats], Floats], fitted: Floats, level: float
    ) -> Floats:
        """Lower and upper, for a new target or for each class's probability, at `fitted` rows."""

        def variances(values: Floats, own: Floats) -> Floats:
            along = self._along(standardise(values))
            if len(along) > 1:
                along = _against_the_rest(along, own)
            return _sums_of_squares(along, self.variances)

        blocks, _, rank = self.axes.shape
        parts = design.map_rows(
            variances, np.arange(design.n), width=blocks * rank, beside=[fitted]
        )
        variance, signs = np.concatenate(list(parts), axis=1), np.array([[[-1]], [[1]]])
        if self.noise is not None:
            reach = self.quantile(level) * np.sqrt(variance + self.noise[:, None])
            return (fitted + signs * reach).reshape(2, *fitted.shape)
        log_odds = log_odds_of_each(fitted) if blocks > 1 else np.array([-fitted, fitted])
        return probability(log_odds + signs * self.quantile(level) * np.sqrt(variance))

    def _along(self, standardised: Floats) -> Floats:
        return self.axes[:, :1] + standardised @ self.axes[:, 1:]


def _sums_of_squares(along: Floats, variances: Floats) -> Floats:
    return (along**2 @ variances[..., None])[..., 0]


def _against_the_rest(along: Floats, predictors: Floats) -> Floats:
    """From each class's predictor to its log odds, to first order."""

    def rest(own: int) -> Floats:
        others = np.arange(len(along)) != own
        return np.einsum("kn,knr->nr", class_probabilities(predictors[others]), along[others])

    return along - np.array([rest(own) for own in range(len(along))])


@dataclass(frozen=True)
class Estimate:
    posterior: Posterior
    shares: Floats  # of each variance that is sampling variance; the rest is shrinkage bias


def estimate(route: Route, solution: Solution, lambdas: Floats) -> Estimate | None:
    """Of the fit to all rows at one λ, or at one for each target.

    None if no degrees of freedom are left for σ², or the logistic Hessian is all but singular.
    """
    if route.problem.family in LEAST_SQUARES:
        return _Squares(route).estimate(solution, lambdas)
    return _Classes(route).estimate(solution, lambdas[0])


def inflation(route: Route, solution: Solution, lambdas: Floats) -> Floats:
    """A row per λ: each slope's sampling variance, over what it would be alone and unpenalised."""
    if route.problem.family in LEAST_SQUARES:
        factors = _Squares(route).inflation(lambdas)
    else:
        classes, each = _Classes(route), enumerate(lambdas)
        factors = np.array([classes.inflation(solution.at(slice(i, i + 1)), at) for i, at in each])
    return np.where(route.scalings[WHOLE].active, factors, np.nan)


def estimated_size(n: int, p: int, blocks: int) -> int:
    """At most how many numbers the axes hold."""
    return blocks * (p + 1) * max(blocks - 1, 1) * min(n + 1, p + 1)


class _InBasis:
    """Coordinates are the intercept, if there is one, then the basis's directions."""

    def __init__(self, route: Route) -> None:
        self.route, self.sample = route, route.problem.sample
        self.basis, self.scaling = route.basis(WHOLE), route.scalings[WHOLE]
        self.lead = int(route.problem.intercept)
        self.penalties = np.append(np.zeros(self.lead), self.basis.penalties)

    @cached_property
    def parameters(self) -> Floats:
        """What each coordinate adds to the predictor at the means, and to the slopes."""
        scaling, slopes = self.scaling, self.basis.space.slopes(self.basis.directions)
        at_means = (scaling.means - scaling.centres) / scaling.scales @ slopes
        return np.hstack([np.eye(1 + len(slopes), self.lead), np.vstack([at_means, slopes])])

    def predictor(self, solution: Solution) -> Floats:
        return solution.predict(self.sample.rows)[..., 0] + self.sample.offset


class _Squares(_InBasis):
    def __init__(self, route: Route) -> None:
        super().__init__(route)
        self.squares = np.append(np.full(self.lead, route.totals[WHOLE]), self.basis.squares)

    def estimate(self, solution: Solution, lambdas: Floats) -> Estimate | None:
        residuals = np.atleast_2d(self.sample.y - self.predictor(solution))
        pulls = np.resize(lambdas, len(residuals))[:, None] * self.penalties
        curvatures = self.squares + pulls
        # W − df − 1, summed so that it is exact when the fit all but interpolates.
        left = self.route.totals[WHOLE] - len(self.squares) + (pulls / curvatures).sum(axis=1)
        if not (left > 0).all():
            return None
        noise = residuals**2 @ self.sample.weights / left
        posterior = Posterior(self.parameters[None], noise[:, None] / curvatures, noise, left)
        return Estimate(posterior, self.squares / curvatures)

    def inflation(self, lambdas: Floats) -> Floats:
        curvatures, scaling = self.squares + lambdas[:, None] * self.penalties, self.scaling
        lengths = self.sample.design.map_rows(
            lambda values, weights: weights @ scaling.standardised(values) ** 2,
            self.sample.rows,
            width=1,
            beside=[self.sample.weights],
        )
        return self.squares / curvatures / curvatures @ self.parameters[1:].T ** 2 * sum(lengths)


class _Classes(_InBasis):
    """Several classes have the coordinates once for each orthonormal contrast between them. That
    leaves out a shift of all classes, and keeps the penalty's form."""

    def __init__(self, route: Route) -> None:
        super().__init__(route)
        outputs = self.sample.outputs
        self.contrasts = helmert(outputs[0]).T if outputs else np.ones((1, 1))

    def estimate(self, solution: Solution, penalty: float) -> Estimate | None:
        return self._estimate(self.predictor(solution), penalty)

    def inflation(self, solution: Solution, penalty: float) -> Floats:
        """Over several classes, a slope's variances are summed."""
        predictor, p = self.predictor(solution), self.sample.design.p
        if not (found := self._estimate(predictor, penalty)):
            return np.full(p, np.nan)
        together = _sums_of_squares(found.posterior.axes[:, 1:], found.shares).sum(axis=0)
        sample, scaling, contrasts = self.sample, self.scaling, self.contrasts

        def moments(values: Floats, own: Floats, weights: Floats) -> Floats:
            z, curvatures = scaling.standardised(values), _curvatures(contrasts, own, weights)
            return np.tensordot(np.hstack([np.ones((len(z), 1)), z, z**2]), curvatures, (0, 2))

        parts = sample.design.map_rows(
            moments, sample.rows, width=contrasts.size, beside=[predictor, sample.weights]
        )
        total, first, second = np.split(np.asarray(sum(parts)), [1, 1 + p])
        alone = second - self.lead * first @ np.linalg.pinv(total) @ first
        return together / (1 / np.linalg.eigvalsh(alone)).sum(axis=1)

    def _estimate(self, predictor: Floats, penalty: float) -> Estimate | None:
        information, count = self._information(predictor), self.contrasts.shape[1]
        hessian = information + np.diag(np.tile(2 * penalty * self.penalties, count))
        units = 1 / np.sqrt(hessian.diagonal())
        try:
            shares, vectors = eigh(
                *(units * part * units[:, None] for part in (information, hessian))
            )
        except ValueError:  # not finite, or not positive definite
            return None
        if ((vectors**2).sum(axis=1) > _MOST_INFLATION).any():
            return None
        by_contrast = (units[:, None] * vectors).reshape(count, len(self.penalties), len(units))
        axes = np.tensordot(self.contrasts, self.parameters @ by_contrast, 1)
        return Estimate(Posterior(axes, np.ones((1, len(units)))), shares.clip(0, 1)[None])

    def _information(self, predictor: Floats) -> Floats:
        """The Hessian of −Σ w·log L."""
        size, count = len(self.penalties), self.contrasts.shape[1]

        def block(run: slice) -> Floats:
            rows = self.sample.rows[run]
            scores = self.basis.space.predict(rows, self.basis.directions)
            scores = np.hstack([np.ones((len(rows), self.lead)), scores])
            curvatures = _curvatures(
                self.contrasts, predictor[..., rows], self.sample.weights[rows]
            )
            products = np.empty((count, size, count, size))
            for a, b in zip(*np.triu_indices(count), strict=True):
                products[a, :, b] = products[b, :, a] = (scores.T * curvatures[a, b]) @ scores
            return products.reshape(count * size, count * size)

        height = max(_BLOCK_CELLS // (size + count**3), 4 * size, 16)
        runs = slices(self.sample.design.n, height)
        return np.asarray(sum(spread(block, runs, flops=2.0 * height * (count * size) ** 2)))


def _curvatures(contrasts: Floats, predictor: Floats, weights: Floats) -> Floats:
    """Contrasts × contrasts × rows: w·p(1 − p), or for several classes w·(diag(p) − ppᵀ)."""
    if predictor.ndim == 1:
        return (weights * probability(predictor) * probability(-predictor))[None, None]
    chances = class_probabilities(predictor)
    centred = contrasts[..., None] - contrasts.T @ chances
    return np.einsum("kan,kbn->abn", centred * (weights * chances)[:, None], centred)
