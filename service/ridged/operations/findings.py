"""Warnings about the data, and about what a fit found in it."""

import numpy as np

from ridged.compute.arrays import Floats, Mask
from ridged.compute.design import Design
from ridged.compute.metrics import Classification
from ridged.compute.routes.iterative import WHY_ITERATIVE, Iterative
from ridged.compute.solver import Solver, undetermined
from ridged.compute.splits import WHOLE
from ridged.notices import Notice, per_column
from ridged.operations.scoring import Metrics
from ridged.tables import suspicions
from ridged.tables.columns import Numbers
from ridged.tables.encoding import Encoding
from ridged.tables.selection import Selection


def constant_features(names: list[str], varies: Mask, consequence: str) -> list[Notice]:
    columns = [(names[column], None) for column in np.flatnonzero(~varies)]
    return per_column(
        "constant_feature", columns, lambda name: f"{name} is constant, {consequence}"
    )


def imputations(selection: Selection) -> list[Notice]:
    numbers, names = selection.coded.numbers, selection.encoding.numeric
    return per_column(
        "missing_imputed",
        [(names[j], int(numbers.ranges.missing[j])) for j in numbers.incomplete.tolist()],
        lambda name: (
            f"Missing values of {name} in {selection.observations.part} were given the training "
            "rows' mean."
        ),
    )


def about_columns(selection: Selection) -> list[Notice]:
    numbers, names = selection.coded.numbers, selection.encoding.numeric
    notices = imputations(selection) + suspicions.missing_markers(names, numbers)
    targets = selection.observations.targets
    if y := {name: own.values for own, _, name in targets if isinstance(own, Numbers)}:
        notices += suspicions.missing_markers(
            list(y), Design(np.array([*y.values()]).T[selection.rows])
        )
    notices += suspicions.identifiers(names, numbers)
    return notices + suspicions.similar_levels(selection.encoding)


def about_design(encoding: Encoding, solver: Solver, lambdas: Floats) -> list[Notice]:
    scaling, intercept = solver.route.scalings[WHOLE], solver.route.problem.intercept
    notices = constant_features(encoding.features, scaling.active, "so its coefficient is 0.")
    unpenalised = (scaling.penalties == 0) | (lambdas.min() == 0)
    count = undetermined(solver, lambdas) - encoding.dependences(unpenalised, intercept=intercept)
    if count > 0:
        message = (
            "Some features are combinations of others, and at λ = 0 or with a penalty factor of 0 "
            "nothing chooses between them. Of the equally good fits, this is the smallest."
        )
        notices.append(Notice("rank_deficient", message, count=count))
    if isinstance(solver.route, Iterative):
        message = f"{WHY_ITERATIVE}, to an accuracy of 1e-6, and `df` is not computed."
        notices.append(Notice("solved_iteratively", message))
    return notices


def about_metrics(metrics: Metrics, part: str) -> list[Notice]:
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
