"""Put each row in a fold, and check that the folds can be fitted and scored."""

from dataclasses import dataclass

import numpy as np

from ridged.compute.splits import shuffled_folds
from ridged.errors import InvalidRequest, quoted
from ridged.notices import Notice
from ridged.operations.task import Task
from ridged.schemas.requests import CvRequest
from ridged.schemas.validation import GivenFolds, KFold
from ridged.tables.columns import Labels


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
        if k < method.k:
            message = f"There are only {n} rows, so each is a fold."
            notices.append(Notice("fewer_folds", message, count=k))
    else:
        folds = Labels(sample.rows, range(n))
    if task.classes:
        notices += _check_classes(folds, task, ranked=request.measure_name == "auc")
    return Folding(folds, notices)


def _given(method: GivenFolds, task: Task) -> Labels:
    rows, sent, at = (
        task.selection.rows,
        len(task.selection.observations.features),
        "/validation/folds",
    )
    if len(method.folds) != sent:
        raise InvalidRequest(
            f"There are {len(method.folds):,} labels for {sent:,} rows. Give one per row.", at
        )
    folds = method.folds.take(rows).as_labels()
    if folds.missing.any():
        raise InvalidRequest("This row has no fold. Give it one.", f"{at}/{rows[folds.missing][0]}")
    if len(folds.levels) < 2:
        raise InvalidRequest("All rows that count are in one fold. Use two or more.", at)
    return folds


def _check_classes(folds: Labels, task: Task, *, ranked: bool) -> list[Notice]:
    assert task.classes
    y, selection = task.problem.sample.y, task.selection
    counts = [np.bincount(folds.codes[y == code], minlength=len(folds.levels)) for code in (0, 1)]
    for code, (label, per_fold) in enumerate(zip(task.classes, counts, strict=True)):
        if per_fold.sum() == 1:
            row = int(selection.rows[y == code][0])
            raise InvalidRequest(
                f"Class {quoted(label)} has only row {row}, so the fit that holds it out would "
                "never see the class. Send more rows of it, or use /v1/fit.",
                selection.observations.places.role("target", row),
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
