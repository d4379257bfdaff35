"""Damped Newton on an objective's pilot split: the method for what no quicker one serves."""

from dataclasses import dataclass

import numpy as np

from ridged.compute import lapack
from ridged.compute.arrays import EPSILON, Floats
from ridged.compute.logistic.objective import Objective

_MOST_STEPS = 300  # on separated classes a step adds about 1 to the margins
_MOST_STEPS_UNPENALISED = 80
_SINGULAR = 1e13  # a variance inflation at which a step is mostly rounding
_SAFE_MOVE = 0.5  # a step that moves no margin further provably descends
_ROUGH_MOVE = 0.15


@dataclass(frozen=True)
class Descent:
    point: Floats
    inverse: Floats | None  # of the last Hessian; None if the descent did not converge
    step: Floats | None = None  # the last one, if it did not


def inverse_hessian(
    objective: Objective, hessian: Floats, penalty: float, most_inflation: float = _SINGULAR
) -> Floats | None:
    """Of the loss's Hessian plus the penalty's; None if that is too near singular."""
    total = hessian.copy()
    diagonal = hessian.diagonal() + 2 * penalty * objective.penalties[0]
    np.fill_diagonal(total, diagonal)
    inverse = lapack.inverse(total)
    if inverse is None or not (inverse.diagonal() * diagonal < most_inflation).all():
        return None
    return inverse


def newton(objective: Objective, penalty: float, point: Floats, tolerance: float | None) -> Descent:
    """Descend until a step is within `tolerance`, or with None until the Hessian is about right."""
    penalties, step = objective.penalties[0], np.zeros(len(point))
    margins = objective.margins(point[None])[0]
    for _ in range(_MOST_STEPS if penalty else _MOST_STEPS_UNPENALISED):
        gradient, hessian, curvature = objective.expansion(margins)
        gradient += 2 * penalty * penalties * point
        if (inverse := inverse_hessian(objective, hessian, penalty)) is None:
            break
        step = -inverse @ gradient
        if tolerance is None and step @ hessian @ step <= _ROUGH_MOVE**2 * curvature:
            return Descent(point + step, inverse)
        moves = objective.margins(step[None])[0]
        reach = abs(moves).max()
        if tolerance and reach < 0.01 and is_negligible(step, point, penalties, reach, tolerance):
            # Confident mistakes can cancel in the gradient, and leave a step of 0 that is no proof.
            residuals = objective.residuals(margins)
            noise = EPSILON * np.linalg.norm(residuals) * inverse.diagonal().max()
            if noise > tolerance * max(float(np.linalg.norm(point)), 1):
                break
            return Descent(point + step, inverse)
        if reach > _SAFE_MOVE:
            length = _step_length(
                objective, penalty, point, step, margins, moves, float(gradient @ step)
            )
            point, margins = point + length * step, margins + length * moves
        else:  # afresh, so that rounding in the margins does not build up
            point = point + step
            margins = objective.margins(point[None])[0]
    return Descent(point, None, step)


def is_negligible(
    step: Floats, point: Floats, penalties: Floats, reach: float, tolerance: float
) -> bool:
    if reach < 1e-14:  # the slopes are 0 to rounding, and have no relative error
        return True
    free, limit = penalties == 0, (tolerance / 10) ** 2
    return bool(
        penalties @ step**2 <= limit * (penalties @ point**2)
        and free @ step**2 <= limit * max(free @ point**2, 1)
    )


def _step_length(
    objective: Objective,
    penalty: float,
    point: Floats,
    step: Floats,
    margins: Floats,
    moves: Floats,
    slope: float,
) -> float:
    """Halve the step until the objective falls enough, or the step is short enough to be safe."""

    def value(length: float) -> float:
        norm = objective.penalties[0] @ (point + length * step) ** 2
        return objective.loss(margins + length * moves) + penalty * float(norm)

    start, length, reach = value(0), 1.0, abs(moves).max()
    while length * reach > _SAFE_MOVE and not value(length) <= start + 1e-4 * length * slope:
        length /= 2
    return length
