"""How far fits are from plain float64 refits, which share no code with the service."""

import numpy as np
from scipy.special import expit

from benchmarks.cases import Job
from benchmarks.ours import validator_for

CHECKED = [0, 37, 70, 98, 99]  # positions in the grid
REQUIRED = {"gaussian": 1e-9, "binomial": 1e-6}


def distance(found: np.ndarray, exact: np.ndarray) -> float:
    return float(np.linalg.norm(found - exact) / np.linalg.norm(exact))


def exact_slopes(job: Job, rows: np.ndarray, penalties: np.ndarray) -> list[np.ndarray]:
    X, y = job.X[rows], job.y[rows]
    scales = X.std(axis=0)
    U, d, Vt = np.linalg.svd(
        (X - X.mean(axis=0)) / np.where(scales > 0, scales, 1), full_matrices=False
    )
    if job.case.family == "gaussian":
        return [(d / (d**2 + penalty) * ((y - y.mean()) @ U)) @ Vt for penalty in penalties]
    A = np.column_stack([np.ones(len(y)), U * d])
    return [_newton(A, y, penalty)[1:] @ Vt for penalty in penalties]


def our_error(job: Job, answer: dict) -> float:
    """The worst relative error of the first fold's slopes, and of the answer over HTTP."""
    everything, validator = np.ones(len(job.y), bool), validator_for(job)
    model = answer["model"]
    (exact,) = exact_slopes(job, everything, np.array([model["lambda"]]))
    errors = [distance(np.array(model["standardized_coefficients"]), exact)]
    if job.case.method == "loo":
        return max(*errors, distance(np.array(answer["mean"])[CHECKED], _press(job)))
    with np.errstate(all="ignore"):
        solution = validator.solver.held_out(job.lambdas)[0].at(np.array(CHECKED))
    found = solution.space.slopes(solution.coordinates).T
    return max(
        *errors,
        *map(distance, found, exact_slopes(job, job.folds != 0, job.lambdas[CHECKED]), strict=True),
    )


def peer_error(job: Job, last_coefficients: np.ndarray) -> float:
    (exact,) = exact_slopes(job, np.ones(len(job.y), bool), job.lambdas[-1:])
    return distance(last_coefficients * job.X.std(axis=0), exact)


def _press(job: Job) -> np.ndarray:
    U, d, _ = np.linalg.svd((job.X - job.X.mean(axis=0)) / job.X.std(axis=0), full_matrices=False)
    y, shrunk = job.y - job.y.mean(), d[:, None] ** 2 / (d[:, None] ** 2 + job.lambdas[CHECKED])
    residuals = y[:, None] - U @ (shrunk * (y @ U)[:, None])
    return ((residuals / (1 - 1 / len(y) - U**2 @ shrunk)) ** 2).mean(axis=0)


def _newton(A: np.ndarray, y: np.ndarray, penalty: float) -> np.ndarray:
    point, ridge = np.zeros(A.shape[1]), np.r_[0, np.full(A.shape[1] - 1, 2 * penalty)]

    def objective(x: np.ndarray) -> float:
        return np.logaddexp(0, (1 - 2 * y) * (A @ x)).sum() + ridge @ x**2 / 2

    for _ in range(200):
        p = expit(A @ point)
        step = np.linalg.solve(
            (A.T * (p * (1 - p))) @ A + np.diag(ridge), (y - p) @ A - ridge * point
        )
        if abs(A @ step).max() < 1e-10:
            return point + step
        while abs(A @ step).max() > 0.5 and objective(point + step) > objective(point):
            step /= 2
        point += step
    raise RuntimeError("the reference fit did not converge")
