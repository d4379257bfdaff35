"""Fits by brute force, straight from the definitions. Nothing here uses the package."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space, orth
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from tests.support.datasets import rows_of


def assert_close(found, expected, tolerance):
    """By the norm of the difference over the norm of what is expected."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    assert found.shape == expected.shape
    error, size = np.linalg.norm(found - expected), np.linalg.norm(expected)
    assert error <= tolerance * size, f"off by {error:.3g} in {size:.3g}"


def unpack(data):
    X, y = np.array(data["X"], float), np.array(data["y"], float)
    weights = np.array(data.get("weights", np.ones(len(y))), float)
    return X, y, weights, np.array(data.get("offset", np.zeros(len(y))), float)


@dataclass
class Model:
    intercept: float
    coefficients: np.ndarray
    means: np.ndarray
    scales: np.ndarray
    df: float

    @property
    def standardized(self):
        return self.coefficients * self.scales

    def predictor(self, data):
        X, _, _, offset = unpack(data)
        return offset + self.intercept + np.where(np.isnan(X), self.means, X) @ self.coefficients


def learn_scales(X, weights):
    means = np.ma.average(np.ma.masked_invalid(X), axis=0, weights=weights).filled(0)
    filled = np.where(np.isnan(X), means, X)
    deviations = np.sqrt(np.average((filled - means) ** 2, axis=0, weights=weights))
    return means, np.where(deviations > 1e-14 * abs(means), deviations, 1)


def fit(
    data,
    penalty,
    family="gaussian",
    standardize=True,
    intercept=True,
    penalty_factors=None,
    scaling=None,
):
    X, y, weights, offset = unpack(data)
    means, scales = scaling or learn_scales(X, weights)
    X = np.where(np.isnan(X), means, X)
    centres = np.average(X, axis=0, weights=weights) * intercept
    Z = (X - centres) / scales
    if intercept:
        Z[:, np.ptp(X, axis=0) <= 1e-14 * abs(centres)] = 0
    factors = np.ones(X.shape[1]) if penalty_factors is None else np.array(penalty_factors, float)
    roots = np.sqrt(factors) / (1 if standardize else scales)

    # Slopes are confined to a space in which the answer is unique: of all that fit alike, those
    # of least penalty, and then of least norm.
    unseen = null_space(np.linalg.qr(Z, mode="r"), rcond=1e-11)
    cost = roots[:, None] * unseen
    left, lengths, right = np.linalg.svd(cost, full_matrices=False)
    real = lengths > 1e-11 * roots.max()
    seen = orth(Z.T, rcond=1e-11)
    undo = (right[real].T / lengths[real]) @ left[:, real].T
    space = seen - unseen @ undo @ (roots[:, None] * seen)

    lead = int(intercept)
    A = np.hstack([np.ones((len(y), lead)), Z @ space])
    R = np.hstack([np.zeros((len(roots), lead)), roots[:, None] * space])
    solve = _least_squares if family == "gaussian" else _logistic
    point, hat_trace = solve(A, R * np.sqrt(penalty), y, weights, offset)
    coefficients = space @ point[lead:] / scales
    level = point[:lead].sum() - centres @ coefficients
    return Model(level, coefficients, means, scales, hat_trace - lead)


def _weighted_step(A, R, weights, above, below):
    Q, T = np.linalg.qr(np.vstack([A * np.sqrt(weights)[:, None], R]))
    return np.linalg.solve(T, Q.T @ np.concatenate([above, below])), (Q[: len(A)] ** 2).sum()


def _least_squares(A, R, y, weights, offset):
    return _weighted_step(A, R, weights, np.sqrt(weights) * (y - offset), np.zeros(len(R)))


def _logistic(A, R, y, weights, offset):
    signs, point = 2 * y - 1, np.zeros(A.shape[1])

    def objective(x):
        return weights @ np.logaddexp(0, -signs * (offset + A @ x)) + ((R @ x) ** 2).sum()

    for _ in range(500):
        margins = signs * (offset + A @ point)
        curvature = (A.T * (weights * expit(margins) * expit(-margins))) @ A
        hessian = curvature + 2 * R.T @ R
        gradient = 2 * R.T @ (R @ point) - A.T @ (weights * signs * expit(-margins))
        step = -np.linalg.solve(hessian, gradient)
        if abs(A @ step).max() < 1e-9:
            return point + step, np.trace(np.linalg.solve(hessian, curvature))
        while abs(A @ step).max() > 0.5 and objective(point + step) > objective(point):
            step /= 2
        point = point + step
    raise AssertionError("the oracle did not converge")


def losses(measure, y, predictor, costs=(1, 1)):
    if measure in ("mse", "mae"):
        return abs(y - predictor) ** (2 if measure == "mse" else 1)
    if measure == "log_loss":
        return np.logaddexp(0, np.where(y == 1, -predictor, predictor))
    if measure == "brier":
        return (y - expit(predictor)) ** 2
    called = expit(predictor) > costs[0] / sum(costs)
    return costs[0] * (called & (y == 0)) + costs[1] * (~called & (y == 1))


def score(measure, model, data, costs=(1, 1)):
    _, y, weights, _ = unpack(data)
    if measure == "auc":
        return roc_auc_score(y, model.predictor(data), sample_weight=weights)
    return np.average(losses(measure, y, model.predictor(data), costs), weights=weights)


def fold_errors(data, folds, lambdas, measure, costs=(1, 1), **options):
    """A row per fold."""
    folds = np.asarray(folds)

    def error(fold, penalty):
        model = fit(rows_of(data, folds != fold), penalty, **options)
        return score(measure, model, rows_of(data, folds == fold), costs)

    return np.array([[error(fold, penalty) for penalty in lambdas] for fold in np.unique(folds)])


def curve(data, folds, lambdas, measure, **options):
    """The mean and its standard error."""
    errors = fold_errors(data, folds, lambdas, measure, **options)
    weights = np.bincount(np.unique(folds, return_inverse=True)[1], unpack(data)[2])
    mean = np.average(errors, axis=0, weights=weights)
    variance = np.average((errors - mean) ** 2, axis=0, weights=weights)
    return mean, np.sqrt(variance / (len(errors) - 1))


def leave_one_out(data, lambdas, measure="mse", **options):
    X, y, weights, _ = unpack(data)
    return curve(data, range(len(y)), lambdas, measure, scaling=learn_scales(X, weights), **options)
