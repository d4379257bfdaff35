"""Lanczos's process, in which one sequence of products solves (G + λ)x = b for every λ.

It keeps G·V = V·T + β·v·eᵀ to rounding even once V is no longer orthogonal. So x = V·y with
(T + λ)y = ‖b‖e₁ has the residual β·|last of y|, and V is never reorthogonalised.
"""

from collections.abc import Callable

import numpy as np

from ridged.compute.arrays import EPSILON, Floats
from ridged.errors import Overflow

Product = Callable[[Floats], Floats]

_ESTIMATE_STEPS = 30
_LEAST_SHARE = 1e-14  # of the start, for a Ritz value that rounding alone did not bring in


class Lanczos:
    def __init__(self, product: Product, start: Floats) -> None:
        self._product, self.length = product, float(np.linalg.norm(start))
        self.vectors = [start / (self.length or 1)]
        self._diagonal: list[float] = []
        self._beside: list[float] = []
        self._size = 0.0  # about ‖G‖
        self.exhausted = False

    @property
    def steps(self) -> int:
        return len(self._diagonal)

    def advance(self, steps: int) -> None:
        while steps and not self.exhausted:
            steps -= 1
            last = self.vectors[-1]
            following = self._product(last)
            if self._beside:
                following -= self._beside[-1] * self.vectors[-2]
            self._diagonal.append(float(last @ following))
            following -= self._diagonal[-1] * last
            self._beside.append(beta := float(np.linalg.norm(following)))
            if not np.isfinite(beta):
                raise Overflow
            self._size = max(self._size, self._diagonal[-1] + beta)
            self.exhausted = beta <= EPSILON * self._size
            self.vectors.append(following / (beta or 1))

    def solve(self, lambdas: Floats) -> Floats:
        """y, with a column per λ, by elimination down T and substitution back up."""
        pivots = np.add.outer(self._diagonal, lambdas)
        solved = np.zeros_like(pivots)
        solved[0] = self.length
        for step, beta in enumerate(self._beside[:-1]):
            pivots[step + 1] -= beta * (ratio := beta / pivots[step])
            solved[step + 1] = -ratio * solved[step]
        solved[-1] /= pivots[-1]
        for step in reversed(range(self.steps - 1)):
            solved[step] = (solved[step] - self._beside[step] * solved[step + 1]) / pivots[step]
        return solved

    def residuals(self, solved: Floats) -> tuple[Floats, Floats]:
        """Their lengths: the part that more steps would shrink, and the part that is rounding."""
        rounding = 4 * EPSILON * self._size * np.linalg.norm(solved, axis=0)
        return self._beside[-1] * abs(solved[-1]), rounding

    def energies(self, solved: Floats) -> Floats:
        """yᵀTy, which is about xᵀGx."""
        across = np.array(self._beside[:-1]) @ (solved[1:] * solved[:-1])
        return np.maximum(np.array(self._diagonal) @ solved**2 + 2 * across, 0)

    def ritz_values(self) -> Floats:
        lower = np.diag(self._diagonal) + np.diag(self._beside[:-1], -1)
        values, vectors = np.linalg.eigh(lower)
        return values[(vectors[0] ** 2 > _LEAST_SHARE) & (values > 1e-10 * values[-1])]


def spectrum_ends(product: Product, size: int) -> Floats:
    """Estimates of G's nonzero eigenvalues, from within. A start in its range sees no others."""
    process = Lanczos(product, product(np.random.default_rng(0).normal(size=size)))
    process.advance(_ESTIMATE_STEPS)
    return process.ritz_values()
