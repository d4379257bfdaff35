"""(A + λI)⁻¹c for many λ, at a third of the cost of A's eigenvectors."""

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal, solveh_banded

from ridged.compute import lapack
from ridged.compute.arrays import Floats
from ridged.compute.basis import TRUSTED_CONDITION
from ridged.errors import Overflow

LEAST_SIZE = 48  # below this, eigenvectors are as quick


class ShiftedSystem:
    def __init__(self, matrix: Floats, target: Floats, loss: float = 1.0) -> None:
        """Overwrites `matrix`. `loss` is how much forming it has magnified rounding."""
        self._reflectors, self._scales, self._diagonal, self._off = lapack.tridiagonalise(matrix)
        if not np.isfinite(self._diagonal).all():
            raise Overflow
        self._outputs = target.shape[:-1]
        self._targets = self._rotate(np.atleast_2d(target).T, transpose=True)
        smallest, largest = self._eigenvalue(0), self._eigenvalue(len(matrix) - 1)
        self._least_shift = loss * largest / TRUSTED_CONDITION - smallest

    def solve(self, lambdas: Floats) -> Floats | None:
        """A column per λ, or None if the smallest leaves the system ill-conditioned."""
        if lambdas.min() <= self._least_shift:
            return None
        # One long tridiagonal system, which a zero parts between one λ and the next.
        size = len(self._diagonal)
        bands = np.zeros((2, len(lambdas), size))
        bands[0], bands[1, :, :-1] = self._diagonal + lambdas[:, None], self._off
        targets = np.tile(self._targets.T, len(lambdas)).T
        solved = solveh_banded(bands.reshape(2, -1), targets, lower=True, check_finite=False)
        rotated = self._rotate(solved.T.reshape(-1, size).T, transpose=False)
        return rotated.T.reshape(*self._outputs, len(lambdas), size).swapaxes(-1, -2)

    def _rotate(self, matrix: Floats, *, transpose: bool) -> Floats:
        return lapack.rotate(self._reflectors, self._scales, matrix, transpose=transpose)

    def _eigenvalue(self, rank: int) -> float:
        unit = np.abs(self._diagonal).max() or 1.0  # bisection squares the entries
        (value,) = eigvalsh_tridiagonal(
            self._diagonal / unit, self._off / unit, "i", (rank, rank), tol=1e-9
        )
        return float(value * unit)
