"""One split in its own basis, where nothing is collinear and wide data has become square."""

import numpy as np

from ridged.compute.arrays import Floats, Mask, slices
from ridged.compute.logistic.careful import careful_leverages, careful_newton
from ridged.compute.logistic.newton import inverse_hessian, newton
from ridged.compute.logistic.objective import Objective
from ridged.compute.logistic.separation import separating_direction
from ridged.compute.logistic.waves import solve_grid
from ridged.compute.parallel import spread
from ridged.compute.routes import Route
from ridged.compute.solution import Solution
from ridged.errors import NotConverged, Separation

_ROWS_AT_ONCE = 2048
_MOST_INFLATION = 1e9  # of a variance, before the Hessian's rounding shows in df


def null_point(route: Route, split: int, size: int) -> Floats:
    """Zero slopes, after about the best intercept for them, if there is one."""
    point, sample = np.zeros(size), route.problem.sample
    if route.problem.intercept:
        rows = route.splits.training_rows(split)
        point[0] = _null_intercept(sample.y[rows], sample.weights[rows], sample.offset[rows])
    return point


def _null_intercept(y: Floats, weights: Floats, offset: Floats) -> float:
    """Within 1 of the root of Σ w·(p − y), which the extreme offsets bracket."""
    log_odds = np.log(weights @ y) - np.log(weights @ (1 - y))
    low, high = log_odds - offset.max(), log_odds - offset.min()
    while low + 1 < (middle := (low + high) / 2) < high:
        above = weights @ (1 / (1 + np.exp(-middle - offset)) - y) > 0
        low, high = (low, middle) if above else (middle, high)
    return float(np.clip(log_odds - weights @ offset / weights.sum(), low, high))


def free_gauge(route: Route, split: int, penalties: Floats) -> Floats | None:
    """Weights with which Σ gauge·x² is about ‖b‖² or less, in the units of the free slopes."""
    problem, scaling = route.problem, route.scalings[split]
    free = scaling.active & (problem.factors == 0)
    if not free.any():
        return None
    units = np.where(problem.standardize, 1, scaling.scales)[free]
    gauge = np.where(penalties > 0, penalties / (problem.factors.max() or 1), units.max() ** -2)
    gauge[: int(problem.intercept)] = 0
    # Halved, since the penalised slopes have an error of their own.
    return gauge * float(units.min() / 2) ** 2


class Alone:
    """A point is the intercept, if any, then a coordinate per direction of unit variance."""

    def __init__(self, route: Route, split: int, tolerance: float) -> None:
        self._route, self._split, self._tolerance = route, split, tolerance
        self._basis = basis = route.basis(split)
        self._lead = int(route.problem.intercept)
        stretch = np.sqrt(route.totals[split] / basis.squares)
        self._directions = basis.directions * stretch
        self.penalties = np.concatenate([np.zeros(self._lead), basis.penalties * stretch**2])
        self._null = null_point(route, split, len(self.penalties))
        self._objective = self._objective_on(np.ones(len(self.penalties), bool))
        free = self.penalties == 0
        if free[self._lead :].any():
            self._null[free] = self._newton(0, self._null[free], free)

    def points(self, lambdas: Floats) -> Floats:
        """A row for each of distinct, descending λ."""
        points = np.tile(self._null, (len(lambdas), 1))
        if not self.penalties.size:
            return points
        pending = np.ones(len(lambdas), bool)
        if (count := int((lambdas > 0).sum())) > 1:
            pilot = np.zeros(1, np.intp)
            waves = solve_grid(self._objective, lambdas[:count], pilot, self._null, self._tolerance)
            points[:count], pending[:count] = waves.points[:, 0], ~waves.certified[:, 0]
        for index in np.flatnonzero(pending).tolist():
            points[index] = self._newton(lambdas[index], points[max(index - 1, 0)])
        return points

    def solution(self, points: Floats) -> Solution:
        levels = points[:, 0] if self._lead else np.zeros(len(points))
        return Solution(self._basis.space, levels, self._directions @ points[:, self._lead :].T)

    def df(self, penalty: float, point: Floats) -> float:
        """The trace of the last weighted least-squares step's hat matrix, less the intercept."""
        if not (penalty and self.penalties.any()):
            return float(len(point) - self._lead)
        _, hessian, _ = self._objective.expansion(self._objective.margins(point[None])[0])
        inverse = inverse_hessian(self._objective, hessian, penalty, _MOST_INFLATION)
        if inverse is not None:
            return float(np.vecdot(inverse, hessian)[self._lead :].sum())
        if np.isnan(trace := careful_leverages(self._objective, penalty, point).sum()):
            raise NotConverged(penalty)
        return float(trace - self._lead)

    def _newton(self, penalty: float, start: Floats, only: Mask | None = None) -> Floats:
        """The fit on all coordinates, or on `only` the unpenalised ones."""
        objective = self._objective if only is None else self._objective_on(only)
        descent = newton(objective, penalty, start, self._tolerance)
        if descent.inverse is not None:
            return descent.point
        if penalty == 0 and (found := separating_direction(objective, descent)) is not None:
            direction = np.zeros(len(self.penalties))
            direction[slice(None) if only is None else only] = found
            raise self._separation(direction, unpenalised=only is not None)
        if (point := careful_newton(objective, penalty, start, self._tolerance)) is None:
            raise NotConverged(penalty)
        return point

    def _separation(self, point: Floats, *, unpenalised: bool) -> Separation:
        slopes = self._basis.space.slopes(self.solution(point[None]).coordinates)
        fold = self._route.splits.fold(self._split)
        return Separation(int(abs(slopes).argmax()), fold, unpenalised=unpenalised)

    def _objective_on(self, coordinates: Mask) -> Objective:
        sample, rows = self._route.problem.sample, self._route.splits.training_rows(self._split)
        signs, directions = 2 * sample.y[rows] - 1, self._directions[:, coordinates[self._lead :]]

        def signed(run: slice) -> list[Floats]:
            scores = self._basis.space.predict(rows[run], directions)
            ones = np.ones((len(scores), self._lead))
            return Objective.row_blocks(np.hstack([ones, scores]) * signs[run, None])

        runs = slices(len(rows), _ROWS_AT_ONCE)
        parts = spread(signed, runs, flops=2.0 * _ROWS_AT_ONCE * directions.size)
        penalties = self.penalties[None, coordinates]
        return Objective(
            [block for part in parts for block in part],
            signs * sample.offset[rows],
            sample.weights[None, rows],
            penalties,
            np.ones(penalties.shape, bool),
            gauge=free_gauge(self._route, self._split, penalties[0]),
        )
