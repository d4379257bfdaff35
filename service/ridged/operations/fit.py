"""One model."""

from typing import Any

import numpy as np

from ridged.compute.grid import lambda_for_df, lambda_for_norm
from ridged.compute.problem import Sample
from ridged.compute.solution import Solution
from ridged.compute.solver import Solver, fit_at, make_solver
from ridged.errors import InvalidRequest, Unreachable
from ridged.operations import findings, inferring
from ridged.operations.context import Context
from ridged.operations.diagnostics import Evidence
from ridged.operations.intake import Intake
from ridged.operations.saving import save_if_asked
from ridged.operations.scoring import Metrics, output_names, scored
from ridged.operations.task import Task
from ridged.schemas.answers import FitAnswer
from ridged.schemas.requests import CvRequest, FitRequest
from ridged.tables.targets import Quantities

_SEARCH_FITS = 30  # about how many λ the search for a size tries


def run(request: FitRequest, context: Context) -> FitAnswer:
    """Fit ridge or ridge-logistic regression at one λ, and score it on `data` and on `test`.

    Give λ itself, the effective degrees of freedom, or a bound on the coefficients' squared norm.
    Coefficients come back both in the data's units and per standard deviation.
    """
    task = Task.of(request, context)
    tried = _SEARCH_FITS if request.lambda_ is None else 1
    context.admit(flops=task.flops(lambdas=tried), answer_numbers=model_numbers(task))
    inferring.admit(request, task, context)
    with task.naming_errors():
        solver = make_solver(task.problem)
        penalty = _lambda(request, task, solver)
        answer = FitAnswer.model_validate(fitted(task, solver, penalty, request))
    save_if_asked(request, task, answer.root, Evidence(solver), context)
    return answer


def model_numbers(task: Task) -> int:
    return (4 + 2 * task.outputs) * len(task.names)


def fitted(
    task: Task,
    solver: Solver,
    penalty: float | list[float],
    request: FitRequest | CvRequest | None = None,
) -> dict[str, Any]:
    """The fields of a fit's answer, with whatever of its uncertainty the request needs."""
    fit, lambdas, sample = fit_at(solver, penalty), np.ravel(penalty), task.problem.sample
    solution = fit.solution.on(sample.design)
    training = _metrics(task, sample, fit.solution)
    notices = task.notices + findings.about_design(task.selection.encoding, solver, lambdas)
    notices += findings.about_metrics(training, "training")
    test = None
    if task.test:
        test = _metrics(task, task.test, solution.on(task.test.design))
        notices += findings.about_metrics(test, "test")
    df = fit.df.tolist() if isinstance(penalty, list) else fit.df[0]
    model = _model(task, solution) | {"lambda": penalty, "df": df}
    uncertain, about_inference = inferring.inferred(request, task, solver, solution, lambdas)
    return uncertain | {
        "family": task.problem.family,
        "model": model,
        "training": training,
        "test": test,
        "warnings": notices + about_inference,
    }


def _lambda(request: FitRequest, task: Task, solver: Solver) -> float | list[float]:
    try:
        if request.df:
            return lambda_for_df(solver, request.df)
        if request.max_squared_norm:
            return lambda_for_norm(solver, request.max_squared_norm)
    except Unreachable as error:
        raise InvalidRequest(error.detail, "/df" if request.df else "/max_squared_norm") from None
    assert request.lambda_ is not None
    if isinstance(request.lambda_, list) and len(request.lambda_) != task.outputs:
        message = f"There are {task.outputs:,} targets. Give one λ for each, or one for all."
        raise InvalidRequest(message, "/lambda")
    return request.lambda_


def _model(task: Task, solution: Solution) -> dict[str, Any]:
    scaling, (intercepts, coefficients) = solution.space.scaling, solution.in_original_units()
    model = output_names(task.target) | {
        "features": task.names,
        "intercepts" if intercepts.ndim > 1 else "intercept": intercepts[..., 0] + 0.0,
        "coefficients": coefficients[..., 0],
        "standardized_coefficients": solution.coordinates[..., 0],
        "means": scaling.means,
        "scales": scaling.scales,
        "inputs": _inputs(task.intake),
        "basis": task.basis,
    }
    if isinstance(task.target, Quantities):
        return model | {"target_transform": task.target.transform}
    return model | {"threshold": task.decision.threshold}


def _inputs(intake: Intake) -> list[dict[str, Any]]:
    encoding = intake.encoding
    lows, highs = np.ma.masked_invalid([intake.lows, intake.highs]).tolist()
    inputs = {
        name: {"name": name, "type": "numeric", "min": low, "max": high}
        for name, low, high in zip(encoding.numeric, lows, highs, strict=True)
    }
    for name, coding in encoding.codings.items():
        inputs[name] = {"name": name, "type": "categorical", "levels": coding.levels}
    return [inputs[name] for name in encoding.inputs]


def _metrics(task: Task, sample: Sample, solution: Solution) -> Metrics:
    predictor = solution.predict(sample.rows)[..., 0] + sample.offset
    return scored(sample, predictor, task.target, task.decision)
