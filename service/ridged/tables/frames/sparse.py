"""A sparse matrix of numbers, with a name for each column."""

from collections.abc import Sequence

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.sparse import Csr, SparseDesign, with_values
from ridged.errors import InvalidRequest
from ridged.tables.frames.base import Site, View
from ridged.tables.frames.matrix import MatrixFrame

_SMALL_CELLS = 4_000_000


class SparseView(View):
    """Its `values` are a CSR matrix of just the columns meant, with markers already missing."""

    values: Csr

    def block(self, rows: Indices) -> Floats:
        return self.design(rows).columns(slice(None))

    def design(self, rows: Indices) -> SparseDesign:
        return SparseDesign(self.values if len(rows) == self.values.shape[0] else self.values[rows])

    def fingerprint(self) -> Floats:
        matrix, (n, p) = self.values, self.values.shape
        if n * p <= _SMALL_CELLS:
            return super().fingerprint()
        return np.concatenate([matrix.indptr, matrix.indices, matrix.data])


class SparseFrame(MatrixFrame):
    _values: Csr

    def cells(self, rows: int, columns: int) -> int:
        return min(rows * columns, int(self._values.nnz) + rows)

    def numbers(self, names: Sequence[str]) -> View:
        matrix = self._values
        if list(names) != list(self.names):
            matrix = matrix[:, [self.names[name] for name in names]]
        if 0 in self._numeric_markers:
            message = (
                "The model reads 0 as missing, and a sparse `X` leaves 0 out. Send it as rows."
            )
            raise InvalidRequest(message, f"{self.root}/X")
        if self._numeric_markers:
            marked = np.isin(matrix.data, self._numeric_markers)
            matrix = with_values(matrix, np.where(marked, np.nan, matrix.data))
        return SparseView(matrix)

    def site(self, name: str) -> Site:
        def cell(row: int) -> str:
            start, stop = self._values.indptr[row : row + 2]
            found = np.flatnonzero(self._values.indices[start:stop] == self.names[name])
            return f"{self.root}/X/data/{start + found[0]}" if found.size else f"{self.root}/X"

        return Site(f"{self.root}/X", locate=cell)
