"""Every family, on the iterative route."""

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.iterative.least_squares import least_squares_path
from ridged.compute.iterative.likelihoods import SeveralClasses, TwoClasses
from ridged.compute.iterative.newton import Newton, Separated
from ridged.compute.iterative.system import System, Uncertified
from ridged.compute.parallel import spread
from ridged.compute.problem import LEAST_SQUARES, Family
from ridged.compute.routes import Iterative, Route
from ridged.compute.solution import Fit, Solution
from ridged.compute.sparse import SparseDesign
from ridged.compute.splits import WHOLE
from ridged.errors import Separation


class IterativeSolver:
    def __init__(self, route: Iterative) -> None:
        self.route: Route = route
        self._system, self._problem = route.system, route.problem
        sample, self.curvature = route.problem.sample, 1.0
        if route.problem.family not in LEAST_SQUARES:
            shares = sample.y @ sample.weights / route.totals[WHOLE]
            self.curvature = float(np.mean(shares * (1 - shares))) / 2
        self._last: tuple[bytes, Fit] | None = None

    def fit(self, lambdas: Floats) -> Fit:
        # The last is kept, since finding where an automatic grid ends already fits it.
        if self._last is None or self._last[0] != lambdas.tobytes():
            solution, scaling = self._solve(WHOLE, lambdas), self.route.scalings[WHOLE]
            squares = (scaling.penalties * scaling.scales**2) @ solution.coordinates**2
            self._last = lambdas.tobytes(), Fit(solution, None, np.atleast_2d(squares).sum(axis=0))
        return self._last[1]

    def held_out(self, lambdas: Floats) -> list[Solution]:
        splits, flops = self.route.splits.held_out, self.route.flops
        return list(spread(lambda split: self._solve(split, lambdas), splits, flops=flops))

    def _solve(self, split: int, lambdas: Floats) -> Solution:
        if lambdas[-1] == 0:  # only the penalty bounds an error
            raise Uncertified(0)
        system, problem = self._system(split), self._problem
        targets = np.atleast_2d(problem.response)[:, system.rows]
        if problem.family in LEAST_SQUARES:
            points, framed = least_squares_path(system, targets, lambdas)
        else:
            points, framed = self._logistic_path(split, system, targets, lambdas)
        outputs = slice(None) if problem.sample.outputs else 0
        return system.solution(points[outputs], framed[outputs])

    def _logistic_path(
        self, split: int, system: System, y: Floats, lambdas: Floats
    ) -> tuple[Floats, Floats]:
        likelihood = (SeveralClasses if len(y) > 1 else TwoClasses)(y, system.weights)
        try:
            return Newton(system, likelihood, self._problem.sample.offset[system.rows]).path(
                lambdas
            )
        except Separated as separated:
            column, fold = system.leading(separated.direction), self.route.splits.fold(split)
            raise Separation(column, fold, unpenalised=True) from None


def iterative_flops(
    design: SparseDesign, family: Family, free: int, folds: int, lambdas: int, outputs: int
) -> float:
    """As `estimated_flops`. A sparse product takes as long as some 20 operations a stored value."""
    frame = 1 + free
    product = 20.0 * (design.stored + design.n * frame + design.p) * outputs
    if family in LEAST_SQUARES:
        work = product * (400 + lambdas)
    else:
        work = (product + (design.n + 10 * frame * outputs) * (frame * outputs) ** 2) * (
            200 + 20 * lambdas
        )
    return (folds + 1) * (work + 10.0 * design.n * free**2 + 2e7)
