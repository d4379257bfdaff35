"""The lasso, by homotopy.

With μ = λ/2 and residual r, b is optimal when aⱼᵀr = μ·sign(bⱼ) for the active columns and
|aⱼᵀr| ≤ μ for the others. While the active set and its signs stay the same, b and r are linear in
μ. So the path is followed from one change to the next, and each stretch is solved afresh.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas, qr_delete

from ridged.compute.arrays import Floats
from ridged.compute.grid import AUTOMATIC_COUNT
from ridged.compute.selecting import Selector
from ridged.compute.splits import WHOLE
from ridged.errors import Fault, NotConverged, Relayed

_DEPTH = 1e-4  # of the automatic grid, below the λ at which the first feature enters
_TIE = 1 - 1e-11  # changes that are closer than this happen together
_MOST_CHANGES = 100  # for each dimension; a path usually has fewer than two
_TINY = 1e-300


class Lasso(Selector):
    def grid(self) -> Floats:
        """Deeper when the costs differ, so that it spans the dearest feature's path too."""
        system, costs = self._system(WHOLE), self._costs(WHOLE)
        if not (top := 2 * abs(system.target @ system.columns / costs).max(initial=0)):
            return np.ones(1)
        return np.geomspace(top, top * _DEPTH * costs.min() / costs.max(), AUTOMATIC_COUNT)

    def _costs(self, split: int) -> Floats:
        """The penalty is λ Σ costs · |slopes|."""
        problem, scales = self.route.problem, self.route.scalings[split].scales
        return (problem.factors / np.where(problem.standardize, 1, scales))[self.candidates]

    def _slopes(self, splits: Sequence[int], lambdas: Floats) -> list[Floats]:
        def solve(split: int) -> Floats:
            system, costs = self._system(split), self._costs(split)
            path = _path(system.columns / costs, system.target, system.noise / costs, lambdas / 2)
            return system.slopes(path / costs[:, None])

        return [solve(split) for split in splits]


def lasso_flops(n: int, p: int) -> float:
    """For one path. 3e6 is the interpreter's time for a change, in operations."""
    side = min(n, p)
    return 2 * side * (3e6 + 40.0 * side * (p + side))


class _ActiveSet:
    """Independent columns, each times its slope's sign, as Q·R."""

    def __init__(self, columns: Floats) -> None:
        self._columns, size = columns, len(columns)
        self._q, self._r = np.zeros((size, size), order="F"), np.eye(size, order="F")
        self.members, self.signs = np.empty(0, np.intp), np.empty(0)

    def add(self, member: int, sign: float) -> None:
        count = len(self.members)
        q, column = self._q[:, :count], sign * self._columns[:, member]
        inside = column @ q
        outside = column - q @ inside
        again = outside @ q  # Gram-Schmidt is orthogonal to rounding only when done twice
        outside -= q @ again
        length = np.sqrt(outside @ outside)
        self._q[:, count] = outside / length
        self._r[:count, count], self._r[count, count] = inside + again, length
        self.members = np.concatenate([self.members, [member]])
        self.signs = np.concatenate([self.signs, [sign]])

    def drop(self, member: int) -> None:
        kept, count = self.members != member, len(self.members) - 1
        q, r = self._q[:, : count + 1], self._r[: count + 1, : count + 1]
        q, r = qr_delete(q, r, int(kept.argmin()), which="col", check_finite=False)
        self._q[:, :count], self._r[:count, :count] = q[:, :count], r[:count]
        self.members, self.signs = self.members[kept], self.signs[kept]

    def stretch(self, target: Floats) -> tuple[Floats, Floats, Floats]:
        """|b| = sizes − μ·rates, and the residual's value at μ = 0 above its rate of change."""
        if not (count := len(self.members)):
            return np.empty(0), np.empty(0), np.array([target, np.zeros_like(target)])
        q, r = self._q[:, :count], np.asfortranarray(self._r[:count, :count])
        fitted, pull = target @ q, blas.dtrsv(r, np.ones(count), trans=1)
        residual = np.array([target - q @ fitted, q @ pull])
        return blas.dtrsv(r, fitted), blas.dtrsv(r, pull), residual


def _path(columns: Floats, target: Floats, noise: Floats, levels: Floats) -> Floats:
    """The b that minimises ½|target − columns·b|² + μ Σ|b|, for each of descending `levels`."""
    path, active = np.zeros((columns.shape[1], len(levels))), _ActiveSet(columns)
    floors, level, done = noise * np.linalg.norm(target), np.inf, 0
    for _ in range(_MOST_CHANGES * (len(columns) + 1)):
        sizes, rates, residual = active.stretch(target)
        products, drifts = residual @ columns
        # Each condition that fails at μ = 0 begins to fail at some level. A combination of active
        # columns has no product with the residual there, so it never enters.
        gaps, signs = abs(products), np.sign(products)
        changes = np.where(gaps > floors, gaps, 0) / np.maximum(1 - signs * drifts, _TINY)
        changes[active.members] = np.maximum(-sizes, 0) / np.maximum(-rates, _TINY)
        level = min(level, changes.max(initial=0))
        if levels[done] >= level * _TIE:
            run = slice(done, done := int((levels >= level * _TIE).sum()))
            found = np.maximum(sizes[:, None] - rates[:, None] * levels[run], 0)
            path[active.members, run] = active.signs[:, None] * found + 0.0
            if done == len(levels):
                return path
        column = int((changes >= level * _TIE).argmax())  # the first of a tie, which cannot cycle
        if column in active.members:
            active.drop(column)
        else:
            active.add(column, signs[column])
    detail = (
        f"Rounding keeps the lasso from its optimum below λ = {2 * level:.6g}. Give it a larger "
        "`lambda`, or leave out features that nearly repeat others."
    )
    raise Relayed(NotConverged.code, detail, [Fault("/data", detail)])
