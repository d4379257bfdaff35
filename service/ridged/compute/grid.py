"""Choosing λ from the data: the automatic grid, and the λ that gives a model of a stated size."""

from collections.abc import Callable

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.problem import LEAST_SQUARES
from ridged.compute.routes.iterative import WHY_ITERATIVE, Iterative
from ridged.compute.solution import Fit
from ridged.compute.solver import Solver
from ridged.errors import NotConverged, Overflow, Separation, Unreachable

AUTOMATIC_COUNT = 100
_MARGIN = 1000.0  # beyond the spectrum, where the fit is within 0.1% of its limit
_MOST_DECADES = 150


def automatic_grid(solver: Solver) -> Floats:
    """The spectrum's grid, as far down as all rows can be fitted."""
    lambdas = spectrum_grid(solver)
    if solver.route.problem.family in LEAST_SQUARES and not isinstance(solver.route, Iterative):
        return lambdas
    return while_certified(solver.fit, lambdas)[0]


def while_certified[Result](
    solve: Callable[[Floats], Result], lambdas: Floats
) -> tuple[Floats, Result]:
    """The start of a descending grid on which `solve` succeeds, and its result there."""
    while True:
        try:
            return lambdas, solve(lambdas)
        except NotConverged as failure:
            # A decade clear of the failure, since other folds and other starts fail near it.
            lambdas = lambdas[lambdas > 10 * failure.penalty]
            if not (failure.penalty and lambdas.size):
                raise


def spectrum_grid(solver: Solver) -> Floats:
    smallest, largest = _spectrum_range(solver)
    return np.geomspace(largest * _MARGIN, smallest / solver.route.depth, AUTOMATIC_COUNT)


def lambda_for_df(solver: Solver, df: float) -> float:
    route, problem = solver.route, solver.route.problem
    if isinstance(route, Iterative):
        raise Unreachable(f"{WHY_ITERATIVE}, and has no df. Give `lambda` or `max_squared_norm`.")
    contrasts = len(problem.sample.y) - 1 if problem.family == "multinomial" else 1
    least, most = (contrasts * route.rank(penalised=both) for both in (False, True))
    if df == most:
        return 0.0
    if not least < df < most:
        reach = f"above {least} and at most {most}" if least < most else f"exactly {most}"
        raise Unreachable(f"With this data, df must be {reach}. Choose such a value.")

    def penalised_df(fit: Fit) -> float:
        assert fit.df is not None
        return fit.df[0] - least

    return _solve(solver, penalised_df, df - least)


def lambda_for_norm(solver: Solver, squared_norm: float) -> float:
    """The multiplier of the constraint Σ fⱼbⱼ² ≤ squared_norm: 0 where it does not bind."""
    exact = not isinstance(solver.route, Iterative)  # or else λ = 0 is out of reach
    try:
        if exact and solver.fit(np.zeros(1)).squared_norms[0] <= squared_norm:
            return 0.0
    except Separation as separation:  # then the norm grows without limit, and any bound binds
        if separation.unpenalised:
            raise
    return _solve(solver, lambda fit: fit.squared_norms[0], squared_norm)


def _spectrum_range(solver: Solver) -> tuple[float, float]:
    """The λ at which the weakest and the strongest direction are shrunk by half."""
    spectrum = solver.route.spectrum()
    spectrum = (spectrum if spectrum.size else solver.route.totals[:1]) * solver.curvature
    if not (spectrum.min() > 1e-280 and spectrum.max() < 1e280):
        raise Overflow
    return float(spectrum.min()), float(spectrum.max())


def _solve(solver: Solver, size: Callable[[Fit], float], wanted: float) -> float:
    """The λ at which a size that falls with λ takes the wanted value."""
    from scipy.optimize import brentq  # slow to import, and seldom needed

    def excess(log_lambda: float) -> float:
        found = size(solver.fit(np.exp([log_lambda])))
        return float(np.log(max(found, 1e-300)) - np.log(wanted))

    near = float(np.log(_spectrum_range(solver)).mean())
    try:
        stride = np.log(10) if excess(near) > 0 else -np.log(10)
        for _ in range(_MOST_DECADES):
            if excess(near + stride) * stride <= 0:
                return float(np.exp(brentq(excess, near, near + stride, xtol=1e-12)))
            near += stride
    except NotConverged:
        pass
    raise Unreachable(
        "No λ that can be solved gives a model of this size. Ask for a less extreme one, "
        "or give `lambda`."
    )
