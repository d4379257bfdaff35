"""The route for large, sparse problems. It factorises nothing but the unpenalised columns."""

from functools import cached_property
from typing import NoReturn

from ridged.compute.arrays import Floats
from ridged.compute.iterative.lanczos import spectrum_ends
from ridged.compute.iterative.system import System
from ridged.compute.parallel import spread
from ridged.compute.problem import Problem
from ridged.compute.routes.base import Route
from ridged.compute.scaling import Scaling
from ridged.compute.sparse import SparseDesign
from ridged.compute.splits import WHOLE, Splits
from ridged.errors import InvalidRequest

WHY_ITERATIVE = "This is too large to factorise, so it is solved iteratively"


class Iterative(Route):
    design: SparseDesign
    depth = 100.0  # the smallest λ take the most steps

    def __init__(self, problem: Problem, splits: Splits) -> None:
        super().__init__(problem, splits)
        weights = splits.train[:, splits.cell] * problem.sample.weights
        self.totals = weights.sum(axis=1)
        self.levels = (problem.response @ weights.T / self.totals).T * problem.intercept
        self.scalings = list(spread(self._scaling, range(len(self.totals)), flops=self.flops))

    @property
    def flops(self) -> float:
        return 100.0 * self.design.stored

    def system(self, split: int) -> System:
        """A fold's is a copy of most of the data, and is not kept."""
        return self._whole if split == WHOLE else self._system(split)

    def spectrum(self) -> Floats:
        return spectrum_ends(self._whole.product, self._whole.side)

    def rank(self, *, penalised: bool) -> int:
        if penalised:
            self._refuse()
        return self._whole.frame.shape[1] - self.problem.intercept

    def shortcut(self, split: int, lambdas: Floats) -> None:
        return None

    def _quick_basis(self, split: int) -> NoReturn:
        self._refuse()

    def _triangle(self, split: int) -> NoReturn:
        self._refuse()

    @cached_property
    def _whole(self) -> System:
        return self._system(WHOLE)

    def _system(self, split: int) -> System:
        rows = self.splits.training_rows(split)
        return System(self.problem, rows, self._training(split), self.scalings[split])

    def _scaling(self, split: int) -> Scaling:
        weights = self.problem.sample.weights[self.splits.training_rows(split)]
        return self._training(split).moments(weights).scalings(self.problem)[0]

    def _training(self, split: int) -> SparseDesign:
        return self.design if split == WHOLE else self.design.take(self.splits.training_rows(split))

    def _refuse(self) -> NoReturn:
        raise InvalidRequest(
            f"{WHY_ITERATIVE}, and has no `df`, loo, gcv, alo or inference. "
            'Give `lambda`, validate with "kfold", and leave out inference; or use fewer '
            "columns or levels.",
            "/data",
        )
