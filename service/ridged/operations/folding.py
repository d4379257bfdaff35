"""A method of validation, applied to a problem's rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridged.compute import partitions
from ridged.compute.approximate import Approximate
from ridged.compute.arrays import Indices, Mask
from ridged.compute.folds import Folds, Holdout
from ridged.compute.leave_one_out import Generalised, LeaveOneOut
from ridged.compute.partitions import NEVER, Partition
from ridged.compute.problem import Problem
from ridged.compute.tuning import Validator
from ridged.errors import InvalidRequest, quoted
from ridged.notices import Notice
from ridged.operations.keys import keys_of
from ridged.operations.task import Task
from ridged.schemas import validation
from ridged.schemas.validation import Validation
from ridged.tables.columns import Label, Labels
from ridged.tables.observations import Observations

_CLOSED_FORMS: dict[str, Callable[..., Validator]] = {
    "loo": LeaveOneOut,
    "gcv": Generalised,
    "alo": Approximate,
}


@dataclass(frozen=True)
class Folding:
    method: Validation
    seed: int
    problem: Problem
    keys: Labels | None  # each row's fold, group or time
    classes: Sequence[Label] | None

    @classmethod
    def of(cls, method: Validation, seed: int, task: Task) -> Folding:
        selection = task.selection
        if task.problem.classes is not None:
            _check_no_lone_class(task, task.problem.classes)
        if isinstance(method, validation.Shuffled) and method.seed is not None:
            seed = method.seed
        keys = keys_of(method, selection.observations, selection.rows)
        return cls(method, seed, task.problem, keys, task.classes)

    def take(self, rows: Indices) -> Folding:
        """The same method on some of the rows."""
        keys = None if self.keys is None else self.keys.take(rows)
        return replace(self, problem=self.problem.take(rows), keys=keys)

    @cached_property
    def repeats(self) -> list[Partition]:
        if self.problem.sample.design.n < 2:
            raise InvalidRequest("Validation needs two rows that count. Send more.", "/data")
        count = self.method.repeats if isinstance(self.method, validation.Shuffled) else 1
        repeats = [self._partition(self.seed + (repeat << 64)) for repeat in range(count)]
        for partition in repeats if self.classes and not self.is_closed else ():
            self._check_classes(partition)
        return repeats

    @property
    def is_closed(self) -> bool:
        return isinstance(self.method, validation.ClosedForm)

    @property
    def fold_names(self) -> Sequence[Label]:
        if self.keys is not None and isinstance(self.method, validation.GivenFolds):
            return self.keys.levels
        return range(self.repeats[0].count)

    def size(self) -> tuple[int, int]:
        """At most how many fits it takes, and how many folds its curve has."""
        n, method = self.problem.sample.design.n, self.method
        repeats = method.repeats if isinstance(method, validation.Shuffled) else 1
        if isinstance(method, validation.ClosedForm):
            return 2, n
        if isinstance(method, validation.Holdout):
            return repeats, repeats * round(n * method.fraction)
        folds = repeats * min(
            getattr(method, "k", n), n if self.keys is None else len(self.keys.levels)
        )
        return folds, folds

    def validator(self, *, keep_errors: bool = False) -> Validator:
        repeats = self.repeats
        if self.is_closed:
            return _CLOSED_FORMS[self.method.method](self.problem, keep_errors=keep_errors)
        if isinstance(self.method, validation.Holdout):
            return Holdout(self.problem, repeats, keep_errors=keep_errors)
        return Folds(self.problem, repeats)

    def notices(self, observations: Observations, *, ranked: bool) -> list[Notice]:
        """`ranked` is whether the measure is AUC."""
        method, count, notices = self.method, self.repeats[0].count, []
        if count < getattr(method, "k", 0):
            message = f"There are too few rows, groups or times for more than {count} folds."
            notices.append(Notice("fewer_folds", message, count=count))
        if isinstance(method, validation.KFold | validation.Holdout):
            notices += _about_dates(observations)
        return notices + (self.check_ranking() if ranked else [])

    def check_ranking(self) -> list[Notice]:
        held = [[each.counts(self._in_class(code))[1] for code in (0, 1)] for each in self.repeats]
        mixed = (np.min(held, axis=1) > 0).sum(axis=1)
        if mixed.min() < 2:
            raise InvalidRequest(
                "AUC needs two folds that each hold both classes. Use kfold with fewer folds, "
                "or log_loss.",
                "/measure",
            )
        if not (others := len(mixed) * self.repeats[0].count - int(mixed.sum())):
            return []
        message = f"AUC is the mean over the {mixed.sum()} folds that hold both classes."
        return [Notice("folds_without_auc", message, count=others)]

    def _partition(self, seed: int) -> Partition:
        method, keys, classes = self.method, self.keys, self.problem.classes
        n = self.problem.sample.design.n
        if isinstance(method, validation.KFold):
            return Partition(partitions.shuffled_folds(n, min(method.k, n), seed, classes))
        if isinstance(method, validation.Holdout):
            held = partitions.shuffled_share(n, method.fraction, seed, classes)
            if not 2 <= held.sum() < n:
                raise InvalidRequest(
                    f"That holds out {held.sum():,} of {n:,} rows. Hold out two, and leave one.",
                    "/validation/fraction",
                )
            return Partition(np.where(held, 0, NEVER))
        if keys is None:
            return Partition(np.arange(n))
        if isinstance(method, validation.TimeSeries):
            return _windows(keys, method)
        grouped = isinstance(method, validation.GroupFolds)
        if (count := len(keys.levels)) < 2:
            what = "group" if grouped else "fold"
            message = f"All rows that count are in one {what}. Use two or more."
            raise InvalidRequest(message, f"/validation/{what}s")
        if not isinstance(method, validation.GroupFolds):
            return Partition(keys.codes)
        strata = partitions.rarest_classes(keys.codes, classes)
        return Partition(
            partitions.shuffled_folds(count, min(method.k, count), seed, strata)[keys.codes]
        )

    def _check_classes(self, partition: Partition) -> None:
        given = self.keys if isinstance(self.method, validation.GivenFolds) else None
        for code, label in enumerate(self.classes or ()):
            trained, _ = partition.counts(self._in_class(code))
            if not trained.all():
                fold = (given.levels if given else range(partition.count))[int(trained.argmin())]
                raise InvalidRequest(
                    f"The training rows of fold {quoted(fold)} lack the class {quoted(label)}. "
                    "Spread the class over the folds, or use other folds.",
                    "/validation/folds" if given else "/validation",
                )

    def _in_class(self, code: int) -> Mask:
        return np.asarray(self.problem.classes == code)


def _windows(times: Labels, method: validation.TimeSeries) -> Partition:
    distinct = len(times.levels)
    if (k := min(method.k, distinct - 1)) < 2:
        message = f"There are {distinct} distinct times, and two windows need three. Send more."
        raise InvalidRequest(message, "/validation/order")
    if (before := distinct - distinct // (k + 1) * k) <= method.gap:
        raise InvalidRequest(
            f"Only {before:,} distinct times come before the first of {k} windows, so this gap "
            "leaves it nothing to train on. Use a smaller gap, or a smaller k.",
            "/validation/gap",
        )
    return partitions.expanding_windows(times.codes, k, method.gap)


def _check_no_lone_class(task: Task, classes: Indices) -> None:
    assert task.classes
    for code in np.flatnonzero(np.bincount(classes) == 1).tolist():
        raise task.selection.observations.targets[0].site.refusal(
            f"Class {quoted(task.classes[code])} has only this row, so the fit that holds it out "
            "would never see the class. Send more rows of it, or use /v1/fit.",
            task.selection.rows[classes == code][0],
        )


def _about_dates(observations: Observations) -> list[Notice]:
    frame, used = observations.frame, set(observations.inputs)
    dates = [name for name in frame.names if name not in used and frame.holds_dates(name)]
    if not dates:
        return []
    message = (
        f"The table has times in {quoted(dates[0])}, and shuffled folds train on the future. "
        'If the model is to forecast, validate with "time_series".'
    )
    return [Notice("time_ignored", message, dates[0])]
