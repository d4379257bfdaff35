"""One split in its own basis, where nothing is collinear and wide data has become square."""

import numpy as np

from ridged.compute.arrays import Floats, Mask, slices
from ridged.compute.logistic.newton import inverse_hessian, newton
from ridged.compute.logistic.objective import Objective
from ridged.compute.logistic.waves import solve_grid
from ridged.compute.parallel import spread
from ridged.compute.routes import Route
from ridged.compute.solution import Solution
from ridged.errors import NotConverged, Separation

_ROWS_AT_ONCE = 2048


def null_point(route: Route, split: int, size: int) -> Floats:
    """Zero slopes, after an intercept at the log odds less the mean offset."""
    point, sample = np.zeros(size), route.problem.sample
    if route.problem.intercept:
        rows = route.splits.training_rows(split)
        y, weights = sample.y[rows], sample.weights[rows]
        log_odds = np.log(weights @ y) - np.log(weights @ (1 - y))
        point[0] = log_odds - weights @ sample.offset[rows] / weights.sum()
    return point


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
            descent = newton(self._objective_on(free), 0, self._null[free], tolerance)
            self._null[free] = descent.point
            if descent.inverse is None:
                raise self._separation(self._null, unpenalised=True)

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
        if (inverse := inverse_hessian(self._objective, hessian, penalty)) is None:
            raise NotConverged(penalty)
        return float(np.vecdot(inverse, hessian)[self._lead :].sum())

    def _newton(self, penalty: float, start: Floats) -> Floats:
        descent = newton(self._objective, penalty, start, self._tolerance)
        if descent.inverse is not None:
            return descent.point
        # The loss is strictly convex in this basis, so only separation leaves it no minimum.
        if penalty == 0 and len(start) > self._lead:
            raise self._separation(descent.point, unpenalised=False)
        raise NotConverged(penalty)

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
        )
