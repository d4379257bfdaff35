"""Put each row in a fold, and check that the folds can be fitted and scored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import Indices
from ridged.compute.splits import shuffled_folds
from ridged.errors import InvalidRequest, quoted
from ridged.notices import Notice
from ridged.operations.task import Task
from ridged.schemas.requests import CvRequest
from ridged.schemas.validation import GivenFolds, KFold
from ridged.tables.columns import Column, Labels
from ridged.tables.frames import Frame, Site
from ridged.tables.observations import Observations


@dataclass(frozen=True)
class Folding:
    folds: Labels  # of the rows that count
    notices: list[Notice]


def assign_folds(request: CvRequest, task: Task) -> Folding:
    sample, method, notices = task.problem.sample, request.validation, []
    n = sample.design.n
    if n < 2:
        raise InvalidRequest("Validation needs two rows that count. Send more.", "/data")
    if isinstance(method, GivenFolds):
        folds = _given(method, task)
    elif isinstance(method, KFold):
        k, seed = min(method.k, n), request.seed if method.seed is None else method.seed
        folds = Labels(shuffled_folds(n, k, seed, sample.y if task.classes else None), range(k))
        seen = task.selection.observations
        notices += _about_dates(seen.frame, seen.inputs)
        if k < method.k:
            message = f"There are only {n} rows, so each is a fold."
            notices.append(Notice("fewer_folds", message, count=k))
    else:
        folds = Labels(sample.rows, range(n))
    if task.classes:
        notices += _check_classes(folds, task, ranked=request.measure_name == "auc")
    return Folding(folds, notices)


def _about_dates(frame: Frame, inputs: Sequence[str]) -> list[Notice]:
    used = set(inputs)
    dates = [name for name in frame.names if name not in used and frame.holds_dates(name)]
    if not dates:
        return []
    message = (
        f"The table has times in {quoted(dates[0])}, and shuffled folds train on the future. "
        "If the model is to forecast, the errors are too hopeful: give folds that follow the times."
    )
    return [Notice("time_ignored", message, dates[0])]


def _given(method: GivenFolds, task: Task) -> Labels:
    at, rows = "/validation/folds", task.selection.rows
    folds = per_row(method.folds, task.selection.observations, rows, at, "fold").as_labels()
    if len(folds.levels) < 2:
        raise InvalidRequest("All rows that count are in one fold. Use two or more.", at)
    return folds


def per_row(
    given: Column | str, observations: Observations, rows: Indices, at: str, what: str
) -> Column:
    """The values of `rows` in a named column, or in a list with one for each row sent."""
    frame, site = observations.frame, Site.array(at)
    if isinstance(given, str):
        site, given = frame.site(given)._replace(column=at), frame.labels(given)
    elif len(given) == len(observations.rows):  # only those that `where` keeps
        rows = observations.rows.searchsorted(rows)
    elif len(given) != frame.rows:
        raise site.refusal(
            f"There are {len(given):,} values for {len(observations.rows):,} rows. "
            "Give one per row."
        )
    if (column := given.take(rows)).missing.any():
        raise site.refusal(f"This row has no {what}. Give it one.", rows[column.missing.argmax()])
    return column


def _check_classes(folds: Labels, task: Task, *, ranked: bool) -> list[Notice]:
    assert task.classes
    y, selection = task.problem.sample.y, task.selection
    counts = [np.bincount(folds.codes[y == code], minlength=len(folds.levels)) for code in (0, 1)]
    for code, (label, per_fold) in enumerate(zip(task.classes, counts, strict=True)):
        if per_fold.sum() == 1:
            assert selection.observations.target
            raise selection.observations.target.site.refusal(
                f"Class {quoted(label)} has only this row, so the fit that holds it out would "
                "never see the class. Send more rows of it, or use /v1/fit.",
                selection.rows[y == code][0],
            )
        if per_fold.max() == per_fold.sum():
            raise InvalidRequest(
                f"Fold {quoted(folds.levels[int(per_fold.argmax())])} holds every row of class "
                f"{quoted(label)}, so its training rows lack it. Spread the class over folds.",
                "/validation/folds",
            )
    mixed = int((np.minimum(*counts) > 0).sum())
    if not ranked or mixed == len(folds.levels):
        return []
    if mixed < 2:
        raise InvalidRequest(
            "AUC needs two folds that each hold both classes. Use fewer folds, or log_loss.",
            "/measure",
        )
    message = f"AUC is the mean over the {mixed} folds that hold both classes."
    return [Notice("folds_without_auc", message, count=len(folds.levels) - mixed)]
