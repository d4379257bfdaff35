"""Damped Newton on an objective's pilot split: the method for what no quicker one serves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ridged.compute import lapack
from ridged.compute.arrays import EPSILON, Floats
from ridged.compute.logistic.objective import Criterion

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
    objective: Criterion, hessian: Floats, penalty: float, most_inflation: float = _SINGULAR
) -> Floats | None:
    """Of the loss's Hessian plus the penalty's; None if that is too near singular."""
    total = hessian.copy()
    diagonal = hessian.diagonal() + 2 * penalty * objective.penalties[0]
    np.fill_diagonal(total, diagonal)
    inverse = lapack.inverse(total)
    if inverse is None or not (inverse.diagonal() * diagonal < most_inflation).all():
        return None
    return inverse


def newton(objective: Criterion, penalty: float, point: Floats, tolerance: float | None) -> Descent:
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
        least, most = objective.extremes(moves)
        reach = np.maximum(-least, most)
        if tolerance and reach < 0.01 and is_negligible(step, point, penalties, reach, tolerance):
            # Confident mistakes can cancel in the gradient, and leave a step of 0 that is no proof.
            noise = EPSILON * objective.residual_norm(margins) * inverse.diagonal().max()
            if noise > tolerance * max(float(np.linalg.norm(point)), 1):
                break
            return Descent(point + step, inverse)
        if reach > _SAFE_MOVE:
            lengths = _halvings(reach)
            losses = objective.losses(margins, moves, [0, *lengths[:-1]])
            slope = float(gradient @ step)
            length = _step_length(penalty * penalties, point, step, slope, lengths, losses)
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


def _halvings(reach: float) -> list[float]:
    """Lengths of a step, down to the first that is short enough to be safe."""
    lengths = [1.0]
    while lengths[-1] * reach > _SAFE_MOVE:
        lengths.append(lengths[-1] / 2)
    return lengths


def _step_length(
    penalties: Floats,
    point: Floats,
    step: Floats,
    slope: float,
    lengths: list[float],
    losses: Iterator[float],
) -> float:
    """The first length at which the objective falls enough. `losses` begin with that at 0."""

    def value(length: float) -> float:
        return next(losses) + float(penalties @ (point + length * step) ** 2)

    start = value(0)
    enough = (length for length in lengths[:-1] if value(length) <= start + 1e-4 * length * slope)
    return next(enough, lengths[-1])
