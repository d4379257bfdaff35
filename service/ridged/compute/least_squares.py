"""The gaussian family, with one target or several."""

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.parallel import spread
from ridged.compute.routes import Route
from ridged.compute.solution import Fit, Solution
from ridged.compute.splits import WHOLE


class LeastSquares:
    curvature = 1.0

    def __init__(self, route: Route) -> None:
        self.route = route

    def fit(self, lambdas: Floats) -> Fit:
        basis = self.route.basis(WHOLE)
        df = (basis.squares[:, None] / basis.curvatures(lambdas)).sum(axis=0)
        squared_norms = np.atleast_2d(basis.penalties @ basis.least_squares(lambdas) ** 2).sum(0)
        return Fit(self._in_basis(WHOLE, lambdas), df, squared_norms)

    def held_out(self, lambdas: Floats) -> list[Solution]:
        def solve(split: int) -> Solution:
            quick = None if split == WHOLE else self.route.shortcut(split, lambdas)
            return quick or self._in_basis(split, lambdas)

        # The first batch also factorises all rows for the refit, beside the folds and not after.
        splits = self.route.splits
        refit = [WHOLE] if splits.fold(1) == 0 else []
        return list(spread(solve, [*refit, *splits.held_out], flops=self.route.flops))[len(refit) :]

    def _in_basis(self, split: int, lambdas: Floats) -> Solution:
        basis = self.route.basis(split)
        coordinates = basis.directions @ basis.least_squares(lambdas)
        return self.route.least_squares(split, basis.space, coordinates)
