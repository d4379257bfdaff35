"""Leave-one-out by refitting, for the few rows that its closed form cannot resolve."""

from dataclasses import replace

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask, slices
from ridged.compute.partitions import Partition
from ridged.compute.problem import Problem
from ridged.compute.routes import Route, batch_size
from ridged.compute.solver import estimated_flops, make_solver
from ridged.compute.splits import WHOLE, Splits

_LEAST_REFITS = 20
_SPARE_FLOPS = 1e11  # a few seconds, in which small data gets many more
_DOMINANT = 0.05  # one row's share of a column's variance
_FAR = 1e6  # times the column's usual distance from its median


def affordable_refits(route: Route) -> int:
    each = estimated_flops(route.design.n, route.design.p, "gaussian", folds=0, lambdas=1)
    return max(_LEAST_REFITS, int(_SPARE_FLOPS / each))


def far_rows(route: Route, rows: Indices) -> Mask:
    """Which of `rows` dwarf a column's other variation. A level's only row has none to dwarf."""
    values, weights = route.design.rows(rows), route.problem.sample.weights[rows, None]
    shares = route.scalings[WHOLE].standardised(values) ** 2 * weights / route.totals[WHOLE]
    columns = np.flatnonzero((shares > _DOMINANT).any(axis=0))

    def far_in(whole: Floats) -> Mask:
        distances = abs(whole - np.nanmedian(whole, axis=0))
        counts = (distances > 0).sum(axis=0)
        ordered = np.sort(np.where(distances > 0, distances, np.inf), axis=0)
        usual = ordered[(counts - 1) // 2, np.arange(whole.shape[1])]
        return (distances[rows] > _FAR * usual).T

    return np.logical_or.reduce(route.design.map_some_columns(far_in, columns))


def refitted_residuals(route: Route, rows: Indices, lambdas: Floats) -> Floats:
    """The residual of each of `rows` at each λ, from a fit to all the others."""
    problem, residuals = _at_whole_scales(route), []
    for run in slices(len(rows), batch_size(problem)):
        solver = make_solver(problem, Splits.holding_out(Partition(problem.sample.rows), rows[run]))
        for row, solution in zip(rows[run], solver.held_out(lambdas), strict=True):
            residuals.append(problem.response[..., [row], None] - solution.predict(np.array([row])))
    return np.concatenate(residuals, axis=-2)


def _at_whole_scales(route: Route) -> Problem:
    """The same problem, with the whole data's imputed values and scales built in."""
    scaling, sample = route.scalings[WHOLE], route.problem.sample
    if not scaling.complete:
        design = route.design.derived(
            route.design.p, lambda values: np.where(np.isnan(values), scaling.means, values)
        )
        sample = replace(sample, design=design)
    factors = scaling.penalties * scaling.scales**2
    return replace(route.problem, sample=sample, factors=factors, standardize=False)
