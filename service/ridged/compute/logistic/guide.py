"""A rough path of the pilot split, whose Hessians precondition every fit near it."""

from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.logistic.newton import newton
from ridged.compute.logistic.objective import Criterion

_ANCHOR_GAP = 1.0  # in log λ


@dataclass(frozen=True)
class Guide:
    anchors: Indices  # positions in the descending grid
    points: Floats  # a row per anchor
    inverses: list[Floats]
    shares: Floats  # anchors × grid: each λ's inverse Hessian is a blend of its two neighbours'

    def precondition(self, gradients: Floats, positions: Indices) -> Floats:
        """Apply each row's inverse Hessian. `positions` in the grid ascend."""
        bounds = np.concatenate([[-1], self.anchors, [self.shares.shape[1]]])
        starts = positions.searchsorted(bounds[:-2], "right")
        stops = positions.searchsorted(bounds[2:])
        shares, steps = self.shares[:, positions, None], np.zeros_like(gradients)
        for anchor in np.flatnonzero(stops > starts):
            rows = slice(starts[anchor], stops[anchor])
            steps[rows] += shares[anchor, rows] * (gradients[rows] @ self.inverses[anchor])
        return steps


def walk(objective: Criterion, lambdas: Floats, start: Floats) -> Guide | None:
    """Go down positive, descending λ as far as Newton's method can."""
    logs, anchors = np.log(lambdas), _anchors(lambdas)
    points: list[Floats] = []
    inverses: list[Floats] = []
    for anchor, following in zip(anchors, [*anchors[1:], anchors[-1]], strict=True):
        descent = newton(objective, lambdas[anchor], start, None)
        if descent.inverse is None:
            break
        points.append(descent.point)
        inverses.append(descent.inverse)
        # The path's tangent: dx / d(−log λ) = H⁻¹·2λPx.
        tangent = descent.inverse @ (2 * lambdas[anchor] * objective.penalties[0] * descent.point)
        start = descent.point + min(logs[anchor] - logs[following], 2 * _ANCHOR_GAP) * tangent
    if not points:
        return None
    reached = np.array(anchors[: len(points)])
    # Blending in 1/λ is exact both where the penalty dominates and where the data do.
    reciprocals = lambdas[reached[-1]] / lambdas
    shares = [np.interp(reciprocals, reciprocals[reached], unit) for unit in np.eye(len(reached))]
    return Guide(reached, np.array(points), inverses, np.array(shares))


def _anchors(lambdas: Floats) -> list[int]:
    """The ends of the grid, and between them as few λ as leave no avoidable gap."""
    depths, anchors = -np.log(lambdas), [0]
    while anchors[-1] < len(lambdas) - 1:
        furthest = int(depths.searchsorted(depths[anchors[-1]] + _ANCHOR_GAP, "right")) - 1
        anchors.append(max(furthest, anchors[-1] + 1))
    return anchors
