"""Approximate leave-one-out for classes: one Newton step from the fit to all rows.

Let A take a point to a row's margins, let r and M be the row's residuals and curvature in them,
and let H be the Hessian of the whole objective. With G = AH⁻¹Aᵀ, the step without the row moves
its margins by −(I − GM)⁻¹Gr. The eigenvalues of GM are the row's leverages. Where one is near 1
that subtraction cancels, and the step is taken from the other rows instead.
"""

from functools import reduce

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.curve import Curve, RowErrors
from ridged.compute.logistic import Logistic
from ridged.compute.logistic.careful import inverse_root, rooted_rows
from ridged.compute.logistic.newton import inverse_hessian
from ridged.compute.logistic.objective import Objective
from ridged.compute.measures import Measure
from ridged.compute.parallel import spread
from ridged.compute.problem import Problem
from ridged.compute.solver import Solver, make_solver
from ridged.errors import NotConverged

_MOST_LEVERAGE = 0.999
_MOST_INFLATION = 1e7  # of a variance, before the Hessian's rounding shows in 1 − leverage


class Approximate:
    def __init__(self, problem: Problem, *, keep_errors: bool = False) -> None:
        self.solver: Solver = make_solver(problem)
        assert isinstance(self.solver, Logistic)
        self._whole = whole = self.solver.whole
        assert isinstance(whole.objective, Objective)  # its design is never streamed
        self._objective = whole.objective
        self._rows = whole.objective.ordered(problem.sample, whole.rows)
        self._sample, self._keep_errors = problem.sample, keep_errors

    def curve(self, lambdas: Floats, measure: Measure) -> Curve:
        sample, points = self._sample, self._whole.points(lambdas)

        def at(index: int) -> Curve:
            predictors = self._predictors(lambdas[index], points[index])
            errors = measure.of_rows(sample.y, predictors[..., None])
            summary = RowErrors.of(errors, sample.weights, keep=self._keep_errors)
            return Curve.of_rows(lambdas[[index]], [summary])

        flops = 3.0 * sample.design.n * points.shape[1] ** 2
        return reduce(Curve.then, spread(at, range(len(lambdas)), flops=flops))

    def predictors(self, penalty: float) -> Floats:
        return self._predictors(penalty, self._whole.points(np.array([penalty]))[0])

    def _predictors(self, penalty: float, point: Floats) -> Floats:
        objective, predictors = self._objective, np.empty(self._sample.y.shape)
        margins = (
            _left_out_margins(objective, penalty, point) if point.size else 0 * objective.offset
        )
        if not np.isfinite(margins).all():
            raise NotConverged(penalty)
        predictors[..., self._rows] = objective.predictors(margins)
        return predictors


def _left_out_margins(objective: Objective, penalty: float, point: Floats) -> Floats:
    margins = objective.margins(point[None])[0]
    gradient, hessian, _ = objective.expansion(margins)
    root = _inverse_root(objective, penalty, margins, hessian)
    # The fit's last gradient is not quite 0, and a high leverage would magnify what it leaves.
    gradient += 2 * penalty * objective.penalties[0] * point
    excess = root @ (gradient @ root)
    remainder = objective.margins(excess[None])[0]

    def by_row(values: Floats) -> Floats:
        return values.reshape(objective.width, -1).T[:, :, None]

    variances = np.concatenate([_gram(block) for block in objective.block_margins(root.T)])
    roots = objective.curvature_roots(margins)
    hats = _product(variances, _product(roots.mT, roots))
    first = _product(variances, by_row(objective.residuals(margins))) + by_row(remainder)
    close = _near_one(hats)
    hats[close] = 0
    gaps = np.eye(objective.width) - hats
    moves = -(first / gaps if objective.width == 1 else np.linalg.solve(gaps, first))[:, :, 0]
    for row in close.tolist():
        move = _move_without(objective, penalty, point - excess, margins - remainder, row)
        moves[row] = move - by_row(remainder)[row, :, 0]
    return margins + moves.T.ravel()


def _inverse_root(objective: Objective, penalty: float, margins: Floats, hessian: Floats) -> Floats:
    """R, where RRᵀ = H⁻¹."""
    if (inverse := inverse_hessian(objective, hessian, penalty, _MOST_INFLATION)) is not None:
        return np.linalg.cholesky(inverse)
    if not objective.affords_rows:
        raise NotConverged(penalty)
    rooted = rooted_rows(objective.rows(), objective.curvature_roots(margins))
    root = inverse_root(rooted, 2 * penalty * objective.penalties[0])
    if not np.isfinite(root).all():
        raise NotConverged(penalty)
    return root


def _gram(block: Floats) -> Floats:
    """From any × contrasts × rows, each row's products of contrasts."""
    if block.shape[1] == 1:
        squares: Floats = np.einsum("kai,kai->ia", block, block)
        return squares[:, None]
    by_row = np.ascontiguousarray(block.T)
    return by_row @ by_row.mT


def _product(left: Floats, right: Floats) -> Floats:
    """Of each row's matrices. Numbers multiply far faster than 1 × 1 matrices."""
    return left * right if left.shape[-1] == 1 else left @ right


def _near_one(hats: Floats) -> Indices:
    """The rows with a leverage near 1."""
    suspects = np.flatnonzero(np.einsum("ikk->i", hats) > _MOST_LEVERAGE)
    if not suspects.size:
        return suspects
    largest = abs(np.linalg.eigvals(np.nan_to_num(hats[suspects]))).max(axis=1)
    close: Indices = suspects[largest > _MOST_LEVERAGE]
    return close


def _move_without(
    objective: Objective, penalty: float, point: Floats, margins: Floats, row: int
) -> Floats:
    """A row's move, from the gradient and Hessian of the others."""
    if not objective.affords_rows:
        raise NotConverged(penalty)
    rows, stiffness = objective.rows(), 2 * penalty * objective.penalties[0]
    roots, residuals = objective.curvature_roots(margins), objective.residuals(margins)
    own = slice(row, None, len(roots))
    roots[row] = residuals[own] = 0
    root = inverse_root(rooted_rows(rows, roots), stiffness)
    return rows[own] @ root @ ((residuals @ rows - stiffness * point) @ root)
