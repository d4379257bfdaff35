"""Least squares at every λ, from one Lanczos process for each target."""

import numpy as np

from ridged.compute.arrays import EPSILON, Floats
from ridged.compute.iterative.lanczos import Lanczos
from ridged.compute.iterative.system import System, Uncertified

_MOST_STEPS = 5000
_MOST_CELLS = 40_000_000  # of the vectors that a process keeps
_LEAST_STEPS = 100  # that are allowed, however long the vectors
_AIM = 0.5  # of the tolerance, since norms are only estimated until the end


def least_squares_path(system: System, targets: Floats, lambdas: Floats) -> tuple[Floats, Floats]:
    """u and v for each row of `targets`."""
    paths = [_penalised(system, target, lambdas) for target in targets]
    points = paths[0][None] if len(paths) == 1 else np.array(paths)
    weighted = system.frame * system.weights[:, None]
    return points, (targets @ weighted)[..., None] - (system.transposed @ weighted).T @ points


def _penalised(system: System, target: Floats, lambdas: Floats) -> Floats:
    weighted = system.roots * target
    left = system.outside(system.outside(weighted))  # twice, for a target far from 0
    if (
        np.linalg.norm(left) <= 4 * EPSILON * np.linalg.norm(weighted)
        or not system.matrix.data.any()
    ):
        return np.zeros((system.matrix.shape[1], len(lambdas)))
    process = Lanczos(system.product, left if system.wide else system.backward(left))
    solved, errors = _converged(system, process, lambdas)
    vectors = np.array(process.vectors[:-1]).T
    if not system.wide:
        points = vectors @ solved
    elif process.steps < len(lambdas):
        points = system.backward(vectors) @ solved
    else:
        points = system.backward(vectors @ solved)
    certified = errors <= system.tolerance * np.sqrt(np.einsum("jl,jl->l", points, points))
    if not certified.all():
        raise Uncertified(lambdas[certified.argmin()])
    return points


def _converged(system: System, process: Lanczos, lambdas: Floats) -> tuple[Floats, Floats]:
    """The solutions in the process's coordinates, and a bound on the error of each u."""
    most = np.clip(_MOST_CELLS // system.side, _LEAST_STEPS, _MOST_STEPS)
    # A residual reaches u through Aᵀ(AAᵀ + λ)⁻¹ or (AᵀA + λ)⁻¹, whose norms are at most these.
    gains = 0.5 / np.sqrt(lambdas) if system.wide else 1 / lambdas
    while True:
        process.advance(2 + process.steps // 8)
        solved = process.solve(lambdas)
        shrinking, rounding = process.residuals(solved)
        squares = process.energies(solved) if system.wide else (solved**2).sum(axis=0)
        errors = gains * (shrinking + rounding)
        done = (errors <= _AIM * system.tolerance * np.sqrt(squares)) | (shrinking < rounding / 10)
        if done.all() or process.exhausted or process.steps >= most:
            return solved, errors
