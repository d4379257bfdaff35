"""A family at work on a batch of splits."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.least_squares import LeastSquares
from ridged.compute.logistic import Logistic
from ridged.compute.multinomial import Multinomial
from ridged.compute.problem import LEAST_SQUARES, Family, Problem
from ridged.compute.routes import Route, choose_route
from ridged.compute.solution import Fit, Solution
from ridged.compute.splits import WHOLE, Splits


class Solver(Protocol):
    """Its methods take distinct, descending λ."""

    route: Route
    curvature: float  # of a row's loss at the null fit, beside that of the squared error

    def fit(self, lambdas: Floats) -> Fit:
        """On all rows."""

    def held_out(self, lambdas: Floats) -> list[Solution]:
        """On the training rows of each split that is scored."""


_FAMILIES: dict[Family, Callable[[Route], Solver]] = {
    "gaussian": LeastSquares,
    "mgaussian": LeastSquares,
    "binomial": Logistic,
    "multinomial": Multinomial,
}


def make_solver(problem: Problem, splits: Splits | None = None) -> Solver:
    splits = splits or Splits.whole(problem.sample.design.n)
    return _FAMILIES[problem.family](choose_route(problem, splits))


def fit_path(solver: Solver, lambdas: Floats) -> Fit:
    """The fit on all rows at any list of λ, in the order given."""
    distinct, order = np.unique(-lambdas, return_inverse=True)
    fit = solver.fit(-distinct)
    return Fit(fit.solution.at(order), fit.df[order], fit.squared_norms[order])


def fit_at(solver: Solver, penalty: float | Sequence[float]) -> Fit:
    """The fit on all rows at one λ, or at one for each output. Then `df` has one for each too."""
    if not isinstance(penalty, Sequence):
        return solver.fit(np.array([penalty]))
    distinct, own = np.unique(-np.array(penalty, float), return_inverse=True)
    fit, outputs = solver.fit(-distinct), np.arange(len(own))
    levels, coordinates = (
        fit.solution.levels[outputs, own],
        fit.solution.coordinates[outputs, :, own],
    )
    solution = Solution(fit.solution.space, levels[:, None], coordinates[:, :, None])
    return Fit(solution, fit.df[own], fit.squared_norms[own])


def undetermined(solver: Solver, lambdas: Floats) -> int:
    """How many combinations of columns neither the rows nor the least of these λ pin down."""
    basis, scaling = solver.route.basis(WHOLE), solver.route.scalings[WHOLE]
    if lambdas.min() == 0:
        return int(scaling.active.sum()) - len(basis.squares)
    return int((scaling.active & (scaling.penalties == 0)).sum() - (basis.penalties == 0).sum())


def estimated_flops(
    n: int, p: int, family: Family, folds: int, lambdas: int, outputs: int = 1
) -> float:
    """The order of the work in fitting all rows and `folds` training sets, on usual data."""
    side, splits = min(n, p), folds + 1
    products = float(n) * p * side * (splits if p > n else 1 + folds / 10)
    # 2e7 is the interpreter's time for a split, as the operations that would fit in it.
    work = products + splits * (10.0 * side**3 + 2e7) + 4.0 * n * (p + 50) * lambdas * outputs
    work += 4.0 * splits * side**2 * lambdas * (outputs - 1)
    if family not in LEAST_SQUARES:
        hessians = float(n) * side**2 * (lambdas + 30 * (splits if p > n else 1 + folds / 10))
        work += hessians * outputs**2 + 12.0 * splits * lambdas * n * (side + 30) * outputs
    if family == "multinomial":  # a Hessian has a row for each column and class, and is inverted
        work += float(side * outputs) ** 3 * (lambdas + 30 * (splits if p > n else 1))
    return work
