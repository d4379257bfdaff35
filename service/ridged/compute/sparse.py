"""A feature matrix that stores only what is not 0."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.compute.design import Design, Ranges, assembled
from ridged.compute.scaling import Moments

Csr = Any  # SciPy's csr_array, which has no types


def csr(data: Floats, indices: Indices, indptr: Indices, shape: tuple[int, int]) -> Csr:
    from scipy.sparse import csr_array  # slow to import

    index = np.int32 if max(len(data), *shape) < 2**31 else np.int64  # products read less
    places = indices.astype(index, copy=False), indptr.astype(index, copy=False)
    return csr_array((data, *places), shape)


def with_values(matrix: Csr, data: Floats) -> Csr:
    """Other values in the same places."""
    return csr(data, matrix.indices, matrix.indptr, matrix.shape)


class SparseDesign(Design):
    """A missing value is stored, as NaN. What `Design` offers comes back dense."""

    def __init__(self, matrix: Csr) -> None:
        self.matrix = matrix
        self.n, self.p = matrix.shape

    @classmethod
    def of(cls, design: Design) -> SparseDesign:
        from scipy.sparse import csr_array

        if isinstance(design, SparseDesign):
            return design
        return cls(csr_array(design.columns(slice(None))))

    @property
    def stored(self) -> int:
        return self.matrix.nnz

    @cached_property
    def zeros(self) -> Indices:
        """How many values each column does not store."""
        return self.n - np.bincount(self.matrix.indices, minlength=self.p)

    @cached_property
    def ranges(self) -> Ranges:
        lows, highs = -self.highest(lambda own, _: -own), self.highest(lambda own, _: own)
        return Ranges(lows + 0.0, highs, self.count(lambda own, _: np.isnan(own)))

    def rows(self, rows: Indices) -> Floats:
        return self.matrix[rows].toarray()

    def take(self, rows: Indices) -> SparseDesign:
        return SparseDesign(self.matrix[rows])

    def columns(self, columns: Indices | slice) -> Floats:
        return self.matrix[:, columns].toarray()

    def dense(self) -> Design:
        return assembled(self.n, self.p, self.rows, self.incomplete)

    def count(self, test: Callable[[Floats, Indices], Mask]) -> Floats:
        """How many of each column's values pass `test(values, their columns)`."""
        columns = self.matrix.indices
        stored = np.bincount(columns[test(self.matrix.data, columns)], minlength=self.p)
        return stored + self.zeros * test(np.zeros(self.p), np.arange(self.p)) + 0.0

    def highest(self, function: Callable[[Floats, Indices], Floats]) -> Floats:
        """Each column's greatest `function(values, their columns)`, passing over NaN."""
        highs = np.where(self.zeros > 0, function(np.zeros(self.p), np.arange(self.p)), np.nan)
        np.fmax.at(highs, self.matrix.indices, function(self.matrix.data, self.matrix.indices))
        return highs

    def rows_with_gaps(self) -> Mask:
        return with_values(self.matrix, np.isnan(self.matrix.data) + 0.0) @ np.ones(self.p) > 0

    def count_outside(self, columns: Indices, lows: Floats, highs: Floats) -> Indices:
        counts = self.count(lambda own, at: (own < lows[at]) | (own > highs[at]))
        return counts[columns].astype(np.intp)

    def imputed(self, means: Floats) -> Csr:
        data, gaps = self.matrix.data, np.isnan(self.matrix.data)
        if not gaps.any():
            return self.matrix
        return with_values(self.matrix, np.where(gaps, means[self.matrix.indices], data))

    def centred(self, means: Floats, centres: Floats) -> tuple[Csr, Floats]:
        """The imputed, centred values are this matrix less these shifts.

        Only a column without zeros can lie far from 0 beside its deviation, so that a later shift
        would cancel. Centring that one now fills nothing in.
        """
        matrix, now = self.imputed(means), np.where(self.zeros, 0, centres)
        if now.any():
            matrix = with_values(matrix, matrix.data - now[matrix.indices])
        return matrix, centres - now

    def moments(self, weights: Floats) -> Moments:
        """Of one split, which trains on every row."""
        matrix, total = self.matrix, weights.sum()

        def sums(data: Floats) -> Floats:
            return weights @ with_values(matrix, data)

        stored, gaps = sums(np.ones(self.stored)), np.isnan(matrix.data)
        zeros = np.where(self.zeros, np.maximum(total - stored, 0), 0)
        present = zeros + (sums(~gaps + 0.0) if gaps.any() else stored)
        origin = sums(np.where(gaps, 0, matrix.data)) / np.where(present > 0, present, 1)
        shifted = matrix.data - origin[matrix.indices]
        shifted[gaps] = 0
        first, second = sums(shifted) - zeros * origin, sums(shifted**2) + zeros * origin**2
        return Moments(origin, np.array([[total]]), present[None], first[None], second[None])
