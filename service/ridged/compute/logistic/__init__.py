"""The binomial family, and the methods that the multinomial one shares with it.

Each fit takes the quickest method that can certify it: quasi-Newton steps shared with the other
folds, then the same on its own Hessians, then Newton's method.
"""

from functools import cached_property

import numpy as np

from ridged.compute.arrays import Floats, Mask
from ridged.compute.logistic.alone import Alone
from ridged.compute.logistic.binomial import TwoClasses
from ridged.compute.logistic.objective import Objective
from ridged.compute.logistic.together import can_share, solve_together
from ridged.compute.parallel import spread
from ridged.compute.routes import CrossProducts, Route
from ridged.compute.solution import Fit, Solution
from ridged.compute.splits import WHOLE

ACCURACY = 1e-6


class Logistic:
    kind: type[Objective] = TwoClasses

    def __init__(self, route: Route) -> None:
        self.route = route
        sample, factors = route.problem.sample, route.problem.factors
        total = route.totals[WHOLE]
        variances = (sample.y @ sample.weights / total) * ((1 - sample.y) @ sample.weights / total)
        self.curvature = float(variances.sum() / self.kind.contrasts(sample).shape[-1] / 2)
        # Fits are certified in the penalty's norm, which uneven factors tilt away from ‖b‖.
        positive = factors[factors > 0]
        tilt = np.sqrt(positive.min() / positive.max()) if positive.size else 1.0
        self._tolerance = 0.9 * ACCURACY * max(float(tilt), 1e-3)
        self._last: tuple[Floats, Fit] | None = None
        self._folds: tuple[Floats, list[Solution]] = np.empty(0), []  # the latest, at these λ

    @cached_property
    def whole(self) -> Alone:
        return Alone(self.kind, self.route, WHOLE, self._tolerance)

    def fit(self, lambdas: Floats) -> Fit:
        # The last is kept, since finding where an automatic grid ends already fits it.
        if self._last is None or not np.array_equal(self._last[0], lambdas):
            self._last = lambdas.copy(), self._fit(lambdas)
        return self._last[1]

    def _fit(self, lambdas: Floats) -> Fit:
        whole = self.whole
        points = self._from_folds(lambdas)
        if points is None:
            points = whole.points(lambdas)
        df = spread(
            lambda index: whole.df(lambdas[index], points[index]),
            range(len(lambdas)),
            flops=self.route.design.n * len(whole.penalties) ** 2,
        )
        return Fit(whole.solution(points), np.fromiter(df, float), points**2 @ whole.penalties)

    def _from_folds(self, lambdas: Floats) -> Floats | None:
        """The refit at a λ that the folds have solved, whose mean is two Newton steps from it."""
        solved, solutions = self._folds
        if len(lambdas) > 1 or not (place := np.flatnonzero(solved == lambdas[0])).size:
            return None
        levels = np.mean([own.levels[..., place] for own in solutions], axis=0)
        slopes = np.mean([own.coordinates[..., place[0]] for own in solutions], axis=0)
        return self.whole.points_near(lambdas[0], levels, slopes)

    def held_out(self, lambdas: Floats) -> list[Solution]:
        shared = self._shared(lambdas[lambdas > 0])

        def finish(split: int) -> Solution:
            pending = np.ones(len(lambdas), bool)
            if split in shared:
                solution, certified = shared[split]
                pending[: len(certified)] = ~certified
                if not pending.any():
                    return solution
            alone = Alone(self.kind, self.route, split, self._tolerance)
            rest = alone.solution(alone.points(lambdas[pending]))
            return rest if pending.all() else _merged(solution, rest, pending)

        design = self.route.design
        flops = 10.0 * design.n * min(design.n, design.p) ** 2
        return list(spread(finish, self.route.splits.held_out, flops=flops))

    def _shared(self, lambdas: Floats) -> dict[int, tuple[Solution, Mask]]:
        route = self.route
        if not (isinstance(route, CrossProducts) and lambdas.size):
            return {}
        if not route.problem.factors.all():
            _ = self.whole  # raises Separation before any fold is blamed for it
        splits = [split for split in route.splits.held_out if can_share(route, split)]
        if not splits:
            return {}
        solved = solve_together(self.kind, route, splits, lambdas, self._tolerance)
        if route.problem.factors.all() and all(certified.all() for _, certified in solved):
            self._folds = lambdas, [solution for solution, _ in solved]
        return dict(zip(splits, solved, strict=True))


def _merged(shared: Solution, rest: Solution, pending: Mask) -> Solution:
    """`rest` at the pending λ and `shared` at the others. Both have slopes for coordinates."""
    kept = np.flatnonzero(~pending)
    order = np.concatenate([kept, np.flatnonzero(pending)]).argsort()
    levels = np.concatenate([shared.levels[..., kept], rest.levels], axis=-1)
    slopes = np.concatenate([shared.coordinates[..., kept], rest.coordinates], axis=-1)
    return Solution(rest.space, levels, slopes).at(order)
