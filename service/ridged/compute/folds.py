"""Validation by refitting: each fold is scored by a fit to the other rows."""

from collections.abc import Iterator

import numpy as np

from ridged.compute.arrays import Floats, Indices, slices
from ridged.compute.curve import Curve, Tally
from ridged.compute.measures import Measure
from ridged.compute.parallel import spread
from ridged.compute.problem import Problem
from ridged.compute.routes import batch_size
from ridged.compute.solution import Solution
from ridged.compute.solver import Solver, make_solver
from ridged.compute.splits import Splits


class Folds:
    def __init__(self, problem: Problem, fold_of_row: Indices) -> None:
        """Folds are numbered from 0, and none is empty."""
        self._problem, self.fold_of_row = problem, fold_of_row
        self._weights = np.bincount(fold_of_row, problem.sample.weights).astype(float)
        folds = np.arange(len(self._weights))
        self._batches = [folds[run] for run in slices(len(folds), batch_size(problem))]
        self.solver = self._solver(self._batches[0])  # the only one kept; it serves the refit too

    def curve(self, lambdas: Floats, measure: Measure) -> Curve:
        errors = np.vstack([self._errors(solver, lambdas, measure) for solver in self._solvers()])
        scored = ~np.isnan(errors[:, 0]) | (measure.loss is not None)
        tally = Tally.of(errors[scored], self._weights[scored])
        return Curve(lambdas, tally.mean, tally.standard_error, errors, measure.sign)

    def predictors(self, penalty: float) -> Floats:
        predictors = self._problem.sample.offset.copy()
        for solver in self._solvers():
            splits = solver.route.splits
            solutions = solver.held_out(np.array([penalty]))
            for split, solution in zip(splits.held_out, solutions, strict=True):
                rows = splits.test_rows(split)
                predictors[rows] += solution.predict(rows)[:, 0]
        return predictors

    def _errors(self, solver: Solver, lambdas: Floats, measure: Measure) -> Floats:
        route, sample = solver.route, self._problem.sample

        def score(pair: tuple[int, Solution]) -> Floats:
            split, solution = pair
            known = route.squared_error(split, solution) if measure.name == "mse" else None
            if known is not None:
                return known
            return measure.score(sample, route.splits.test_rows(split), solution)

        pairs = list(zip(route.splits.held_out, solver.held_out(lambdas), strict=True))
        size = len(pairs[0][1].coordinates) + 20
        flops = 2.0 * sample.design.n / len(self._weights) * size * len(lambdas)
        return np.array(list(spread(score, pairs, flops=flops)))

    def _solvers(self) -> Iterator[Solver]:
        yield self.solver
        yield from map(self._solver, self._batches[1:])

    def _solver(self, folds: Indices) -> Solver:
        return make_solver(self._problem, Splits.holding_out(self.fold_of_row, folds))
