"""Proof that the unpenalised loss has no minimum: a direction that helps rows and harms none."""

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.logistic.newton import Descent
from ridged.compute.logistic.objective import Criterion

_TIE = 1e-11  # a margin this small beside the largest is rounding
_MOST_CELLS = 2_000_000  # of a linear programme


def separating_direction(objective: Criterion, descent: Descent) -> Floats | None:
    """A failed descent usually shows one. Otherwise a linear programme looks for it."""
    for direction in (descent.point, descent.step):
        if direction is not None and _separates(objective, direction):
            return direction
    if objective.height * objective.size > _MOST_CELLS or not (held := objective.with_rows()):
        return None
    from scipy.optimize import linprog  # slow to import, and seldom needed

    rows = held.rows()
    best: Floats | None = linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1)).x
    return best if best is not None and _separates(objective, best) else None


def _separates(objective: Criterion, direction: Floats) -> bool:
    least, most = objective.extremes(objective.margins(direction[None])[0])
    return bool(0 < most < np.inf and least >= -_TIE * most)
