"""Least squares, ridge, lasso and best subset, side by side."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from ridged.compute.curve import Curve
from ridged.compute.folds import Folds
from ridged.compute.grid import AUTOMATIC_COUNT, lambda_for_df
from ridged.compute.lasso import Lasso, lasso_flops
from ridged.compute.measures import Measure
from ridged.compute.routes.iterative import WHY_ITERATIVE
from ridged.compute.selecting import Selector
from ridged.compute.solver import Solver
from ridged.compute.subsets import MOST_CANDIDATES, BestSubset, mirrored, subset_flops
from ridged.compute.tuning import MOST_ADDED, cross_validate, extended
from ridged.errors import InvalidRequest, Unreachable, pointer
from ridged.notices import Notice
from ridged.operations.context import Context
from ridged.operations.cv import about_edge
from ridged.operations.fit import fitted, model_numbers
from ridged.operations.folding import Folding
from ridged.operations.inferring import is_iterative
from ridged.operations.task import Task
from ridged.schemas.compare import CompareAnswer, CompareRequest, Contender, MethodName

_SELECTORS: dict[MethodName, type[Selector]] = {"lasso": Lasso, "best_subset": BestSubset}


def run(request: CompareRequest, context: Context) -> CompareAnswer:
    """Tune least squares, ridge, lasso and best subset on the same folds, and refit each.

    The lasso meets its optimality conditions to rounding. Best subset is exact, for up to 25
    features. A method that has `lambda`, `df` or `size` is scored at that value, and not tuned.
    """
    task = Task.of(request, context)
    contenders, notices = _contenders(request, task)
    if is_iterative(task) and any(each.method != "ridge" or each.df for each in contenders):
        task = _made_dense(task, context)
    folding = Folding.of(request.validation, request.seed, task)
    _admit(context, task, folding, contenders)
    notices += folding.notices(task.selection.observations, ranked=False)
    folds = folding.validator()
    assert isinstance(folds, Folds)
    penalties = [_stated_penalty(each, folds.solver, at) for at, each in enumerate(contenders)]
    results = [
        _result(request, task, folds, each.method, penalty)
        for each, penalty in zip(contenders, penalties, strict=True)
    ]
    notices += [notice for result in results for notice in result["warnings"]]
    return CompareAnswer.model_validate(
        {
            "features": task.names,
            "measure": request.measure,
            "results": results,
            "warnings": list(dict.fromkeys(notices)),
        }
    )


def _candidates(task: Task) -> int:
    return int(np.count_nonzero(task.problem.factors))


def _contenders(request: CompareRequest, task: Task) -> tuple[list[Contender], list[Notice]]:
    count = _candidates(task)
    too_wide = (
        f"Best subset searches at most {MOST_CANDIDATES} features, and there are {count:,}, "
        "counting each indicator. Name fewer in `features`, or use the lasso."
    )
    for index, each in enumerate(request.methods or ()):
        if each.method == "best_subset" and count > MOST_CANDIDATES:
            raise InvalidRequest(too_wide, pointer("methods", index, "method"))
        if (each.size or 0) > count:
            message = f"There are {count} features to choose from. Ask for at most that many."
            raise InvalidRequest(message, pointer("methods", index, "size"))
    if is_iterative(task) and not request.methods:
        message = (
            f"{WHY_ITERATIVE}, which only ridge can be, so the other methods were left out. "
            "To have it made dense for least_squares or lasso, name them in `methods`."
        )
        return [Contender(method="ridge")], [Notice("method_skipped", message)]
    contenders = request.methods or [Contender(method=name) for name in get_args(MethodName)]
    if request.methods or count <= MOST_CANDIDATES:
        return contenders, []
    others = [each for each in contenders if each.method != "best_subset"]
    return others, [Notice("method_skipped", f"best_subset was left out. {too_wide}")]


def _made_dense(task: Task, context: Context) -> Task:
    sample = task.problem.sample
    cells = sample.design.n * sample.design.p
    remedy = "Only ridge without `df` keeps data sparse. Ask for that, or use fewer columns."
    context.limits.check("max_cells", cells, "rows × columns", remedy)
    context.admit_cells(cells)
    dense = replace(sample, design=sample.design.dense())
    return replace(task, problem=replace(task.problem, sample=dense))


def _admit(context: Context, task: Task, folding: Folding, contenders: list[Contender]) -> None:
    count, (fits, _) = AUTOMATIC_COUNT + MOST_ADDED + 1, folding.size()
    design = task.problem.sample.design
    searches = {
        "lasso": lasso_flops(design.n, design.p),
        "best_subset": subset_flops(min(_candidates(task), MOST_CANDIDATES)),
    }
    shared = task.flops(lambdas=count, folds=fits)
    context.admit(
        flops=sum(shared + (fits + 1) * searches.get(each.method, 0) for each in contenders),
        answer_numbers=len(contenders) * (model_numbers(task) + 3 * count),
        remedy="Use fewer methods, folds, rows or columns.",
    )


def _stated_penalty(contender: Contender, ridge: Solver, index: int) -> float | None:
    """None for a method that is to be tuned."""
    if contender.method == "least_squares":
        return 0.0
    if contender.size is not None:
        return mirrored(float(contender.size))
    try:
        return lambda_for_df(ridge, contender.df) if contender.df else contender.lambda_
    except Unreachable as error:
        raise InvalidRequest(error.detail, pointer("methods", index, "df")) from None


def _result(
    request: CompareRequest, task: Task, folds: Folds, method: MethodName, stated: float | None
) -> dict[str, Any]:
    if method in _SELECTORS:
        folds = folds.solved_by(_SELECTORS[method])
    curve, by_size = _curve(folds, request.scoring, stated), method == "best_subset"
    penalty = curve.selected(request.select)
    fit, chosen = fitted(task, folds.solver, penalty), (curve.lambdas == penalty).argmax()
    if not by_size:
        edges = about_edge(curve, automatic=True)
        fit["warnings"] += [replace(edge, message=f"{method}: {edge.message}") for edge in edges]
    tried = {
        "values": mirrored(curve.lambdas) if by_size else curve.lambdas,
        "mean": curve.mean,
        "standard_error": curve.standard_error,
    }
    return {
        **fit,
        **fit["model"],
        "method": method,
        "lambda": None if by_size else penalty,
        "size": int(mirrored(penalty)) if by_size else None,
        "cv": {"mean": curve.mean[chosen], "standard_error": curve.standard_error[chosen]},
        "curve": tried if stated is None else None,
    }


def _curve(folds: Folds, measure: Measure, stated: float | None) -> Curve:
    if stated is not None:
        return cross_validate(folds, measure, np.array([stated]))
    if isinstance(folds.solver, BestSubset):
        return cross_validate(folds, measure, folds.solver.grid())
    if not isinstance(folds.solver, Lasso):
        return cross_validate(folds, measure, None)
    curve = extended(folds, measure, cross_validate(folds, measure, folds.solver.grid()))
    return curve.then(_curve(folds, measure, 0.0)) if curve.edge < 0 else curve  # the path's end
