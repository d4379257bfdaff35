"""Directions in which both the design and the penalty are diagonal.

With directions D such that DᵀZᵀWZD = diag(squares) and Dᵀ·penalty·D = diag(penalties), least
squares at any λ is a division. D leaves out what the rows cannot determine, in such a way that
ties go to the least penalty and then to the least norm. So λ = 0 is the limit of the path, for
every family that is solved in these coordinates.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ridged.compute.arrays import EPSILON, Floats, Mask
from ridged.compute.solution import Space
from ridged.errors import Overflow

# Cross-products lose a digit for each digit of their condition number, and nine must remain.
TRUSTED_CONDITION = 2e6
RANK_TOLERANCE = 1e-13
_MILD_GRADING = 1e4  # penalties that differ by more need the Jacobi SVD


@dataclass(frozen=True)
class Axes:
    """The nonzero part of the SVD √W·Z = U·diag(lengths)·vectorsᵀ, and Uᵀ√W·y."""

    vectors: Floats
    lengths: Floats
    target: Floats

    @classmethod
    def of(cls, root: Floats, target: Floats, noise: Floats) -> Axes:
        """From any root of the cross-products. `noise` is each column's rounding error."""
        left, lengths, right = np.linalg.svd(root, full_matrices=False)
        real = lengths > negligible(right.T, lengths.max(initial=0), noise)
        return cls(right[real].T, lengths[real], target @ left[:, real])


@dataclass(frozen=True)
class Basis:
    space: Space
    directions: Floats  # in the space's coordinates
    squares: Floats
    penalties: Floats
    products: Floats  # DᵀZᵀWy
    correction: Floats | None = None  # to `products`, for the rounding that shows at λ = 0

    @property
    def spectrum(self) -> Floats:
        """d² of the penalised directions, on the scale of λ."""
        penalised = self.penalties > 0
        return self.squares[penalised] / self.penalties[penalised]

    def curvatures(self, lambdas: Floats) -> Floats:
        return self.squares[:, None] + self.penalties[:, None] * lambdas

    def least_squares(self, lambdas: Floats) -> Floats:
        """The solution's component along each direction."""
        products, curvatures = self.products[..., None], self.curvatures(lambdas)
        if self.correction is not None:
            # It is proportional to the solution at λ = 0, which can be huge along the weakest
            # direction. So it fades as fast as that direction shrinks.
            kept = (self.squares[:, None] / curvatures).min(axis=0, initial=1)
            products = products + self.correction[..., None] * kept
        return products / curvatures


def negligible(vectors: Floats, longest: float, noise: Floats) -> Floats:
    """For each unit vector v, the length under which √W·Z·v is rounding error."""
    return np.maximum(RANK_TOLERANCE * longest, np.sqrt(noise**2 @ vectors**2))


def null_candidates(squares: Floats, loss: float = 1.0) -> int | None:
    """How many of these ascending eigenvalues look like 0, or None if the rest are inexact.

    `loss` is the factor by which forming the matrix has already magnified rounding.
    """
    if not np.isfinite(squares).all():
        raise Overflow
    top = loss * squares.max(initial=0)
    nulls = int((squares <= (len(squares) + 10) * EPSILON * top).sum())
    return nulls if (squares[nulls:] * TRUSTED_CONDITION >= top).all() else None


def diagonalise(space: Space, axes: Axes, penalties: Floats, active: Mask) -> Basis:
    """The basis for axes and penalties that are given on the space's `active` coordinates."""
    if (penalties == penalties[:1]).all():
        shared = np.full(len(axes.lengths), penalties.max(initial=0))
    else:
        axes, shared = _separate(axes, penalties)
    directions = axes.vectors
    if not active.all():
        directions = np.zeros((len(active), len(shared)))
        directions[active] = axes.vectors
    return Basis(space, directions, axes.lengths**2, shared, axes.lengths * axes.target)


def _separate(axes: Axes, penalties: Floats) -> tuple[Axes, Floats]:
    """Project out the unpenalised columns, and decompose the rest on the penalty's scale."""
    root, free = (axes.vectors * axes.lengths).T, penalties == 0
    left, free_lengths, right = np.linalg.svd(
        root[:, free], full_matrices=bool(free.sum() < len(root))
    )
    tolerance = max(RANK_TOLERANCE * axes.lengths.max(), 1e-7 * axes.lengths.min())
    rank = int((free_lengths > tolerance).sum())
    inside, outside, free_lengths = left[:, :rank], left[:, rank:], free_lengths[:rank]

    least = penalties[~free].min()
    stretch = np.sqrt(least / penalties[~free])[:, None]
    graded = bool(penalties.max() > _MILD_GRADING * least)
    projected = outside.T @ root[:, ~free]
    vectors, lengths, rotation = _svd(stretch * projected.T, graded=graded)
    vectors = vectors * stretch
    # A lightly penalised column's tiny entries can be mostly rounding. That shows as a part along
    # a longer direction, and is taken out.
    for _ in range(3 * graded):
        vectors -= (vectors / lengths) @ np.triu(rotation.T @ (projected @ vectors), 1)

    directions = np.zeros((len(penalties), len(root)))
    directions[free, :rank] = right[:rank].T
    directions[~free, rank:] = vectors
    # Along a penalised direction, the free columns take back what they can explain.
    directions[free, rank:] = -(right[:rank].T / free_lengths) @ (
        inside.T @ root[:, ~free] @ vectors
    )
    target = np.concatenate([axes.target @ inside, axes.target @ outside @ rotation], axis=-1)
    shared = np.where(np.arange(len(root)) < rank, 0, least)
    return Axes(directions, np.concatenate([free_lengths, lengths]), target), shared


def _svd(tall: Floats, *, graded: bool) -> tuple[Floats, Floats, Floats]:
    """U, d and V. Jacobi's method keeps small d exact when the rows differ greatly in size."""
    if not (graded and tall.size):
        left, lengths, right = np.linalg.svd(tall, full_matrices=False)
        return left, lengths, right.T
    # joba=2 is LAPACK's "F": pivot the rows as well as the columns.
    lengths, left, right, work, _, info = lapack.dgejsv(tall, joba=2, jobr=0, jobp=0)
    if info:
        raise Overflow
    return left, lengths * (work[0] / work[1]), right
