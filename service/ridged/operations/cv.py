"""The validation curve, and the refit at the λ that it selects."""

from functools import partial
from typing import Any

import numpy as np

from ridged.compute import operating
from ridged.compute.arrays import Floats
from ridged.compute.curve import Curve
from ridged.compute.grid import AUTOMATIC_COUNT
from ridged.compute.partitions import NEVER
from ridged.compute.tuning import MOST_ADDED, Validator
from ridged.notices import Notice
from ridged.operations import inferring
from ridged.operations.choosing import Procedure
from ridged.operations.context import Context
from ridged.operations.diagnostics import Evidence
from ridged.operations.fit import fitted, model_numbers
from ridged.operations.folding import Folding
from ridged.operations.path import asked_lambdas, path_numbers, traced
from ridged.operations.saving import save_if_asked
from ridged.operations.scoring import predictions
from ridged.operations.task import Task
from ridged.schemas.answers import CvAnswer, ErrorCurve
from ridged.schemas.requests import CvRequest


def run(request: CvRequest, context: Context) -> CvAnswer:
    """Cross-validate a grid of λ, then refit all rows at the selected one.

    Each fold's error is what a fit to its training rows alone would give: means, scales and
    imputed values never see the held-out rows.
    """
    task, answer, evidence = tuned(request, context)
    save_if_asked(request, task, answer.root, evidence, context)
    return answer


def tuned(request: CvRequest, context: Context) -> tuple[Task, CvAnswer, Evidence]:
    lambdas, task = asked_lambdas(request, context), Task.of(request, context)
    folding, measure = Folding.of(request.validation, request.seed, task), request.scoring
    _admit(request, context, task, folding, lambdas)
    notices = folding.notices(task.selection.observations, ranked=not measure.loss)
    with task.naming_errors(folding.fold_names):
        procedure = Procedure(request, measure, lambdas)
        validator = folding.validator(keep_errors="fold_errors" in request.include)
        choice = procedure.choose(validator)
        curve = choice.curve
        answer: dict[str, Any] = fitted(task, validator.solver, choice.penalty, request) | {
            **{name: getattr(curve, name) for name in ("lambdas", *ErrorCurve.model_fields)},
            "measure": measure.name,
            "per_target": choice.per_target,
        }
        answer["warnings"] += notices + about_edge(curve, automatic=lambdas is None)
        if "path" in request.include:
            vif = "vif" in request.include
            answer["path"] = traced(task, validator.solver, curve.lambdas, measure, vif=vif).root
        if "fold_errors" in request.include:
            answer["fold_errors"] = curve.fold_errors
        if {"predictions", "curves"} & set(request.include):
            predictors = _predictors(validator, choice.penalty)
        if "predictions" in request.include:
            answer |= _out_of_fold(task, folding, predictors)
        if "curves" in request.include:
            answer["curves"], about_curves = _curves(task, folding, predictors)
            answer["warnings"] += about_curves
        if "nested" in request.include:
            answer["nested"] = procedure.nested(folding)
    out_of_fold = partial(_predictors, validator, choice.penalty)
    evidence = Evidence(validator.solver, out_of_fold, folding.size()[0])
    return task, CvAnswer.model_validate(answer), evidence


def _admit(
    request: CvRequest, context: Context, task: Task, folding: Folding, lambdas: Floats | None
) -> None:
    count = AUTOMATIC_COUNT + MOST_ADDED if lambdas is None else len(lambdas)
    fits, folds = folding.size()
    sizes = {
        "path": path_numbers(task, count),
        "vif": count * len(task.names),
        "curves": operating.MOST_NUMBERS * task.outputs,
        "fold_errors": folds * count,
        "predictions": (3 + task.outputs) * len(task.selection.observations.rows),
    }
    numbers = model_numbers(task) + (1 + 2 * task.outputs) * count
    numbers += sum(sizes.get(part, 0) for part in set(request.include))
    runs = 1 + ("nested" in request.include) * (10 if folding.is_closed else fits)
    flops = runs * task.flops(lambdas=count, folds=fits)
    if "vif" in request.include:
        inferring.require_factorisation(task)
        flops += inferring.flops(task, fits=count)
    context.admit(flops=flops, answer_numbers=numbers)
    inferring.admit(request, task, context)


def about_edge(curve: Curve, *, automatic: bool) -> list[Notice]:
    if not curve.edge:
        return []
    end, meaning = ("smallest", "a smaller one gains nothing, or cannot be solved exactly")
    if curve.edge > 0:
        end, meaning = ("largest", "no fit beats the most heavily shrunk one on this measure")
    advice = (
        f"The grid was followed as far as it usefully goes: {meaning}."
        if automatic
        else "A better one may lie beyond it: widen the grid, or leave it out."
    )
    return [Notice("optimum_at_grid_edge", f"The best λ is the grid's {end}. {advice}")]


def _predictors(validator: Validator, penalty: float | list[float]) -> Floats:
    if not isinstance(penalty, list):
        return validator.predictors(penalty)
    predictors = {own: validator.predictors(own) for own in set(penalty)}
    return np.array([predictors[own][target] for target, own in enumerate(penalty)])


def _curves(task: Task, folding: Folding, predictors: Floats) -> tuple[object, list[Notice]]:
    sample, held = task.problem.sample, folding.repeats[0].fold_of_row != NEVER
    rows = sample.y[..., held], sample.weights[held], predictors[..., held]
    if sample.outputs:
        each = operating.against_the_rest(*rows)
    else:
        each = [operating.curves(*rows, task.decision)]
    message = "Some `curves` are null: the held-out rows lack a class."
    notices = [] if all(each) else [Notice("undefined_metric", message)]
    return each if sample.outputs else each[0], notices


def _out_of_fold(task: Task, folding: Folding, predictors: Floats) -> dict[str, list[Any]]:
    sent, fold_of_row = task.selection.observations.rows, folding.repeats[0].fold_of_row
    held, names = fold_of_row != NEVER, folding.fold_names
    places = sent.searchsorted(task.selection.rows[held]).tolist()

    def per_row_sent(values: list[Any]) -> list[Any]:
        spread: list[Any] = [None] * len(sent)
        for row, value in zip(places, values, strict=True):
            spread[row] = value
        return spread

    predicted = predictions(predictors[..., held], task.target, task.decision)
    parts = {name: part.tolist() for name, part in predicted.items()}
    parts["folds"] = [names[fold] for fold in fold_of_row[held].tolist()]
    return {name: per_row_sent(values) for name, values in parts.items()}
