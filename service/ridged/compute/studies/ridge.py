"""Ridge fits to a batch of runs, each by the quickest method that is accurate for it.

Most runs are solved from their cross-products. Those lose digits as the square of the condition
number, so a doubtful run is orthogonalised and solved again, and the worst go to the SVD.
"""

from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import EPSILON, Floats

_ONE_PASS = 1e6  # the inflation up to which cross-products give ten digits
_TWO_PASSES = 1e13  # and up to which their factor still orthogonalises the terms
_FOUR_DIGITS = 1e-12  # the smallest singular value that gives as many, over the largest


@dataclass(frozen=True)
class Objective:
    """‖y − Xc‖² + λ‖c‖² on the first p terms."""

    p: int
    penalty: float = 0
    penalise_constant: bool = False

    @property
    def penalties(self) -> Floats:
        penalties = np.full(self.p, float(self.penalty))
        penalties[0] *= self.penalise_constant
        return penalties


@dataclass(frozen=True)
class Batch:
    terms: Floats
    responses: Floats
    cross_products: Floats  # runs × p × p
    moments: Floats  # runs × m × p

    @classmethod
    def of(cls, terms: Floats, responses: Floats) -> Batch:
        return cls(terms, responses, terms @ terms.mT, responses @ terms.mT)

    def normal_equations(self, objective: Objective) -> tuple[Floats, Floats]:
        p = objective.p
        matrices = self.cross_products[:, :p, :p]
        if objective.penalty:
            matrices = matrices + np.diag(objective.penalties)
        return matrices, self.moments[..., :p]


@dataclass(frozen=True)
class Fits:
    coefficients: Floats  # runs × m × p
    singular_runs: int = 0  # so nearly singular that rounding shapes their fits


def fit_ridge(batch: Batch, objective: Objective) -> Fits:
    matrices, moments = batch.normal_equations(objective)
    roots = _inverse_roots(matrices)
    coefficients = moments @ roots.mT @ roots
    # Σ Aⱼⱼ (A⁻¹)ⱼⱼ is within a factor p of A's condition number at a unit diagonal.
    inflation = np.einsum("rij,rij,rjj->r", roots, roots, matrices)
    terms, responses = batch.terms[:, : objective.p], batch.responses

    if (again := (inflation > _ONE_PASS) & (inflation <= _TWO_PASSES)).any():
        coefficients[again] = _second_pass(terms[again], responses[again], roots[again], objective)
    if not (worst := ~(inflation <= _TWO_PASSES)).any():  # a failed factor is NaN
        return Fits(coefficients)
    careful = _by_svd(terms[worst], responses[worst], objective)
    coefficients[worst] = careful.coefficients
    return Fits(coefficients, careful.singular_runs)


def _inverse_roots(matrices: Floats) -> Floats:
    """Lower triangular W with W A Wᵀ = I, a row at a time. LAPACK would stop at one bad run."""
    roots = np.zeros(matrices.shape)
    roots[:, 0, 0] = 1 / np.sqrt(matrices[:, 0, 0])
    for k in range(1, matrices.shape[-1]):
        known = roots[:, :k, :k]
        overlaps = np.matvec(known, matrices[:, k, :k])
        scale = 1 / np.sqrt(matrices[:, k, k] - np.einsum("ri,ri->r", overlaps, overlaps))
        roots[:, k, :k] = np.vecmat(overlaps, known) * -scale[:, None]
        roots[:, k, k] = scale
    return roots


def _second_pass(terms: Floats, responses: Floats, roots: Floats, objective: Objective) -> Floats:
    """Solve for the nearly orthonormal terms W Xᵀ, which is as accurate as QR."""
    terms = roots @ terms
    second = _inverse_roots(terms @ terms.mT + roots * objective.penalties @ roots.mT)
    return responses @ terms.mT @ second.mT @ second @ roots


def _by_svd(terms: Floats, responses: Floats, objective: Objective) -> Fits:
    """At λ = 0 this is the limit of the path: the least-squares fit of least penalty."""
    if objective.penalise_constant:
        return _shrunk(terms, responses, objective.penalty)
    slopes = _shrunk(_contrasts(terms[:, 1:]), _contrasts(responses), objective.penalty)
    constants = (responses - slopes.coefficients @ terms[:, 1:]).mean(-1, keepdims=True)
    return Fits(np.concatenate([constants, slopes.coefficients], -1), slopes.singular_runs)


def _contrasts(values: Floats) -> Floats:
    """n − 1 orthonormal contrasts, by a reflection. Centring would leave a direction of noise."""
    root = np.sqrt(values.shape[-1])
    return values[..., 1:] - (values[..., :1] + root * values.mean(-1, keepdims=True)) / (root + 1)


def _shrunk(terms: Floats, responses: Floats, penalty: float) -> Fits:
    left, values, right = np.linalg.svd(terms.mT, full_matrices=False)
    curvatures, largest = values**2 + penalty, values[:, :1]
    gains = np.where(values > EPSILON * largest, values / curvatures, 0)
    singular = (curvatures < (_FOUR_DIGITS * largest) ** 2).any(1)
    return Fits(responses @ left * gains[:, None] @ right, int(singular.sum()))
