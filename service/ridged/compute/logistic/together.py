"""The folds of a tall problem over one copy of the rows, standardised as a whole.

There a fold's own standardisation is only a weight on each column's penalty, and its imputation
a coefficient on each missing-value indicator.
"""

from functools import partial

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask, slices
from ridged.compute.logistic.alone import by_output, free_gauge, null_point
from ridged.compute.logistic.objective import BLOCK_ROWS, Criterion, Imputation, Objective, Terms
from ridged.compute.logistic.streamed import objective_on
from ridged.compute.logistic.waves import solve_grid
from ridged.compute.parallel import spread
from ridged.compute.problem import Sample
from ridged.compute.routes import Route
from ridged.compute.scaling import Scaling
from ridged.compute.solution import Solution
from ridged.compute.splits import WHOLE

_BLOCK_CELLS = 100_000
_LEAST_SCALE = 1e-4  # of a fold's deviation beside the whole's, before the shared rows blur it


def can_share(route: Route, split: int) -> bool:
    whole, own = route.scalings[WHOLE], route.scalings[split]
    free = whole.active & (whole.penalties == 0)
    return bool(
        whole.active.any()
        and whole.active[own.active].all()
        and (own.scales >= _LEAST_SCALE * whole.scales)[own.active].all()
        and own.active[free].all()
        and not free[route.design.incomplete].any()
    )


def solve_together(
    kind: type[Objective], route: Route, splits: list[int], lambdas: Floats, tolerance: float
) -> list[tuple[Solution, Mask]]:
    """Each split's solution at positive, descending λ, and where it is certified."""
    objective = _objective(kind, route, splits)
    start = null_point(kind, route, WHOLE, objective.columns)
    waves = solve_grid(objective, lambdas, np.arange(len(splits)) + 1, start, tolerance)
    return [
        (_solution(kind, route, split, waves.points[:, index]), waves.certified[:, index])
        for index, split in enumerate(splits)
    ]


def _objective(kind: type[Objective], route: Route, splits: list[int]) -> Criterion:
    sample, whole, lead = route.problem.sample, route.scalings[WHOLE], int(route.problem.intercept)
    columns, trained = np.flatnonzero(whole.active), route.splits.train[splits]
    incomplete = np.intersect1d(route.design.incomplete, columns)
    scalings = [whole, *(route.scalings[split] for split in splits)]
    live = np.array([own.active[columns] for own in scalings])
    penalties = np.array(
        [(own.penalties * (own.scales / whole.scales) ** 2)[columns] for own in scalings]
    )
    fills = np.array([((own.means - whole.means) / whole.scales)[incomplete] for own in scalings])
    penalties = np.hstack([np.zeros((len(scalings), lead)), penalties])
    terms = Terms(
        np.vstack([trained.mean(axis=0), trained]),  # the pilot is the average fold
        route.splits.cell,
        penalties,
        np.hstack([np.ones((len(scalings), lead), bool), live]),
        Imputation(lead + columns.searchsorted(incomplete), fills) if incomplete.size else None,
        free_gauge(route, WHOLE, penalties[0]),
    )
    build = partial(_standardised, kind, whole, incomplete, lead)
    return objective_on(kind, build, sample, sample.rows, terms)


def _standardised(
    kind: type[Objective],
    whole: Scaling,
    incomplete: Indices,
    lead: int,
    sample: Sample,
    rows: Indices,
    terms: Terms,
) -> Objective:
    design, rows = sample.design, kind.ordered(sample, rows)
    kept = slice(None) if whole.active.all() else np.flatnonzero(whole.active)

    def blocks(run: slice) -> list[Floats]:
        values = design.rows(rows[run])
        standardised = whole.standardised(values[:, kept], kept)
        block = np.hstack(
            [np.ones((len(values), lead)), standardised, np.isnan(values[:, incomplete])]
        )
        return kind.row_blocks(sample, rows[run], block)

    height = max(_BLOCK_CELLS // max(design.p, 64), BLOCK_ROWS)
    parts = spread(blocks, slices(len(rows), height), flops=170.0 * height * (design.p + 20))
    return kind(sample, rows, [block for part in parts for block in part], terms)


def _solution(kind: type[Objective], route: Route, split: int, points: Floats) -> Solution:
    """From the shared scale to the split's own."""
    whole, own = route.scalings[WHOLE], route.scalings[split]
    levels, slopes = by_output(kind, route, points)
    coefficients = np.zeros((*slopes.shape[:-2], route.design.p, len(points)))
    coefficients[..., whole.active, :] = slopes / whole.scales[whole.active, None]
    levels += (own.centres - whole.centres) @ coefficients
    return Solution(route.columns(split), levels, coefficients * own.scales[:, None])
