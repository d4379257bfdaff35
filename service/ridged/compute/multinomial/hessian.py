"""The Hessian of the multinomial loss."""

import operator
from functools import cache, reduce

import numpy as np
from scipy.linalg import helmert

from ridged.compute.arrays import Floats, slices
from ridged.compute.parallel import spread

_CELLS_AT_ONCE = 250_000


@cache
def class_contrasts(classes: int) -> Floats:
    """Orthonormal columns that span the vectors over classes that sum to 0.

    Adding one vector to every class's coefficients changes no probability, and the penalty is
    least where they sum to 0. In contrasts that freedom is gone, and the penalty is unchanged.
    """
    return np.ascontiguousarray(helmert(classes).T)


def loss_hessian(values: Floats, weights: Floats, probabilities: Floats) -> Floats:
    """Σ w·Cᵀ(diag p − ppᵀ)C ⊗ zzᵀ, for the `class_contrasts` C.

    `values` has a row per column, the intercept's ones included, and `probabilities` one per
    class. Coordinates are all columns for the first contrast, then all for the next.
    """
    classes, columns = len(probabilities), len(values)
    shares, size = probabilities * np.sqrt(weights), classes * columns

    def product(run: slice) -> Floats:
        scaled = (shares[:, None, run] * values[:, run]).reshape(size, -1)
        return scaled @ scaled.T

    count = max(_CELLS_AT_ONCE // size, 1024)
    products = spread(product, slices(len(weights), count), flops=float(count) * size**2)
    pairs = reduce(operator.iadd, products).reshape(classes, columns, classes, columns)
    return between_contrasts(pairs)


def between_contrasts(pairs: Floats) -> Floats:
    """Σ over pairs of classes j < k of (Cⱼ − Cₖ)(Cⱼ − Cₖ)ᵀ ⊗ pairs[j, :, k]. Overwrites `pairs`.

    Summing a class's pairs, unlike p − p², does not cancel when p is near 1.
    """
    *batch, classes, columns, _, _ = pairs.shape
    contrasts, size = class_contrasts(classes), (classes - 1) * columns
    own = np.einsum("...kakb->...kab", pairs)
    own[...] = 0
    own[...] = -pairs.sum(axis=-2)
    half = contrasts.T @ pairs.reshape(*batch, classes, -1)
    whole: Floats = -contrasts.T @ half.reshape(*batch, size, classes, columns)
    return whole.reshape(*batch, size, size)
