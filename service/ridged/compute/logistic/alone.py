"""One split in its own basis, where nothing is collinear and wide data has become square."""

from functools import partial

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask, slices
from ridged.compute.logistic.careful import careful_newton, careful_trace
from ridged.compute.logistic.newton import inverse_hessian, newton
from ridged.compute.logistic.objective import Criterion, Objective, Terms
from ridged.compute.logistic.separation import separating_direction
from ridged.compute.logistic.streamed import objective_on
from ridged.compute.logistic.waves import solve_grid
from ridged.compute.parallel import spread
from ridged.compute.problem import Sample
from ridged.compute.routes import Route
from ridged.compute.scaling import Scaling
from ridged.compute.solution import ColumnSpace, Solution, Space
from ridged.errors import NotConverged, Separation

_ROWS_AT_ONCE = 2048
_MOST_INFLATION = 1e9  # of a variance, before the Hessian's rounding shows in df


def null_point(kind: type[Objective], route: Route, split: int, columns: int) -> Floats:
    """Zero slopes, after about the best intercepts for them, if there are any."""
    sample = route.problem.sample
    point = np.zeros((kind.contrasts(sample).shape[-1], columns))
    if route.problem.intercept:
        point[:, 0] = kind.null_levels(sample, route.training_rows(split))
    return point.ravel()


def by_output(kind: type[Objective], route: Route, points: Floats) -> tuple[Floats, Floats]:
    """The intercepts and the other coordinates of points, in the layout of a solution."""
    contrasts, lead = kind.contrasts(route.problem.sample), int(route.problem.intercept)
    width = contrasts.shape[-1]
    parts = points.T.reshape(width, points.shape[1] // width, len(points))
    outputs = np.tensordot(contrasts, parts, 1)
    return outputs[..., :lead, :].sum(axis=-2), outputs[..., lead:, :]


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
    """Its columns are the intercept, if any, then each direction, scaled to unit variance."""

    def __init__(self, kind: type[Objective], route: Route, split: int, tolerance: float) -> None:
        self._kind, self._route, self._split, self._tolerance = kind, route, split, tolerance
        self._basis = basis = route.basis(split)
        self._lead = int(route.problem.intercept)
        stretch = np.sqrt(route.totals[split] / basis.squares)
        self._directions = basis.directions * stretch
        self._penalties = np.concatenate([np.zeros(self._lead), basis.penalties * stretch**2])
        self.rows = route.training_rows(split)
        self.objective = self._objective_on(np.ones(len(self._penalties), bool))
        self.penalties = self.objective.penalties[0]
        self._null = null_point(kind, route, split, len(self._penalties))
        if not self._penalties[self._lead :].all():
            free = self.penalties == 0
            self._null[free] = self._newton(0, self._null[free], free)

    def points(self, lambdas: Floats) -> Floats:
        """A row for each of distinct, descending λ."""
        points = np.tile(self._null, (len(lambdas), 1))
        if not self.penalties.size:
            return points
        pending = np.ones(len(lambdas), bool)
        if (count := int((lambdas > 0).sum())) > 1:
            pilot = np.zeros(1, np.intp)
            waves = solve_grid(self.objective, lambdas[:count], pilot, self._null, self._tolerance)
            points[:count], pending[:count] = waves.points[:, 0], ~waves.certified[:, 0]
        for index in np.flatnonzero(pending).tolist():
            points[index] = self._newton(lambdas[index], points[max(index - 1, 0)])
        return points

    def points_near(self, penalty: float, levels: Floats, slopes: Floats) -> Floats | None:
        """As `points` for one λ, if Newton's method gets there from these, all penalised."""
        pulls = slopes * self._basis.space.scaling.penalties @ self._directions
        outputs = np.hstack([levels[..., : self._lead], pulls / self._penalties[self._lead :]])
        contrasts = self._kind.contrasts(self._route.problem.sample)
        start = np.atleast_2d(contrasts).T @ np.atleast_2d(outputs)
        descent = newton(self.objective, penalty, start.ravel(), self._tolerance)
        return None if descent.inverse is None else descent.point[None]

    def solution(self, points: Floats) -> Solution:
        levels, components = by_output(self._kind, self._route, points)
        return Solution(self._basis.space, levels, self._directions @ components)

    def df(self, penalty: float, point: Floats) -> float:
        """The trace of the last weighted least-squares step's hat matrix, less the intercepts."""
        objective, intercepts = self.objective, self._lead * self.objective.width
        if not (penalty and self.penalties.any()):
            return float(len(point) - intercepts)
        _, hessian, _ = objective.expansion(objective.margins(point[None])[0])
        inverse = inverse_hessian(objective, hessian, penalty, _MOST_INFLATION)
        if inverse is not None:
            shares = np.vecdot(inverse, hessian).reshape(objective.width, -1)
            return float(shares[:, self._lead :].sum())
        if np.isnan(trace := careful_trace(objective, penalty, point)):
            raise NotConverged(penalty)
        return trace - intercepts

    def _newton(self, penalty: float, start: Floats, only: Mask | None = None) -> Floats:
        """The fit on all coordinates, or on `only` the unpenalised ones."""
        objective = self.objective if only is None else self._objective_on(self._penalties == 0)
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
        return Separation(
            int(abs(slopes).argmax() % slopes.shape[-2]), fold, unpenalised=unpenalised
        )

    def _objective_on(self, columns: Mask) -> Criterion:
        route, space = self._route, self._basis.space
        penalties = self._penalties[None, columns]
        terms = Terms(
            np.ones((1, route.splits.train.shape[1])),
            route.splits.cell,
            penalties,
            np.ones(penalties.shape, bool),
            gauge=free_gauge(route, self._split, penalties[0]),
        )
        scaled = space.scaling if isinstance(space, ColumnSpace) else space
        directions = self._directions[:, columns[self._lead :]]
        build = partial(_in_basis, self._kind, scaled, directions, self._lead)
        return objective_on(self._kind, build, route.problem.sample, self.rows, terms)


def _in_basis(
    kind: type[Objective],
    scaled: Space | Scaling,
    directions: Floats,
    lead: int,
    sample: Sample,
    rows: Indices,
    terms: Terms,
) -> Objective:
    """A scaling stands for the space of this sample's own columns."""
    space = ColumnSpace(sample.design, scaled) if isinstance(scaled, Scaling) else scaled
    rows = kind.ordered(sample, rows)

    def blocks(run: slice) -> list[Floats]:
        scores = space.predict(rows[run], directions)
        ones = np.ones((len(scores), lead))
        return kind.row_blocks(sample, rows[run], np.hstack([ones, scores]))

    runs = slices(len(rows), _ROWS_AT_ONCE)
    parts = spread(blocks, runs, flops=2.0 * _ROWS_AT_ONCE * directions.size)
    return kind(sample, rows, [block for part in parts for block in part], terms)
