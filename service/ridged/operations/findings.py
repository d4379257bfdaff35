"""Warnings about what a fit found."""

import numpy as np

from ridged.compute.arrays import Floats, Mask
from ridged.compute.metrics import Classification, Regression
from ridged.compute.solver import Solver, undetermined
from ridged.compute.splits import WHOLE
from ridged.notices import Notice, per_column


def constant_features(names: list[str], varies: Mask, consequence: str) -> list[Notice]:
    columns = [(names[column], None) for column in np.flatnonzero(~varies)]
    return per_column(
        "constant_feature", columns, lambda name: f"{name} is constant, {consequence}"
    )


def about_design(names: list[str], solver: Solver, lambdas: Floats) -> list[Notice]:
    active = solver.route.scalings[WHOLE].active
    notices = constant_features(names, active, "so its coefficient is 0.")
    if count := undetermined(solver, lambdas):
        message = (
            "Some features are combinations of others, and at λ = 0 or with a penalty factor of 0 "
            "nothing chooses between them. Of the equally good fits, this is the smallest."
        )
        notices.append(Notice("rank_deficient", message, count=count))
    return notices


def about_metrics(metrics: Regression | Classification, part: str) -> list[Notice]:
    reasons = {
        "r2": "the target is constant",
        "auc": "it holds one class",
        "standard_error": "it has one row",
    }
    notices = [
        Notice("undefined_metric", f"`{name}` is undefined on the {part} data: {reason}.")
        for name, reason in reasons.items()
        if getattr(metrics, name, 0) is None
    ]
    if isinstance(metrics, Classification) and part == "training":
        confusion = metrics.confusion
        positive = confusion.true_positive + confusion.false_positive
        if not (positive and confusion.true_negative + confusion.false_negative):
            message = (
                "At this threshold the model gives every training row the same label. "
                "Its probabilities may still rank well: set `costs` or `threshold`."
            )
            notices.append(Notice("predicts_one_class", message))
    return notices
