"""Fitted coefficients, in whichever coordinates they were solved for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.design import Design
from ridged.compute.scaling import Scaling
from ridged.compute.sparse import SparseDesign


class Space(Protocol):
    """Coordinates for one split's slopes."""

    @property
    def scaling(self) -> Scaling: ...

    def slopes(self, coordinates: Floats) -> Floats: ...

    def predict(self, rows: Indices, coordinates: Floats) -> Floats:
        """Z[rows] · slopes(coordinates), as a new array."""


@dataclass(frozen=True)
class ColumnSpace:
    """The slopes themselves."""

    design: Design
    scaling: Scaling

    def slopes(self, coordinates: Floats) -> Floats:
        return coordinates

    def predict(self, rows: Indices, coordinates: Floats) -> Floats:
        scaling = self.scaling
        coefficients = coordinates / scaling.scales[:, None]
        if isinstance(self.design, SparseDesign):
            return sparse_product(self.design.take(rows), scaling, coefficients)
        blocks = list(
            self.design.map_rows(
                lambda values: scaling.centred(values) @ coefficients,
                rows,
                width=coordinates.size // self.design.p,
            )
        )
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=-2)


def sparse_product(design: SparseDesign, scaling: Scaling, coefficients: Floats) -> Floats:
    """The imputed, centred design times coefficients that have a column per λ."""
    matrix, shifts = design.centred(scaling.means, scaling.centres)
    if coefficients.ndim > 2:
        return np.array([matrix @ own - shifts @ own for own in coefficients])
    return matrix @ coefficients - shifts @ coefficients


@dataclass(frozen=True)
class Solution:
    """One split's fit at each of a list of λ, which run along the last axis."""

    space: Space
    levels: Floats  # the linear predictor at the centres
    coordinates: Floats

    def predict(self, rows: Indices) -> Floats:
        """The linear predictor without the offset."""
        predictor = self.space.predict(rows, self.coordinates)
        predictor += self.levels[..., None, :]
        return predictor

    def at(self, lambdas: Indices | slice) -> Solution:
        return Solution(self.space, self.levels[..., lambdas], self.coordinates[..., lambdas])

    def on(self, design: Design) -> Solution:
        """The same fit with slopes for coordinates, predicting the rows of `design`."""
        return self.detached()(design)

    def detached(self) -> Callable[[Design], Solution]:
        """`on`, without a reference to the rows that were fitted."""
        return partial(_on, self.space.scaling, self.levels, self.space.slopes(self.coordinates))

    def in_original_units(self) -> tuple[Floats, Floats]:
        """Intercepts and coefficients."""
        scaling = self.space.scaling
        coefficients = self.space.slopes(self.coordinates) / scaling.scales[:, None]
        return self.levels - scaling.centres @ coefficients, coefficients


def _on(scaling: Scaling, levels: Floats, slopes: Floats, design: Design) -> Solution:
    scaling = replace(scaling, complete=not design.incomplete.size)
    return Solution(ColumnSpace(design, scaling), levels, slopes)


@dataclass(frozen=True)
class Fit:
    """A solution on all rows, with its size at each λ."""

    solution: Solution
    df: Floats | None  # None on the iterative route
    squared_norms: Floats  # Σ fⱼbⱼ², over all outputs

    def sized(self, solution: Solution, lambdas: Indices) -> Fit:
        """Another solution, with the sizes at some of these λ."""
        df = None if self.df is None else self.df[lambdas]
        return Fit(solution, df, self.squared_norms[lambdas])
