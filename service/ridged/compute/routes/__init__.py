"""Ways to reduce a batch of splits to small matrices, and the choice between them."""

from ridged.compute.problem import Problem
from ridged.compute.routes.base import Route
from ridged.compute.routes.cross_products import CrossProducts
from ridged.compute.routes.kernel import Kernel
from ridged.compute.splits import Splits

__all__ = ["CrossProducts", "Route", "batch_size", "choose_route"]

_BATCH_BYTES = 2**30


def choose_route(problem: Problem, splits: Splits) -> Route:
    design = problem.sample.design
    return (Kernel if design.p > design.n else CrossProducts)(problem, splits)


def batch_size(problem: Problem) -> int:
    """How many splits to hold at once. Each keeps a few matrices of at most p × min(n, p)."""
    design = problem.sample.design
    side = min(design.n, design.p)
    return max(2, min(20, _BATCH_BYTES // (8 * side * (design.p + 2 * side))))
