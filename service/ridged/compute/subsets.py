"""The best subset of each size, by branch and bound.

Features are decided one at a time, in or out. A node keeps R from a QR factorisation of the
undecided columns and the target, less what the columns that are in explain. Its last column is then
the node's residual, and its last entry the residual with every undecided column in too: a bound on
all subsets below the node. Nodes of one depth, from all splits, are worked on together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask, slices
from ridged.compute.lapack import triangular_factor
from ridged.compute.selecting import Selector, System

MOST_CANDIDATES = 25
_GAIN = 1e-13  # a residual must be shorter by this share of the target's length to count as better
_MOST_CELLS = 500_000  # in the triangles that are worked on together


def mirrored[Sizes: (float, Floats)](sizes: Sizes) -> Sizes:
    """Sizes as stand-ins for λ, or the reverse: larger is simpler, and none is 0."""
    return -1 - sizes


def subset_flops(candidates: int) -> float:
    """For one split if no bound prunes, as the operations that would fit in its time."""
    return 2e3 * 2.0**candidates


class BestSubset(Selector):
    """Its λ are `mirrored` sizes. A size is the most candidates that a fit may use."""

    def grid(self) -> Floats:
        return mirrored(np.arange(self.candidates.sum() + 1.0))

    def _slopes(self, splits: Sequence[int], lambdas: Floats) -> list[Floats]:
        systems, sizes = [self._system(split) for split in splits], mirrored(lambdas).astype(int)
        subsets = _Search(systems, int(sizes.max())).subsets()
        return [_refits(system, own[sizes]) for system, own in zip(systems, subsets, strict=True)]


def _refits(system: System, subsets: Mask) -> Floats:
    slopes = np.zeros(subsets.shape[::-1])
    for index, subset in enumerate(subsets):
        slopes[subset, index] = np.linalg.lstsq(system.columns[:, subset], system.target)[0]
    return system.slopes(slopes)


class _Nodes(NamedTuple):
    """Nodes run along the last axis."""

    triangles: Floats
    splits: Indices
    sizes: Indices
    members: Indices  # a bit for each depth

    def take(self, nodes: Mask | slice) -> _Nodes:
        return _Nodes._make(part[..., nodes] for part in self)


class _Search:
    def __init__(self, systems: Sequence[System], largest: int) -> None:
        self._systems, self._largest = systems, largest
        self._orders = np.array([_forward_order(system) for system in systems])
        self._noise = np.take_along_axis(np.array([s.noise for s in systems]), self._orders, 1)
        self._gains = _GAIN * np.array([np.linalg.norm(system.target) for system in systems])
        # For each split and size, the length of residual to beat and the subset that set it.
        self._records = np.full((len(systems), largest + 1), np.inf)
        self._holders = np.zeros(self._records.shape, np.intp)

    def subsets(self) -> Mask:
        """Splits × sizes × candidates."""
        triangles = np.stack(
            list(map(_triangle, self._systems, self._orders, strict=True)), axis=-1
        )
        splits = np.arange(len(self._systems))
        roots = nodes = _Nodes(triangles, splits, np.zeros_like(splits), np.zeros_like(splits))
        self._record(roots)
        for depth in range(self._largest):  # forward selection sets the first records
            nodes = self._with_next(nodes, depth)
        self._explore(roots, 0)
        depths = self._orders.argsort(axis=1)
        return (self._holders[:, :, None] >> depths[:, None, :] & 1).astype(bool)

    def _explore(self, nodes: _Nodes, depth: int) -> None:
        if depth == self._orders.shape[1]:
            return
        # Records fall with size, so the next size has the easiest one to beat.
        easiest = self._records[nodes.splits, np.minimum(nodes.sizes + 1, self._largest)]
        nodes = nodes.take((abs(nodes.triangles[-1, -1]) < easiest) & (nodes.sizes < self._largest))
        for run in slices(len(nodes.splits), _MOST_CELLS // len(nodes.triangles) ** 2):
            some = nodes.take(run)
            parts = zip(self._with_next(some, depth), _without_next(some), strict=True)
            self._explore(_Nodes._make(np.concatenate(part, axis=-1) for part in parts), depth + 1)

    def _with_next(self, nodes: _Nodes, depth: int) -> _Nodes:
        """Except where that column is a combination of those that are in, and so adds nothing."""
        triangles, splits, sizes, members = nodes
        grown = _Nodes(triangles[1:, 1:], splits, sizes + 1, members | 1 << depth)
        independent = abs(triangles[0, 0]) > self._noise[splits, depth]
        grown = grown if independent.all() else grown.take(independent)
        self._record(grown)
        return grown

    def _record(self, nodes: _Nodes) -> None:
        lengths = np.linalg.norm(nodes.triangles[:, -1], axis=0)
        for node in np.flatnonzero(lengths < self._records[nodes.splits, nodes.sizes]).tolist():
            split, size, length = nodes.splits[node], nodes.sizes[node], lengths[node]
            if length < self._records[split, size]:
                beaten = size + np.flatnonzero(length < self._records[split, size:])
                self._records[split, beaten] = length - self._gains[split]
                self._holders[split, beaten] = nodes.members[node]


def _without_next(nodes: _Nodes) -> _Nodes:
    """Drop the first column, and rotate away the entries that this leaves below the diagonal."""
    rows = nodes.triangles[:, 1:].copy()
    for row in range(len(rows) - 1):
        upper, lower = rows[row, row:], rows[row + 1, row:]
        length = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
        empty = length == 0
        length += empty
        cosine, sine = (upper[0] + empty) / length, lower[0] / length
        upper[:], lower[:] = cosine * upper + sine * lower, cosine * lower - sine * upper
    return nodes._replace(triangles=rows[:-1])


def _forward_order(system: System) -> Indices:
    """The order of forward selection. Bounds prune most when strong features are decided first."""
    columns, count = system.columns.copy(), len(system.noise)
    order: list[int] = []
    for _ in range(count):
        lengths = np.linalg.norm(columns, axis=0)
        lengths[lengths <= system.noise] = np.inf
        gains = abs(system.target @ columns) / lengths
        gains[order] = -1
        order.append(int((gains >= gains.max() * (1 - 1e-9)).argmax()))  # the first of a tie
        unit = columns[:, order[-1]] / lengths[order[-1]]
        columns -= unit[:, None] * (unit @ columns)
    return np.array(order, np.intp)


def _triangle(system: System, order: Indices) -> Floats:
    square = np.zeros((len(system.target) + len(order) + 1, len(order) + 1))
    square[: len(system.target)] = np.column_stack([system.columns[:, order], system.target])
    return triangular_factor(square)
