"""What every route offers."""

from abc import ABC, abstractmethod

import numpy as np

from ridged.compute.arrays import EPSILON, Floats, Indices
from ridged.compute.basis import Axes, Basis, diagonalise
from ridged.compute.problem import Problem
from ridged.compute.scaling import Scaling
from ridged.compute.solution import ColumnSpace, Solution, Space
from ridged.compute.splits import WHOLE, Splits


class Route(ABC):
    """A batch of splits, each with its scaling. Factorisations are made on demand and kept."""

    scalings: list[Scaling]
    totals: Floats  # each split's training weight
    levels: Floats  # its mean response, or 0 without an intercept
    depth = 1000.0  # by what factor the automatic grid goes below the spectrum

    def __init__(self, problem: Problem, splits: Splits) -> None:
        self.problem, self.splits = problem, splits
        self.design = problem.sample.design
        self._bases: dict[int, Basis] = {}

    @property
    @abstractmethod
    def flops(self) -> float:
        """Roughly what factorising one split costs."""

    @abstractmethod
    def shortcut(self, split: int, lambdas: Floats) -> Solution | None:
        """Least squares without a basis, where that is quicker and as exact."""

    @abstractmethod
    def _quick_basis(self, split: int) -> Basis | None:
        """The basis from a product of Z with itself, unless that loses too many digits."""

    @abstractmethod
    def _triangle(self, split: int) -> Floats:
        """R from a QR factorisation of √W·[1, Z, centred response]."""

    def squared_error(self, split: int, solution: Solution) -> Floats | None:
        """Each output's held-out mean squared error, where the route knows it without a pass."""
        return None

    def basis(self, split: int) -> Basis:
        if split not in self._bases:
            self._bases[split] = self._quick_basis(split) or self._careful_basis(split)
        return self._bases[split]

    def spectrum(self) -> Floats:
        """Nonzero d² of all rows on the scale of λ, the least and the greatest among them."""
        return self.basis(WHOLE).spectrum

    def rank(self, *, penalised: bool) -> int:
        """Of all rows: in the unpenalised columns, or with the `penalised` ones too."""
        penalties = self.basis(WHOLE).penalties
        return len(penalties) if penalised else int((penalties == 0).sum())

    def columns(self, split: int) -> ColumnSpace:
        return ColumnSpace(self.design, self.scalings[split])

    def training_rows(self, split: int) -> Indices:
        return self.problem.sample.rows if split == WHOLE else self.splits.training_rows(split)

    def centred_response(self, split: int, rows: Indices) -> Floats:
        return self.problem.response[..., rows] - self.levels[split, ..., None]

    def least_squares(self, split: int, space: Space, coordinates: Floats) -> Solution:
        """The solution with these coordinates, which passes through the split's means."""
        levels = np.repeat(self.levels[split, ..., None], coordinates.shape[-1], axis=-1)
        return Solution(space, levels, coordinates)

    def _careful_basis(self, split: int) -> Basis:
        # The first row of R is the constant direction. Dropping it centres exactly.
        triangle = self._triangle(split)[int(self.problem.intercept) :, 1:]
        root = triangle[:, : self.design.p][:, self.scalings[split].active]
        target = self._by_output(triangle[:, self.design.p :].T)
        return self._column_basis(split, Axes.of(root, target, self._noise(split)))

    def _by_output(self, rows: Floats) -> Floats:
        """A row per output, without that axis if the problem has none."""
        return rows.reshape(self.problem.sample.outputs + rows.shape[1:])

    def _column_basis(self, split: int, axes: Axes) -> Basis:
        scaling = self.scalings[split]
        penalties = scaling.penalties[scaling.active]
        return diagonalise(self.columns(split), axes, penalties, scaling.active)

    def _noise(self, split: int) -> Floats:
        """The length of the rounding error that each active column of √W·Z arrived with."""
        scaling = self.scalings[split]
        sizes = (np.abs(scaling.means) / scaling.scales)[scaling.active]
        noise: Floats = 2 * EPSILON * np.sqrt(self.totals[split]) * sizes
        return noise
