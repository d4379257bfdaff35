"""A fit's uncertainty: what its answer shows, and what its saved model keeps."""

from typing import Any

import numpy as np

from ridged.compute import inference
from ridged.compute.arrays import Floats
from ridged.compute.inference import Estimate, Posterior
from ridged.compute.problem import LEAST_SQUARES
from ridged.compute.routes.iterative import WHY_ITERATIVE
from ridged.compute.solution import Solution
from ridged.compute.solver import Solver, undetermined
from ridged.compute.sparse import SparseDesign
from ridged.compute.splits import WHOLE
from ridged.errors import InvalidRequest
from ridged.notices import Notice
from ridged.operations.context import Context
from ridged.operations.task import Task
from ridged.schemas.requests import CvRequest, FitRequest

KEPT_UNASKED = 100_000  # numbers
_NO_NOISE = (
    "The fit leaves too few degrees of freedom to estimate the noise, so `inference` is null. "
    "Use a larger λ or more rows. Weights count as rows, so small ones need scaling up."
)
NO_CURVATURE = "The classes are so nearly separated that rounding hides the variances."


def admit(request: FitRequest | CvRequest, task: Task, context: Context) -> None:
    if "inference" in request.include:
        require_factorisation(task)
        context.admit(
            flops=flops(task, fits=1),
            answer_numbers=_size(task) if request.save else 3 * task.outputs * len(task.names),
            remedy="Leave out `inference`, or use fewer features.",
        )
        context.admit_cells(_size(task) // 2)


def is_iterative(task: Task) -> bool:
    return isinstance(task.problem.sample.design, SparseDesign)


def require_factorisation(task: Task) -> None:
    if is_iterative(task):
        raise InvalidRequest(
            f"{WHY_ITERATIVE}, without the factorisation that `inference` and `vif` need. "
            "Leave them out, or use fewer columns or levels.",
            "/include",
        )


def flops(task: Task, *, fits: int) -> float:
    design, blocks = task.problem.sample.design, _blocks(task)
    side = min(design.n, design.p) * blocks
    if task.problem.family in LEAST_SQUARES:
        return 2.0 * design.p * side * (side + fits)
    return fits * (4.0 * (design.n + design.p * blocks) + 15 * side) * side**2


def inferred(
    request: FitRequest | CvRequest | None,
    task: Task,
    solver: Solver,
    solution: Solution,
    lambdas: Floats,
) -> tuple[dict[str, Any], list[Notice]]:
    """The answer's `inference` and `uncertainty`, where they are wanted."""
    if request is None:
        return {}, []
    asked = "inference" in request.include
    if not (asked or (request.save and _size(task) <= KEPT_UNASKED and not is_iterative(task))):
        return {}, []
    found = inference.estimate(solver.route, solution, lambdas)
    active, intercept = solver.route.scalings[WHOLE].active, task.problem.intercept
    unseen = undetermined(solver, np.zeros(1))
    unseen = max(unseen - task.selection.encoding.dependences(active, intercept=intercept), 0)
    parts = {"uncertainty": _kept(found.posterior, unseen) if found and request.save else None}
    if not asked:
        return parts, []
    shown = _shown(found, solution, request.level) if found else None
    notices = about_null_space(unseen)
    if not shown:
        message = _NO_NOISE if task.classes is None else f"{NO_CURVATURE} Use a larger λ."
        notices = [Notice("undefined_inference", message)]
    return parts | {"inference": {"level": request.level, **(shown or {})}}, notices


def about_null_space(count: int) -> list[Notice]:
    message = (
        "The training rows say nothing about some combinations of the features. Intervals leave "
        "those out, and are too narrow wherever they matter, as with more features than rows."
    )
    return [Notice("undetermined_directions", message, count=count)] if count else []


def _blocks(task: Task) -> int:
    return task.outputs if task.problem.family == "multinomial" else 1


def _size(task: Task) -> int:
    design = task.problem.sample.design
    return inference.estimated_size(design.n, design.p, _blocks(task))


def _shown(found: Estimate, solution: Solution, level: float) -> dict[str, Any] | None:
    posterior, scaling = found.posterior, solution.space.scaling
    origin, units = -scaling.means / scaling.scales, np.append(1, scaling.scales)
    intercepts, coefficients = solution.in_original_units()
    estimates = np.concatenate([intercepts, coefficients[..., 0]], axis=-1)
    errors = posterior.deviations(origin, found.shares) / units
    reach = posterior.quantile(level) * posterior.deviations(origin) / units
    if not np.isfinite(reach).all():
        return None
    errors, reach = errors.reshape(estimates.shape), reach.reshape(estimates.shape)
    shown = {"standard_errors": errors[..., 1:], "intercept_standard_error": errors[..., 0] + 0.0}
    for name, ends in {"lower": estimates - reach, "upper": estimates + reach}.items():
        shown |= {name: ends[..., 1:], f"intercept_{name}": ends[..., 0] + 0.0}
    noise = {"residual_variance": posterior.noise, "residual_df": posterior.residual_df}
    shape = estimates.shape[:-1]
    return shown | {
        name: own.reshape(shape) + 0.0 for name, own in noise.items() if own is not None
    }


def _kept(posterior: Posterior, unseen: int) -> dict[str, Any] | None:
    axes, variances = np.concatenate(posterior.axes), posterior.variances
    if not (axes.size and np.isfinite(axes).all() and np.isfinite(variances).all()):
        return None
    return {
        "axes": axes,
        "variances": variances,
        "residual_variance": posterior.noise,
        "residual_df": posterior.residual_df,
        "undetermined": unseen,
    }
