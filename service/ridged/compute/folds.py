"""Validation by refitting: each fold is scored by a fit to its training rows."""

import operator
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial

import numpy as np

from ridged.compute.arrays import Floats, Indices, slices
from ridged.compute.curve import Curve, RowErrors
from ridged.compute.measures import Measure
from ridged.compute.parallel import spread
from ridged.compute.partitions import Partition
from ridged.compute.problem import Problem, Sample
from ridged.compute.routes import Route, batch_size
from ridged.compute.solution import Solution
from ridged.compute.solver import Solver, make_solver
from ridged.compute.splits import Splits
from ridged.compute.streamed import Streamed, reduce_samples


class Folds:
    def __init__(self, problem: Problem, repeats: Sequence[Partition]) -> None:
        self._problem, self._repeats = problem, repeats
        self._method: Callable[[Route], Solver] | None = None  # in place of the family's
        # The only solver that is kept. It serves the refit too.
        self.solver = self._solver(repeats[0], self._batches(repeats[0])[0])

    def solved_by(self, method: Callable[[Route], Solver]) -> Folds:
        """The same folds under another solver, which shares the route that is kept."""
        other = copy(self)
        other._method, other.solver = method, method(self.solver.route)
        return other

    def curve(self, lambdas: Floats, measure: Measure) -> Curve:
        return Curve.averaged([self._curve(each, lambdas, measure) for each in self._repeats])

    def predictors(self, penalty: float) -> Floats:
        """Of the first repeat."""
        sample = self._problem.sample
        predictors = np.full(sample.y.shape, np.nan)
        for solver in self._solvers(self._repeats[0]):
            splits = solver.route.splits
            solutions = solver.held_out(np.array([penalty]))
            for split, solution in zip(splits.held_out, solutions, strict=True):
                rows = splits.test_rows(split)
                predictors[..., rows] = solution.predict(rows)[..., 0] + sample.offset[rows]
        return predictors

    def _curve(self, partition: Partition, lambdas: Floats, measure: Measure) -> Curve:
        errors = [self._errors(solver, lambdas, measure) for solver in self._solvers(partition)]
        weights = np.bincount(partition.fold_of_row + 1, self._problem.sample.weights)[1:]
        return Curve.of_folds(lambdas, np.vstack(errors), weights.astype(float), measure.sign)

    def _errors(self, solver: Solver, lambdas: Floats, measure: Measure) -> Floats:
        route, sample = solver.route, self._problem.sample

        def known(split: int, solution: Solution) -> Floats | None:
            errors = route.squared_error(split, solution) if measure.name == "mse" else None
            return None if errors is None else measure.pool(errors)

        def score(pair: tuple[int, Solution]) -> Floats:
            if (errors := known(*pair)) is not None:
                return errors
            return measure.score(sample, route.splits.test_rows(pair[0]), pair[1])

        pairs = list(zip(route.splits.held_out, solver.held_out(lambdas), strict=True))
        if isinstance(sample.design, Streamed) and measure.loss:
            found = [known(*pair) for pair in pairs]
            if any(errors is None for errors in found):
                return _in_one_pass(measure, sample, route.splits, [own for _, own in pairs])
            return np.array(found)
        rows, first = sample.design.n / self._repeats[0].count, pairs[0][1]
        flops = 2.0 * rows * (first.coordinates.size + 20 * first.levels.size)
        return np.array(list(spread(score, pairs, flops=flops)))

    def _solvers(self, partition: Partition) -> Iterator[Solver]:
        for index, folds in enumerate(self._batches(partition)):
            kept = index == 0 and partition is self._repeats[0]
            yield self.solver if kept else self._solver(partition, folds)

    def _batches(self, partition: Partition) -> list[Indices]:
        folds = np.arange(partition.count)
        return [folds[run] for run in slices(len(folds), batch_size(self._problem))]

    def _solver(self, partition: Partition, folds: Indices) -> Solver:
        solver = make_solver(self._problem, Splits.holding_out(partition, folds))
        return self._method(solver.route) if self._method else solver


def _in_one_pass(
    measure: Measure, sample: Sample, splits: Splits, solutions: Sequence[Solution]
) -> Floats:
    """Each held-out split's errors. Scored one by one, shuffled folds would each read all rows."""
    tests, fits = splits.test[splits.held_out], [solution.detached() for solution in solutions]

    def totals(piece: Sample, cells: Indices) -> list[Floats | float]:
        return [
            measure.total(piece, np.flatnonzero(test[cells]), fit(piece.design))
            for test, fit in zip(tests, fits, strict=True)
        ]

    summed = reduce_samples(
        sample,
        totals,
        lambda first, second: list(map(operator.add, first, second, strict=True)),
        sample.rows,
        width=solutions[0].levels.size,
        beside=(splits.cell,),
    )
    return np.array(summed) / (tests @ np.bincount(splits.cell, sample.weights))[:, None]


class Holdout(Folds):
    """Partitions of one fold, each of whose rows counts as a fold in the curve."""

    def __init__(
        self, problem: Problem, repeats: Sequence[Partition], *, keep_errors: bool
    ) -> None:
        super().__init__(problem, repeats)
        self._summary = partial(RowErrors.of, keep=keep_errors)

    def _curve(self, partition: Partition, lambdas: Floats, measure: Measure) -> Curve:
        (solver,) = self._solvers(partition)
        (solution,), rows = solver.held_out(lambdas), solver.route.splits.test_rows(1)
        summary = self._summary
        parts = measure.map_rows(
            lambda weights, errors: summary(errors, weights),
            self._problem.sample,
            np.sort(rows),
            solution,
        )
        return Curve.of_rows(lambdas, parts)
