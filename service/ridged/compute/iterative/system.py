"""One split's training rows, in coordinates where the penalty is λ‖u‖².

The linear predictor is `matrix`·u + `frame`·v. The frame spans the constant and the unpenalised
columns, so the matrix need not be centred: v takes up the difference.
"""

from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.problem import Problem
from ridged.compute.scaling import Scaling
from ridged.compute.solution import Solution, sparse_product
from ridged.compute.sparse import SparseDesign, with_values
from ridged.errors import NotConverged, RidgedError

_ACCURACY = 1e-6
_DEPENDENT = 1e-11


class Uncertified(NotConverged):
    def __init__(self, penalty: float) -> None:
        self.penalty = penalty
        detail = (
            f"The iterative fit at λ = {penalty:.6g} cannot be shown to be accurate to 1e-6. "
            "Large, sparse data needs λ well above 0. Use a larger λ."
        )
        RidgedError.__init__(self, detail, "/data")


@dataclass(frozen=True)
class UnitSpace:
    """Coefficients in the data's units, which multiply its rows as they are stored."""

    design: SparseDesign
    scaling: Scaling

    def slopes(self, coordinates: Floats) -> Floats:
        return coordinates * self.scaling.scales[:, None]

    def predict(self, rows: Indices, coordinates: Floats) -> Floats:
        return sparse_product(self.design.take(rows), self.scaling, coordinates)


class System:
    def __init__(
        self, problem: Problem, rows: Indices, training: SparseDesign, scaling: Scaling
    ) -> None:
        design = problem.sample.design
        assert isinstance(design, SparseDesign)
        self.rows, self.weights = rows, problem.sample.weights[rows]
        self.roots, self._space = np.sqrt(self.weights), UnitSpace(design, scaling)
        self.free = np.flatnonzero(scaling.active & (scaling.penalties == 0))
        penalised = scaling.active & (scaling.penalties > 0)
        self._stretch = 1 / np.sqrt(np.where(penalised, scaling.penalties, np.inf)) / scaling.scales
        matrix, self._shifts = training.centred(scaling.means, scaling.centres)
        self.matrix = with_values(matrix, matrix.data * self._stretch[matrix.indices])
        self.transposed = self.matrix.T
        self.frame, self._unframe = self._frame(training, intercept=problem.intercept)
        self._units = np.ascontiguousarray(self.frame.T * self.roots)
        self.side, self.wide = min(len(rows), design.p), design.p > len(rows)
        # Fits are certified in the penalty's norm, which uneven factors tilt away from ‖b‖.
        factors = problem.factors[penalised] if penalised.any() else np.ones(1)
        self.tolerance = 0.9 * _ACCURACY * max(float(np.sqrt(factors.min() / factors.max())), 1e-3)

    def outside(self, values: Floats) -> Floats:
        """What √W·frame leaves of some values, which run along the last axis."""
        return values - np.dot(np.dot(values, self._units.T), self._units)

    def forward(self, point: Floats) -> Floats:
        """A·u, where A is √W·matrix outside the frame."""
        return self.outside(self.roots * (self.matrix @ point))

    def backward(self, values: Floats) -> Floats:
        """Aᵀ·values, for a vector or for each column of a matrix."""
        return self.transposed @ (self.outside(values.T) * self.roots).T

    def product(self, vector: Floats) -> Floats:
        """By the smaller of AAᵀ and AᵀA."""
        if self.wide:
            return self.forward(self.backward(vector))
        return self.transposed @ (self.roots * self.forward(vector))

    def solution(self, points: Floats, framed: Floats) -> Solution:
        """From u and v, each with a column per λ. `points` is overwritten."""
        points *= self._stretch[:, None]
        unpenalised = self._unframe @ framed
        levels = unpenalised[..., 0, :] + self._shifts @ points
        scales = self._space.scaling.scales[self.free, None]
        points[..., self.free, :] = unpenalised[..., 1:, :] / scales
        return Solution(self._space, levels, points)

    def leading(self, framed: Floats) -> int:
        """The unpenalised column with the most part in a move of v."""
        return int(self.free[abs(framed @ self._unframe[1:].T).max(axis=0).argmax()])

    def _frame(self, training: SparseDesign, *, intercept: bool) -> tuple[Floats, Floats]:
        """Columns orthonormal in W, and the least level and slopes that make each."""
        free = self._space.scaling.standardised(training.columns(self.free), self.free)
        columns = np.column_stack([np.full(training.n, float(intercept)), free])
        _, lengths, right = np.linalg.svd(columns * self.roots[:, None], full_matrices=False)
        real = lengths > _DEPENDENT * lengths[0]
        unframe = right[real].T / lengths[real]
        return columns @ unframe, unframe
