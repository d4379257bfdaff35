"""What the methods that select features share: each split's least squares as a small system."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridged.compute.arrays import Floats, Mask
from ridged.compute.routes import Route, choose_route
from ridged.compute.solution import Fit, Solution
from ridged.compute.splits import WHOLE

DEPENDENT = 1e-11  # a column is a combination of others if they leave only this share of its length


@dataclass(frozen=True)
class System:
    """|target − columns·b|² is the squared error of the candidates' slopes b, less a constant.

    The candidates are the penalised features. The others are in every fit, and are projected out.
    """

    columns: Floats
    target: Floats
    noise: Floats  # the length under which a part of each column is rounding error
    candidates: Mask
    free_fits: Floats  # the other features' slopes for each candidate, and last for the target

    @classmethod
    def of(cls, root: Floats, target: Floats, candidates: Mask) -> System:
        free, rest = root[:, ~candidates], np.column_stack([root[:, candidates], target])
        noise = DEPENDENT * np.linalg.norm(rest, axis=0)
        free_fits = np.linalg.pinv(free, DEPENDENT) @ rest
        rest -= free @ free_fits
        rest[:, np.linalg.norm(rest, axis=0) < noise] = 0
        return cls(rest[:, :-1], rest[:, -1], noise[:-1], candidates, free_fits)

    def slopes(self, chosen: Floats) -> Floats:
        """Of all features, from those of the candidates."""
        slopes = np.empty((len(self.candidates), chosen.shape[1]))
        slopes[self.candidates] = chosen
        slopes[~self.candidates] = self.free_fits[:, -1:] - self.free_fits[:, :-1] @ chosen
        return slopes


class Selector(ABC):
    """A solver for the gaussian family that holds some slopes at 0."""

    curvature = 1.0

    def __init__(self, route: Route) -> None:
        self.route, self.candidates = route, route.problem.factors > 0

    @abstractmethod
    def _slopes(self, splits: Sequence[int], lambdas: Floats) -> list[Floats]:
        """For each split, a column per λ."""

    def fit(self, lambdas: Floats) -> Fit:
        (solution,) = self._solutions([WHOLE], lambdas)
        slopes, penalties = solution.coordinates, self.route.scalings[WHOLE].penalties
        return Fit(solution, (slopes != 0).sum(axis=0, dtype=float), penalties @ slopes**2)

    def held_out(self, lambdas: Floats) -> list[Solution]:
        return self._solutions(self.route.splits.held_out, lambdas)

    def _solutions(self, splits: Sequence[int], lambdas: Floats) -> list[Solution]:
        route, pairs = self.route, zip(splits, self._slopes(splits, lambdas), strict=True)
        return [route.least_squares(split, route.columns(split), own) for split, own in pairs]

    def _system(self, split: int) -> System:
        basis = self._plain_route.basis(split)
        lengths = np.sqrt(basis.squares)
        root = (basis.space.slopes(basis.directions) * lengths).T
        return System.of(root, basis.products / lengths, self.candidates)

    @cached_property
    def _plain_route(self) -> Route:
        """Under equal penalties a route's basis is the SVD of √W·Z, less its null space."""
        problem = self.route.problem
        if (problem.factors == 1).all() and np.all(problem.standardize):
            return self.route
        plain = replace(problem, factors=np.ones_like(problem.factors), standardize=True)
        return choose_route(plain, self.route.splits)
