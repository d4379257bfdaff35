"""Would more rows help? Validation with fewer and fewer of each fold's training rows."""

from collections.abc import Callable, Iterator

import numpy as np

from ridged.compute import partitions
from ridged.compute.arrays import Floats, Indices
from ridged.compute.curve import Curve
from ridged.compute.grid import AUTOMATIC_COUNT
from ridged.compute.measures import Measure
from ridged.compute.partitions import Partition
from ridged.compute.solution import Solution
from ridged.compute.solver import Solver, fit_at, make_solver
from ridged.compute.tuning import MOST_ADDED
from ridged.errors import InvalidRequest, pointer
from ridged.notices import Notice
from ridged.operations.choosing import Procedure, held_out_curve, outer_folding
from ridged.operations.context import Context
from ridged.operations.folding import Folding
from ridged.operations.path import asked_lambdas
from ridged.operations.task import Task
from ridged.schemas.learning import LearningCurveAnswer, LearningCurveRequest
from ridged.schemas.validation import GroupFolds, TimeSeries

_DEFAULT_SIZES = 8
_KEPT_CELLS = 20_000_000  # beyond this, each fold's rows are copied anew when they are needed


def run(request: LearningCurveRequest, context: Context) -> LearningCurveAnswer:
    """Cross-validate with each fold's training rows cut down to each size, and choose λ anew.

    The held-out rows stay whole. If their error is still falling at the largest size, more rows
    would help. `loo`, `gcv` and `alo` are replaced by ten shuffled folds.
    """
    lambdas, task = asked_lambdas(request, context), Task.of(request, context)
    folding = outer_folding(Folding.of(request.validation, request.seed, task))
    count = AUTOMATIC_COUNT + MOST_ADDED if lambdas is None else len(lambdas)
    planned = len(request.sample_sizes or range(_DEFAULT_SIZES))
    context.admit(
        flops=planned * folding.size()[0] * task.flops(lambdas=count) / 2,
        answer_numbers=planned * (4 + task.outputs),
        remedy="Use fewer sizes, folds, λ, rows or columns.",
    )
    procedure, sizes = Procedure(request, request.scoring, lambdas), _sizes(request, folding)
    notices = folding.notices(task.selection.observations, ranked=not procedure.measure.loss)
    with task.naming_errors():
        points = [_Reduced(folding, size).point(procedure) for size in sizes]
    penalties, training, curves, edges = zip(*points, strict=True)
    if lambdas is not None and any(edges):
        message = "At some sizes the best λ is an end of the grid. Widen it, or leave it out."
        notices.append(Notice("optimum_at_grid_edge", message, count=sum(edges)))
    answer = {
        "sample_sizes": sizes,
        "measure": procedure.measure.name,
        "training_errors": np.array(training),
        "mean": np.concatenate([curve.mean for curve in curves]),
        "standard_error": np.concatenate([curve.standard_error for curve in curves]),
        "lambdas": penalties,
        "warnings": task.notices + notices,
    }
    return LearningCurveAnswer.model_validate(answer)


def _sizes(request: LearningCurveRequest, folding: Folding) -> list[int]:
    classes, least, most = folding.problem.classes, 1, folding.problem.sample.design.n
    for partition in folding.repeats:
        for rows in _queues(folding, partition):
            most = min(most, len(rows))
            if classes is not None:
                least = max(least, int(np.unique(classes[rows], return_index=True)[1].max()) + 1)
    if least > most:
        raise InvalidRequest(
            f"One fold has {most:,} training rows, and another needs {least:,} to hold every "
            "class. Use fewer or more even folds.",
            "/validation",
        )
    for index, size in enumerate(request.sample_sizes or ()):
        if not least <= size <= most:
            reason = f"a fold has only {most:,} training rows" if size > most else "a class is lost"
            message = f"At this size {reason}. Use sizes from {least:,} to {most:,}."
            raise InvalidRequest(message, pointer("sample_sizes", index))
    spread = np.geomspace(max(least, min(10, most // 2), most // 30), most, _DEFAULT_SIZES)
    return request.sample_sizes or np.unique(spread.round().astype(int)).tolist()


def _queues(folding: Folding, partition: Partition) -> Iterator[Indices]:
    """Each fold's training rows in the order that they are added: the latest first, or else
    shuffled, a group at a time, with the classes in proportion."""
    keys, classes = folding.keys, folding.problem.classes
    for fold in range(partition.count):
        rows, rng = partition.training_rows(fold), np.random.default_rng([folding.seed, fold])
        if keys is not None and isinstance(folding.method, TimeSeries):
            yield rows[np.lexsort([rng.random(len(rows)), -keys.codes[rows]])]
            continue
        units, strata = np.arange(len(rows)), None if classes is None else classes[rows]
        if keys is not None and isinstance(folding.method, GroupFolds):
            units = keys.take(rows).codes
            strata = partitions.rarest_classes(units, strata)
        turns = _turns(np.zeros(units.max() + 1, np.intp) if strata is None else strata, rng)
        yield rows[turns[units].argsort(kind="stable")]


def _turns(strata: Indices, rng: np.random.Generator) -> Indices:
    """A random order that starts with one of each stratum, and keeps their proportions."""
    shuffled, shares = rng.permutation(len(strata)), np.empty(len(strata))
    for stratum in np.flatnonzero(np.bincount(strata)):
        members = strata[shuffled] == stratum
        shares[members] = np.arange(members.sum()) / members.sum()
    turns = np.empty_like(shuffled)
    turns[shuffled[shares.argsort(kind="stable")]] = np.arange(len(strata))
    return turns


class _Reduced:
    """A validator whose folds each train on `size` rows."""

    def __init__(self, folding: Folding, size: int) -> None:
        self._folding, self._size = folding, size
        cells = folding.size()[0] * size * folding.problem.sample.design.p
        self._kept = [list(self._make(each)) for each in folding.repeats if cells <= _KEPT_CELLS]
        self.solver = next(self._solvers(0))  # its spectrum sets the automatic grid

    def curve(self, lambdas: Floats, measure: Measure) -> Curve:
        return self._held_out(lambda solver: solver.fit(lambdas).solution, lambdas, measure)

    def point(self, procedure: Procedure) -> tuple[float | list[float], float, Curve, bool]:
        """The chosen λ, the training error and the curve there, and whether it ends the grid."""
        choice, measure, training = procedure.choose(self), procedure.measure, []

        def refit(solver: Solver) -> Solution:
            solution, sample = fit_at(solver, choice.penalty).solution, solver.route.problem.sample
            training.append(measure.score(sample, sample.rows, solution))
            return solution

        curve = self._held_out(refit, np.zeros(1), measure)
        return choice.penalty, float(np.mean(training)), curve, bool(choice.curve.edge)

    def _held_out(
        self, solve: Callable[[Solver], Solution], lambdas: Floats, measure: Measure
    ) -> Curve:
        folding, curves = self._folding, []
        for repeat, partition in enumerate(folding.repeats):
            fits = (solve(own).on(folding.problem.sample.design) for own in self._solvers(repeat))
            curves.append(held_out_curve(folding, partition, fits, measure, lambdas))
        return Curve.averaged(curves)

    def _solvers(self, repeat: int) -> Iterator[Solver]:
        return iter(self._kept[repeat]) if self._kept else self._make(self._folding.repeats[repeat])

    def _make(self, partition: Partition) -> Iterator[Solver]:
        for rows in _queues(self._folding, partition):
            yield make_solver(self._folding.problem.take(np.sort(rows[: self._size])))
