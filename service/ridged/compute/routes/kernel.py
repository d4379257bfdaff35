"""The route for p > n: each split's n × n kernel stands in for its penalised columns.

The kernel is K = Z·diag(least penalty / penalties)·Zᵀ over all rows, so that it also predicts the
held-out ones. A split's coordinates are its unpenalised slopes, then a multiplier per training row.
"""

import operator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ridged.compute.arrays import Floats, Indices, slices
from ridged.compute.basis import RANK_TOLERANCE, Axes, Basis, diagonalise, null_candidates
from ridged.compute.design import Design
from ridged.compute.lapack import add_upper_product, triangular_factor
from ridged.compute.problem import Problem
from ridged.compute.routes.base import Route
from ridged.compute.scaling import Scaling, column_scalings
from ridged.compute.solution import Solution
from ridged.compute.splits import Splits
from ridged.compute.tridiagonal import LEAST_SIZE, ShiftedSystem

_COLUMNS_IN_CACHE = 256


@dataclass(frozen=True)
class RowSpace:
    design: Design
    scaling: Scaling
    free: Indices  # the unpenalised columns
    shares: Floats  # each column's weight in the kernel
    penalty: float  # of a column whose share is 1
    training: Indices
    table: Floats  # [Z of the free columns, K of the training rows], for all rows

    def predict(self, rows: Indices, coordinates: Floats) -> Floats:
        return self.table[rows] @ coordinates

    def slopes(self, coordinates: Floats) -> Floats:
        *outputs, _, count = coordinates.shape
        multipliers = np.zeros((*outputs, self.design.n, count))
        multipliers[..., self.training, :] = coordinates[..., len(self.free) :, :]
        blocks = self.design.map_columns(
            lambda run, values: self.scaling.centred(values, run).T @ multipliers,
            width=multipliers.size // self.design.n,
        )
        slopes = np.concatenate(list(blocks), axis=-2)
        slopes *= (self.shares / self.scaling.scales)[:, None]
        slopes[..., self.free, :] = coordinates[..., : len(self.free), :]
        return slopes


def _row_spaces(design: Design, scalings: list[Scaling], splits: Splits) -> list[RowSpace]:
    """Every split's kernel, from one pass over the columns."""
    penalties = np.array([np.where(own.active, own.penalties, 0) for own in scalings])
    penalties[penalties == 0] = np.inf
    least = np.nan_to_num(penalties.min(axis=1), posinf=1)
    shares = least[:, None] / penalties
    stretches = np.sqrt(shares) / [own.scales for own in scalings]

    def products(run: slice, values: Floats) -> Floats:
        uppers = np.zeros((len(scalings), design.n, design.n))
        for part in slices(values.shape[1], _COLUMNS_IN_CACHE):
            columns = slice(run.start + part.start, run.start + part.stop)
            cached = np.ascontiguousarray(values[:, part])
            for upper, scaling, stretch in zip(uppers, scalings, stretches, strict=True):
                block = scaling.centred(cached, columns)
                block *= stretch[columns]
                add_upper_product(upper, block)
        return uppers

    def space(split: int, upper: Floats) -> RowSpace:
        scaling, training = scalings[split], splits.training_rows(split)
        free = np.flatnonzero(scaling.active & (scaling.penalties == 0))
        kernel = (upper + np.triu(upper, 1).T).take(training, axis=1)
        table = np.hstack([scaling.standardised(design.columns(free), free), kernel])
        return RowSpace(design, scaling, free, shares[split], least[split], training, table)

    uppers = reduce(operator.iadd, design.map_columns(products, width=design.n))
    return [space(split, upper) for split, upper in enumerate(uppers)]


class Kernel(Route):
    def __init__(self, problem: Problem, splits: Splits) -> None:
        super().__init__(problem, splits)
        weights = splits.train[:, splits.cell] * problem.sample.weights
        self.totals, self.scalings = weights.sum(axis=1), column_scalings(problem, weights)
        # About one of the split's own values, so that a constant response centres to exactly 0.
        origins = problem.response[..., weights.argmax(axis=1)]
        shifts = np.vecdot(weights, problem.response[..., None, :] - origins[..., None])
        self.levels = (origins + shifts / self.totals).T * problem.intercept
        self._spaces = _row_spaces(self.design, self.scalings, splits)
        self._systems: dict[int, ShiftedSystem] = {}

    @property
    def flops(self) -> float:
        return 10.0 * self.design.n**3

    def shortcut(self, split: int, lambdas: Floats) -> Solution | None:
        space = self._spaces[split]
        if len(space.training) < LEAST_SIZE or space.free.size:
            return None
        roots, kernel, target = self._weighted(split)
        if split not in self._systems:
            if self.problem.intercept:  # lift the constant direction, in which the target is 0
                kernel += np.outer(roots, roots * kernel.diagonal().mean() / self.totals[split])
            self._systems[split] = ShiftedSystem(kernel, target)
        if (solved := self._systems[split].solve(lambdas * space.penalty)) is None:
            return None
        return self.least_squares(split, space, solved * roots[:, None])

    def _weighted(self, split: int) -> tuple[Floats, Floats, Floats]:
        """√w, √W·K·√W and √W·y on the training rows."""
        space = self._spaces[split]
        rows = space.training
        roots = np.sqrt(self.problem.sample.weights[rows])
        kernel = space.table[rows, len(space.free) :] * np.outer(roots, roots)
        return roots, kernel, roots * self.centred_response(split, rows)

    def _quick_basis(self, split: int) -> Basis | None:
        space = self._spaces[split]
        roots, kernel, target = self._weighted(split)
        free = space.table[space.training, : len(space.free)] * roots[:, None]
        if self.problem.intercept:  # remove what rounding left of the constant direction
            unit = roots / np.sqrt(self.totals[split])
            kernel -= np.outer(unit, unit @ kernel)
            kernel -= np.outer(kernel @ unit, unit)
            free -= np.outer(unit, unit @ free)
        squares, left = np.linalg.eigh(kernel)
        if (nulls := null_candidates(squares)) is None:
            return None
        noise = np.zeros(self.design.p)
        noise[space.scaling.active] = self._noise(split)
        kernel_noise = float(np.sqrt(space.shares @ noise**2 / len(roots)))
        suspects = left[:, :nulls] * roots[:, None]
        if nulls > self.problem.intercept and not self._are_null(split, suspects):
            return None

        # The kernel's principal components are columns like any other, all equally penalised.
        left, lengths = left[:, nulls:], np.sqrt(squares[nulls:])
        multipliers = left * roots[:, None] / lengths
        penalties = np.full(len(lengths), space.penalty)
        if not space.free.size:
            return Basis(space, multipliers, lengths**2, penalties, lengths * (target @ left))
        count = len(space.free)
        noise = np.concatenate([noise[space.free], np.full(len(lengths), kernel_noise)])
        axes = Axes.of(np.hstack([free, left * lengths]), target, noise)
        penalties = np.concatenate([np.zeros(count), penalties])
        basis = diagonalise(space, axes, penalties, np.ones(len(penalties), bool))
        directions = np.vstack([basis.directions[:count], multipliers @ basis.directions[count:]])
        return Basis(space, directions, basis.squares, basis.penalties, basis.products)

    def _triangle(self, split: int) -> Floats:
        rows = self.splits.training_rows(split)
        standardised = self.scalings[split].standardised(self.design.rows(rows))
        target = self.centred_response(split, rows).T
        block = np.column_stack([np.ones(len(rows)), standardised, target])
        return triangular_factor(block * np.sqrt(self.problem.sample.weights[rows])[:, None])

    def _are_null(self, split: int, multipliers: Floats) -> bool:
        """Whether the columns confirm that Zᵀ·multipliers = 0, which the kernel only suggests.

        Each column is judged on its own scale: in the kernel a large share hides the others.
        """
        space = self._spaces[split]
        unpenalised = np.zeros((len(space.free), multipliers.shape[1]))
        slopes = space.slopes(np.vstack([unpenalised, multipliers]))
        products = slopes / np.where(space.shares > 0, space.shares, np.inf)[:, None]
        limits = np.maximum(RANK_TOLERANCE * np.sqrt(self.totals[split]), self._noise(split))
        return bool((abs(products[space.scaling.active]) <= limits[:, None]).all())
