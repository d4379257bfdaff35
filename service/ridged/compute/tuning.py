"""Cross-validate a grid of λ, by any method of validation."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.curve import Curve
from ridged.compute.grid import spectrum_grid, while_certified
from ridged.compute.measures import Measure
from ridged.compute.solver import Solver
from ridged.errors import NotConverged, Overflow

_MOST_DECADES = 6
_PER_DECADE = 5
MOST_ADDED = _MOST_DECADES * _PER_DECADE
_WORTHWHILE = 1e-4  # the relative gain for which a decade is added


class Scorer(Protocol):
    solver: Solver  # for the refit on all rows

    def curve(self, lambdas: Floats, measure: Measure) -> Curve:
        """At distinct, descending λ."""


class Validator(Scorer, Protocol):
    def predictors(self, penalty: float) -> Floats:
        """Each row's linear predictor, from the fit that did not see it; NaN if none."""


def cross_validate(validator: Scorer, measure: Measure, lambdas: Floats | None) -> Curve:
    """The curve at `lambdas` in the order given, or on the automatic grid."""
    if lambdas is None:
        return _automatic(validator, measure)
    distinct, order = np.unique(-lambdas, return_inverse=True)
    return _checked(validator.curve(-distinct, measure)).at(order)


def _automatic(validator: Scorer, measure: Measure) -> Curve:
    grid = spectrum_grid(validator.solver)
    lambdas, curve = while_certified(lambda some: validator.curve(some, measure), grid)
    if len(lambdas) < len(grid):  # the refit on all rows may give out sooner than the folds
        lambdas, _ = while_certified(validator.solver.fit, lambdas)
        curve = curve.at(np.arange(len(lambdas)))
        if curve.edge < 0:
            return _checked(curve)
    return extended(validator, measure, _checked(curve))


def extended(validator: Scorer, measure: Measure, curve: Curve) -> Curve:
    """Follow an optimum off the end of the grid, a decade at a time, while that pays."""
    ratios = np.logspace(0, 1, _PER_DECADE + 1)[1:]
    for _ in range(_MOST_DECADES):
        if not (edge := curve.edge):
            break
        added = curve.lambdas[0] * ratios[::-1] if edge > 0 else curve.lambdas[-1] / ratios
        try:
            decade = _checked(validator.curve(added, measure))
        except NotConverged:
            break
        if decade.best >= curve.best - _WORTHWHILE * abs(curve.best):
            break
        curve = decade.then(curve) if edge > 0 else curve.then(decade)
    return curve


def _checked(curve: Curve) -> Curve:
    if not (np.isfinite(curve.mean).all() and np.isfinite(curve.standard_error).all()):
        raise Overflow
    return curve


def by_target(validator: Scorer, measure: Measure, lambdas: Floats) -> list[Curve]:
    """Each target's own curve, at `lambdas` in the order given."""
    distinct, order = np.unique(-lambdas, return_inverse=True)
    joined = _checked(validator.curve(-distinct, measure.by_target()))
    joined = replace(joined, lambdas=np.resize(-distinct, len(joined.mean)))
    return [joined.at(start + order) for start in range(0, len(joined.mean), len(distinct))]
