"""Solve a grid of λ for many splits at once, in waves.

The first wave is the guide's anchors. Each later one takes the λ midway between those solved, and
starts from a polynomial through their solutions. Interpolation only supplies that start: a fit is
accepted when its own gradient certifies it. A wave's fits advance together by quasi-Newton steps,
so that a pass over the rows is two large matrix products.
"""

from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.compute.logistic.guide import Guide, walk
from ridged.compute.logistic.objective import FITS_AT_ONCE, Criterion
from ridged.compute.parallel import spread

_MOST_PASSES = 40
_NODES = 10  # solutions through which a start is interpolated
_MOST_AMPLIFICATION = 50.0  # of their errors, before a straight line serves better


@dataclass(frozen=True)
class Waves:
    points: Floats  # λ × splits × coordinates
    certified: Mask  # λ × splits


def solve_grid(
    objective: Criterion, lambdas: Floats, splits: Indices, start: Floats, tolerance: float
) -> Waves:
    """Fit `splits` at positive, descending λ. What is not certified needs a slower method."""
    points = np.tile(start, (len(lambdas), len(splits), 1))
    certified = np.zeros(points.shape[:2], bool)
    guide = walk(objective, lambdas, start) if objective.certifiable else None
    if guide is None:
        return Waves(points, certified)
    polished = points.copy()  # one step further than is certified: better nodes

    def run(wave: Indices, starts: Floats, wanted: Mask) -> None:
        points[wave] = polished[wave] = starts * objective.live[splits]
        rows, columns = np.nonzero(wanted)

        def advance(chunk: slice) -> None:
            fits = wave[rows[chunk]], columns[chunk]
            batch = _Batch(fits[0], lambdas[fits[0]], splits[fits[1]])
            points[fits], polished[fits], certified[fits] = _descend(
                objective, guide, batch, points[fits], tolerance
            )

        flops = 4.0 * objective.height * (objective.columns + 20) * len(rows)
        # Interleaved, since small λ take more passes. An even count keeps two cores busy.
        together = objective.streamed or flops <= 1e8
        count = 1 if together else 2 * -(-len(rows) // (2 * FITS_AT_ONCE))
        chunks = [slice(first, None, count) for first in range(min(count, len(rows)))]
        list(spread(advance, chunks, flops=flops))

    solved, depths = guide.anchors, -np.log(lambdas)
    run(solved, guide.points[:, None], np.ones((len(solved), len(splits)), bool))
    while (gaps := np.flatnonzero(np.diff(solved) > 1)).size:
        above, below = solved[gaps], solved[gaps + 1]
        wave = (above + below) // 2
        weights = _interpolation(depths[solved], depths[wave], gaps)
        starts = np.tensordot(weights, polished[solved], 1)
        # Between two failures, the guide would fail again.
        run(wave, starts, certified[above] | certified[below])
        solved = np.union1d(solved, wave)
    return Waves(points, certified)


def _interpolation(nodes: Floats, targets: Floats, gaps: Indices) -> Floats:
    """Lagrange weights, targets × nodes. Target i lies between nodes gaps[i] and gaps[i] + 1."""
    weights = np.zeros((len(targets), len(nodes)))
    pending = np.arange(len(targets))
    for most in (_NODES, 6, 2):
        count = min(most, len(nodes))
        first = np.clip(gaps[pending] + 1 - count // 2, 0, len(nodes) - count)
        window = first[:, None] + np.arange(count)
        near = nodes[window]
        ratios = (targets[pending, None] - near)[:, None] / (near[:, :, None] - near[:, None])
        found = np.where(np.eye(count, dtype=bool), 1, ratios).prod(axis=2)
        tame = abs(found).sum(axis=1) <= _MOST_AMPLIFICATION
        weights[pending[tame, None], window[tame]] = found[tame]
        if not (pending := pending[~tame]).size:
            break
    return weights


@dataclass(frozen=True)
class _Batch:
    positions: Indices  # in the grid
    lambdas: Floats
    splits: Indices

    def __getitem__(self, kept: Mask) -> _Batch:
        return _Batch(self.positions[kept], self.lambdas[kept], self.splits[kept])


def _descend(
    objective: Criterion, guide: Guide, batch: _Batch, points: Floats, tolerance: float
) -> tuple[Floats, Floats, Mask]:
    """BFGS on each row of `points`: the last points, those plus a step, and which are certified."""
    final, polished, certified = points.copy(), points.copy(), np.zeros(len(points), bool)
    open_fits = np.arange(len(points))
    history: list[tuple[Floats, Floats]] = []
    gradients, done = objective.gradients(points, batch.lambdas, batch.splits, tolerance)
    for remaining in reversed(range(_MOST_PASSES)):
        steps = _bfgs_steps(guide, batch, gradients, history) * objective.live[batch.splits]
        if done.any():
            closed = open_fits[done]
            final[closed], certified[closed] = points[done], True
            polished[closed] = points[done] + steps[done]
            kept = ~done
            open_fits, batch = open_fits[kept], batch[kept]
            points, gradients, steps = points[kept], gradients[kept], steps[kept]
            history = [(step[kept], change[kept]) for step, change in history]
        if not (remaining and open_fits.size):
            break
        reached, done = objective.gradients(points + steps, batch.lambdas, batch.splits, tolerance)
        changes = reached - gradients
        curvatures = np.vecdot(steps, changes)
        unit = np.where(curvatures > 0, curvatures, np.inf)[:, None] ** -0.5
        history.append((steps * unit, changes * unit))
        # A step that overshot is not taken, but what it showed of the curvature shortens the next.
        taken = (done | (np.vecdot(reached, steps) <= -0.9 * np.vecdot(gradients, steps)))[:, None]
        points = np.where(taken, points + steps, points)
        gradients = np.where(taken, reached, gradients)
    final[open_fits] = polished[open_fits] = points
    return final, polished, certified


def _bfgs_steps(
    guide: Guide, batch: _Batch, gradients: Floats, history: list[tuple[Floats, Floats]]
) -> Floats:
    """The two-loop recursion, for pairs scaled so that step · change = 1."""
    direction, shares = -gradients, []
    for step, change in reversed(history):
        shares.append(np.vecdot(step, direction)[:, None])
        direction -= shares[-1] * change
    direction = guide.precondition(direction, batch.positions)
    for step, change in history:
        direction += (shares.pop() - np.vecdot(change, direction)[:, None]) * step
    return direction
