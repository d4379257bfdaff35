"""The loss of two classes or several. Predictors have a row per output and a column per row."""

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.measures import class_probabilities, log_loss, multinomial_log_loss


class TwoClasses:
    """The derivatives are those at the predictors last given to `expand`."""

    residuals: Floats  # the gradient in the predictors
    curvatures: Floats  # the Hessian's diagonal

    def __init__(self, y: Floats, weights: Floats) -> None:
        self.y, self._weights = y, weights

    def loss(self, predictors: Floats) -> float:
        return float(log_loss(self.y[0], predictors[0]) @ self._weights)

    def expand(self, predictors: Floats) -> None:
        signs = 1 - 2 * self.y
        odds = np.exp(np.minimum(-signs * predictors, 700))  # of the true class
        wrong = 1 / (1 + odds)
        weighted = self._weights * wrong
        self.residuals, self.curvatures = signs * weighted, weighted * (odds * wrong)

    def bend(self, moves: Floats) -> Floats:
        """The Hessian times some moves of the predictors."""
        return self.curvatures * moves

    def identified(self, values: Floats) -> Floats:
        """Without the part that changes no probability."""
        return values

    def gains(self, moves: Floats) -> Floats:
        """How far each row's class moves ahead of its best rival."""
        return ((2 * self.y - 1) * moves)[0]


class SeveralClasses(TwoClasses):
    def loss(self, predictors: Floats) -> float:
        return float(multinomial_log_loss(self.y, predictors) @ self._weights)

    def expand(self, predictors: Floats) -> None:
        self._chances = class_probabilities(predictors)
        self._weighted = self._weights * self._chances
        wrong = self._weighted * (1 - self.y)  # summed, since 1 − p would cancel
        self.residuals = wrong - self.y * wrong.sum(axis=0)
        self.curvatures = self._weighted * (1 - self._chances)

    def bend(self, moves: Floats) -> Floats:
        return self._weighted * (moves - (self._chances * moves).sum(axis=0))

    def identified(self, values: Floats) -> Floats:
        return values - values.mean(axis=0)

    def gains(self, moves: Floats) -> Floats:
        return (self.y * moves).sum(axis=0) - np.where(self.y, -np.inf, moves).max(axis=0)
