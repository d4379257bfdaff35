"""Newton's method for Hessians that are singular to rounding.

Extreme values, offsets or weights leave some direction with almost no curvature. QR of the rows
resolves it with twice the digits, and an exact line search crosses the stretches where the loss is
straight.
"""

import math

import numpy as np
from scipy.linalg import solve_triangular

from ridged.compute import lapack
from ridged.compute.arrays import EPSILON, Floats
from ridged.compute.logistic.newton import is_negligible
from ridged.compute.logistic.objective import Criterion, Objective

_MOST_STEPS = 200
_MOST_STALLS = 5  # steps within their own rounding, before giving up
_FLOOR = 1e-26  # of curvature, beside the total residual, so that a step always exists
_STRAIGHT = 750.0  # a margin beyond which the curvature underflows


def careful_newton(
    criterion: Criterion, penalty: float, point: Floats, tolerance: float
) -> Floats | None:
    """The minimum, or None if rounding hides it."""
    if not (objective := criterion.with_rows()):
        return None
    rows, stiffness, stalls = objective.rows(), 2 * penalty * objective.penalties[0], 0
    for _ in range(_MOST_STEPS):
        margins = rows @ point
        floor = _FLOOR * objective.residuals(margins).sum() + np.finfo(float).tiny
        root = inverse_root(
            rooted_rows(rows, objective.curvature_roots(margins)), stiffness + floor
        )
        pull, rounding = _pull(objective, rows, margins)
        step = root @ ((pull - stiffness * point) @ root)
        moves = rows @ step
        if stalls > _MOST_STALLS or not np.isfinite(moves).all():
            break
        reach = abs(moves)[abs(margins + objective.offset) - abs(moves) < _STRAIGHT].max(initial=0)
        # A short step proves nothing if the floor or the gradient's rounding could have made it.
        noise = np.linalg.norm(root @ root.T * rounding)
        resolved = noise <= tolerance * max(math.hypot(*point), 1) and floor * (root**2).sum() < 0.1
        if reach < 0.01:
            if resolved and is_negligible(step, point, objective.penalties[0], reach, tolerance):
                return point + step
            stalls += bool(np.linalg.norm(step) < 10 * noise)
        else:
            step *= _best_length(objective, stiffness, point, step, margins, moves)
        point = point + step
    return None


def careful_trace(criterion: Criterion, penalty: float, point: Floats) -> float:
    """Of the hat matrix of the weighted least-squares step at `point`; NaN if it is unknown."""
    if not (objective := criterion.with_rows()):
        return math.nan
    rows = objective.rows()
    rooted = rooted_rows(rows, objective.curvature_roots(rows @ point))
    return float(((rooted @ inverse_root(rooted, 2 * penalty * objective.penalties[0])) ** 2).sum())


def rooted_rows(rows: Floats, roots: Floats) -> Floats:
    """A matrix whose cross-products are the loss's Hessian, from the rows' curvature roots."""
    by_row = rows.reshape(roots.shape[1], len(roots), -1).swapaxes(0, 1)
    return (roots @ by_row).reshape(rows.shape)


def _pull(objective: Objective, rows: Floats, margins: Floats) -> tuple[Floats, Floats]:
    """Σ residual · row, and the size of its rounding."""
    wrong, tails = objective.residual_parts(margins)
    bulk, squares = wrong @ rows, wrong**2 @ rows**2
    if (abs(rows[:, 0]) == 1).all():
        bulk[0] = math.fsum(wrong * rows[:, 0])
        squares[0] = bulk[0] ** 2
    return bulk + tails @ rows, EPSILON * np.sqrt(squares + tails**2 @ rows**2)


def inverse_root(rooted: Floats, diagonal: Floats) -> Floats:
    """R⁻¹, where RᵀR is the Hessian."""
    stacked = np.vstack([rooted, np.diag(np.sqrt(diagonal))])
    triangle = lapack.triangular_factor(stacked)
    if not triangle.diagonal().all():
        return np.full(triangle.shape, np.nan)
    root: Floats = solve_triangular(triangle, np.eye(len(triangle)), check_finite=False)
    return root


def _best_length(
    objective: Objective,
    stiffness: Floats,
    point: Floats,
    step: Floats,
    margins: Floats,
    moves: Floats,
) -> float:
    """Where the objective stops falling along the step, by bisection of the logarithm."""
    short, long = np.log(1e-3 / abs(moves).max()), np.log(1e3)
    for _ in range(40):
        middle = (short + long) / 2
        length = np.exp(middle)
        wrong, tails = objective.residual_parts(margins + length * moves)
        falling = wrong @ moves + tails @ moves > (stiffness * step) @ (point + length * step)
        short, long = (middle, long) if falling else (short, middle)
    return float(np.exp(short))
