"""Ways to reduce a batch of splits to small matrices, and the choice between them."""

import math

from ridged.compute.design import Design
from ridged.compute.problem import Problem
from ridged.compute.routes.base import Route
from ridged.compute.routes.cross_products import CrossProducts
from ridged.compute.routes.iterative import Iterative
from ridged.compute.routes.kernel import Kernel
from ridged.compute.sparse import SparseDesign
from ridged.compute.splits import Splits

__all__ = [
    "CrossProducts",
    "Iterative",
    "Route",
    "batch_size",
    "choose_route",
    "stays_sparse",
    "too_many_classes",
]

_BATCH_BYTES = 2**30
_PATHS_BYTES = 2**28
_MOST_EXACT_SIDE = 1000
_MOST_EXACT_CELLS = 100_000_000
_MOST_DENSITY = 0.2
_MOST_HESSIAN_SIDE = 3500


def stays_sparse(design: Design) -> bool:
    """Whether to solve it iteratively. Any other is made dense, and solved exactly."""
    cells = design.n * design.p
    large = min(design.n, design.p) > _MOST_EXACT_SIDE or cells > _MOST_EXACT_CELLS
    return large and isinstance(design, SparseDesign) and design.stored <= _MOST_DENSITY * cells


def too_many_classes(problem: Problem) -> bool:
    """Whether a Hessian, with a row for each class and column, is too large to factorise."""
    sample = problem.sample
    side = math.prod(sample.outputs) * (1 + min(sample.design.n, sample.design.p))
    return problem.family == "multinomial" and side > _MOST_HESSIAN_SIDE


def choose_route(problem: Problem, splits: Splits) -> Route:
    design = problem.sample.design
    if isinstance(design, SparseDesign):
        return Iterative(problem, splits)
    return (Kernel if design.p > design.n else CrossProducts)(problem, splits)


def batch_size(problem: Problem) -> int:
    """How many splits to hold at once. Each keeps a few matrices of at most p × min(n, p)."""
    design = problem.sample.design
    if isinstance(design, SparseDesign):  # each keeps only its path; pairs suit two cores
        path = 8 * 100 * design.p * math.prod(problem.sample.outputs)
        return 2 * max(1, min(10, _PATHS_BYTES // (2 * path)))
    side = min(design.n, design.p)
    return max(2, min(20, _BATCH_BYTES // (8 * side * (design.p + 2 * side))))
