"""Multinomial data and fits by brute force, with a vector per class and no use of the package."""

import numpy as np
from scipy.special import log_softmax, softmax

from tests.support.datasets import make, rows_of
from tests.support.oracle import learn_scales, unpack


def make_classes(shape="tall", classes=3, seed=0, **extras):
    data = make(shape=shape, seed=seed, **extras)
    ranks = data["y"].argsort().argsort() / len(data["y"])
    return data | {"y": (ranks**1.3 * classes).astype(int)}


class Softmax:
    """`point` has a row per class: the intercept, if any, and the standardised slopes."""

    def __init__(self, data, penalty, standardize=True, intercept=True, penalty_factors=None):
        X, y, self.weights, _ = unpack(data)
        self.means, self.scales = learn_scales(X, self.weights)
        self.lead, self.Y = int(intercept), np.eye(int(y.max()) + 1)[y.astype(int)]
        self.A = self.coded(data)
        factors = np.ones(X.shape[1]) if penalty_factors is None else np.array(penalty_factors)
        factors = factors / (1 if standardize else self.scales**2)
        self.stiffness = 2 * penalty * np.r_[np.zeros(self.lead), factors]
        self.point = self.solve(self.weights)

    def coded(self, data):
        X = np.array(data["X"], float)
        Z = (np.where(np.isnan(X), self.means, X) - self.lead * self.means) / self.scales
        return np.hstack([np.ones((len(Z), self.lead)), Z])

    def hessians(self, point, weights):
        """Of the loss, and of the objective with the classes' common shift pinned at 0."""
        P, classes = softmax(self.A @ point.T, axis=1), len(point)
        M = weights[:, None, None] * P[:, :, None] * (np.eye(classes) - P[:, None])
        loss = np.block([[(self.A.T * own) @ self.A for own in row] for row in M.T])
        pin = np.kron(np.ones((classes, classes)), np.eye(point.shape[1]))
        return loss, loss + np.diag(np.tile(self.stiffness, classes)) + pin

    def step(self, point, weights):
        residuals = softmax(self.A @ point.T, axis=1) - self.Y
        gradient = (residuals.T * weights) @ self.A + self.stiffness * point
        step = np.linalg.solve(self.hessians(point, weights)[1], -gradient.ravel())
        return step.reshape(point.shape)

    def solve(self, weights):
        def objective(x):
            losses = -(self.Y * log_softmax(self.A @ x.T, axis=1)).sum(axis=1)
            return weights @ losses + (self.stiffness * x**2).sum() / 2

        point = np.zeros((self.Y.shape[1], self.A.shape[1]))
        for _ in range(200):
            step = self.step(point, weights)
            if abs(self.A @ step.T).max() < 1e-7:
                return point + step
            while abs(self.A @ step.T).max() > 0.2 and objective(point + step) > objective(point):
                step /= 2
            point = point + step
        raise AssertionError("the oracle did not converge")

    @property
    def coefficients(self):
        return self.point[:, self.lead :] / self.scales

    @property
    def intercepts(self):
        return self.lead * (self.point[:, 0] - self.coefficients @ self.means)

    @property
    def df(self):
        loss, whole = self.hessians(self.point, self.weights)
        return np.trace(np.linalg.solve(whole, loss)) - self.lead * (len(self.point) - 1)

    def predictors(self, data):
        return self.coded(data) @ self.point.T


def losses(measure, y, predictors):
    Y = np.eye(predictors.shape[1])[np.asarray(y, int)]
    if measure == "log_loss":
        return -(Y * log_softmax(predictors, axis=1)).sum(axis=1)
    if measure == "brier":
        return ((Y - softmax(predictors, axis=1)) ** 2).sum(axis=1)
    return predictors.argmax(axis=1) != y


def fold_errors(data, folds, lambdas, measure="log_loss", **options):
    """A row per fold."""

    def error(fold, penalty):
        model = Softmax(rows_of(data, folds != fold), penalty, **options)
        held = rows_of(data, folds == fold)
        errors = losses(measure, held["y"], model.predictors(held))
        return np.average(errors, weights=held.get("weights"))

    return np.array([[error(fold, penalty) for penalty in lambdas] for fold in np.unique(folds)])
