"""The fit at each of a list of λ."""

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.grid import AUTOMATIC_COUNT, automatic_grid
from ridged.compute.inference import inflation
from ridged.compute.measures import Measure
from ridged.compute.solver import Solver, fit_path, make_solver
from ridged.notices import Notice
from ridged.operations import findings, inferring
from ridged.operations.context import Context
from ridged.operations.scoring import in_target_units, output_names
from ridged.operations.task import Task
from ridged.schemas.answers import PathAnswer
from ridged.schemas.requests import PathRequest


def run(request: PathRequest, context: Context) -> PathAnswer:
    """Fit all rows at each λ of a grid, for a coefficient trace.

    Every λ is solved, never interpolated. Each comes with its error on `data` and on `test`.
    """
    lambdas, task = asked_lambdas(request, context), Task.of(request, context)
    count = AUTOMATIC_COUNT if lambdas is None else len(lambdas)
    if vif := "vif" in request.include:
        inferring.require_factorisation(task)
    context.admit(
        flops=task.flops(lambdas=count) + vif * inferring.flops(task, fits=count),
        answer_numbers=path_numbers(task, count) + vif * count * len(task.names),
    )
    with task.naming_errors():
        solver = make_solver(task.problem)
        lambdas = automatic_grid(solver) if lambdas is None else lambdas
        return traced(task, solver, lambdas, request.scoring, vif=vif)


def asked_lambdas(request: PathRequest, context: Context) -> Floats | None:
    """None for the automatic grid."""
    grid = request.grid
    count = grid.count if grid else len(request.lambdas or ())
    context.limits.check("max_lambdas", count, "values of λ", "Use a coarser grid.")
    if grid:
        return np.geomspace(grid.max, grid.min, grid.count)
    return np.array(request.lambdas) if request.lambdas else None


def path_numbers(task: Task, lambdas: int) -> int:
    return ((2 * len(task.names) + 1) * task.outputs + 4) * lambdas


def traced(
    task: Task, solver: Solver, lambdas: Floats, measure: Measure, *, vif: bool = False
) -> PathAnswer:
    fit, sample, test = fit_path(solver, lambdas), task.problem.sample, task.test
    solution = fit.solution.on(sample.design)
    intercepts, coefficients = solution.in_original_units()
    measure = in_target_units(measure, task.target)
    notices = task.notices + findings.about_design(task.selection.encoding, solver, lambdas)
    test_errors = measure.score(test, test.rows, solution.on(test.design)) if test else None
    if test and measure.name == "auc" and np.ptp(test.y) == 0:
        message = "`auc` is undefined on the test data: it holds one class."
        test_errors, notices = None, [*notices, Notice("undefined_metric", message)]
    factors = inflation(solver.route, fit.solution, lambdas) if vif else None
    if factors is not None and task.classes and np.isnan(factors).all(axis=1).any():
        message = f"`vif` is null at some λ. {inferring.NO_CURVATURE}"
        notices.append(Notice("undefined_inference", message))
    return PathAnswer.model_validate(
        {
            "family": task.problem.family,
            "lambdas": lambdas,
            "df": fit.df,
            "features": task.names,
            **output_names(task.target),
            "intercepts": intercepts.T,
            "coefficients": np.moveaxis(coefficients, -1, 0),
            "standardized_coefficients": np.moveaxis(solution.coordinates, -1, 0),
            "measure": measure.name,
            "training_errors": measure.score(sample, sample.rows, fit.solution),
            "test_errors": test_errors,
            "vif": factors,
            "warnings": notices,
        }
    )
