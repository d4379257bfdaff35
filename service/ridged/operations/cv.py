"""The validation curve, and the refit at the λ that it selects."""

from collections.abc import Sequence
from typing import Any

from ridged.compute.curve import Curve
from ridged.compute.folds import Folds
from ridged.compute.grid import AUTOMATIC_COUNT
from ridged.compute.leave_one_out import LeaveOneOut
from ridged.compute.measures import Measure
from ridged.compute.tuning import MOST_ADDED, Validator, cross_validate
from ridged.notices import Notice
from ridged.operations.context import Context
from ridged.operations.fit import fitted, model_numbers
from ridged.operations.folding import assign_folds
from ridged.operations.path import asked_lambdas, path_numbers, traced
from ridged.operations.saving import save_if_asked
from ridged.operations.scoring import predictions
from ridged.operations.task import Task
from ridged.schemas.answers import CvAnswer
from ridged.schemas.requests import CvRequest
from ridged.tables.columns import Labels


def run(request: CvRequest, context: Context) -> CvAnswer:
    """Cross-validate a grid of λ, then refit all rows at the selected one.

    Each fold's error is what a fit to its training rows alone would give: means, scales and
    imputed values never see the held-out rows.
    """
    task, answer = tuned(request, context)
    save_if_asked(request, task, answer.root, context)
    return answer


def tuned(request: CvRequest, context: Context) -> tuple[Task, CvAnswer]:
    lambdas, task = asked_lambdas(request, context), Task.of(request, context)
    folding = assign_folds(request, task)
    folds, measure = folding.folds, Measure.named(request.measure_name, task.decision)
    count = AUTOMATIC_COUNT + MOST_ADDED if lambdas is None else len(lambdas)
    _admit(request, context, task, len(folds.levels), count)
    with task.naming_errors(folds.levels):
        validator = _validator(request, task, folds)
        curve = cross_validate(validator, measure, lambdas)
        selected = curve.lambda_min if request.select == "min" else curve.lambda_1se
        answer: dict[str, Any] = fitted(task, validator.solver, selected) | {
            "lambdas": curve.lambdas,
            "measure": measure.name,
            "mean": curve.mean,
            "standard_error": curve.standard_error,
            "lambda_min": curve.lambda_min,
            "lambda_1se": curve.lambda_1se,
        }
        answer["warnings"] += folding.notices + _about_edge(curve, automatic=lambdas is None)
        if "path" in request.include:
            answer["path"] = traced(task, validator.solver, curve.lambdas, measure)
        if "fold_errors" in request.include:
            answer["fold_errors"] = curve.fold_errors
        if "predictions" in request.include:
            answer |= _out_of_fold(task, folds, validator, selected)
    return task, CvAnswer.model_validate(answer)


def _admit(request: CvRequest, context: Context, task: Task, folds: int, lambdas: int) -> None:
    sizes = {
        "path": path_numbers(task, lambdas),
        "fold_errors": folds * lambdas,
        "predictions": 4 * len(task.selection.observations.rows),
    }
    numbers = model_numbers(task) + 3 * lambdas + sum(sizes[part] for part in set(request.include))
    refits = 2 if request.validation.method == "loo" else folds
    context.admit(flops=task.flops(lambdas=lambdas, folds=refits), answer_numbers=numbers)


def _validator(request: CvRequest, task: Task, folds: Labels) -> Validator:
    if request.validation.method == "loo":
        return LeaveOneOut(task.problem, keep_errors="fold_errors" in request.include)
    return Folds(task.problem, folds.codes)


def _about_edge(curve: Curve, *, automatic: bool) -> list[Notice]:
    if not curve.edge:
        return []
    end, meaning = ("smallest", "the data needs next to no penalty")
    if curve.edge > 0:
        end, meaning = ("largest", "no fit beats the most heavily shrunk one on this measure")
    advice = (
        f"The grid was followed as far as it usefully goes: {meaning}."
        if automatic
        else "A better one may lie beyond it: widen the grid, or leave it out."
    )
    return [Notice("optimum_at_grid_edge", f"The best λ is the grid's {end}. {advice}")]


def _out_of_fold(
    task: Task, folds: Labels, validator: Validator, penalty: float
) -> dict[str, list[Any]]:
    sent = task.selection.observations.rows

    def per_row_sent(values: Sequence[Any]) -> list[Any]:
        spread: list[Any] = [None] * len(sent)
        for row, value in zip(sent.searchsorted(task.selection.rows).tolist(), values, strict=True):
            spread[row] = value
        return spread

    predicted = predictions(validator.predictors(penalty), task.target, task.decision)
    parts = {"folds": folds.tolist()} | {name: part.tolist() for name, part in predicted.items()}
    return {name: per_row_sent(values) for name, values in parts.items()}
