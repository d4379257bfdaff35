"""Gradient descent from zero on the objective over n, stopped early, in closed form.

With A the penalised cross-products and b the moments, an epoch is c ← c + (2η/n)(b − Ac). Along an
eigenvector of A with eigenvalue h, and with s = 2ηh/n, t epochs cover 1 − (1 − s)ᵗ of the way to
the minimum b/h.
"""

from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.studies.ridge import Batch, Fits, Objective


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float


@dataclass(frozen=True)
class Landscape:
    """An objective's axes in each run, which serve any number of schedules."""

    curvatures: Floats  # 2h/n
    axes: Floats
    downhill: Floats  # 2b/n, along the axes

    @classmethod
    def of(cls, batch: Batch, objective: Objective) -> Landscape:
        matrices, moments = batch.normal_equations(objective)
        values, axes = np.linalg.eigh(matrices)
        scale = 2 / batch.terms.shape[-1]
        return cls(scale * values, axes, scale * moments @ axes)

    @property
    def divergent_rate(self) -> float:
        """From this learning rate on, some run never settles."""
        return 2 / float(self.curvatures.max())

    def descend(self, schedule: Schedule) -> Fits:
        rate, epochs = schedule.learning_rate, schedule.epochs
        steps = np.maximum(rate * self.curvatures, 1e-100)  # a flat direction takes the limit
        covered = np.where(
            steps < 0.5, -np.expm1(epochs * np.log1p(-steps)), 1 - (1 - steps) ** epochs
        )
        return Fits(self.downhill * (rate * covered / steps)[:, None] @ self.axes.mT)
