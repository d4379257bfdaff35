"""Choose λ as a request says, and measure that whole procedure."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.curve import Curve, RowErrors
from ridged.compute.measures import Measure
from ridged.compute.partitions import Partition
from ridged.compute.solution import Solution
from ridged.compute.solver import fit_at
from ridged.compute.tuning import Scorer, by_target, cross_validate
from ridged.errors import InvalidRequest, Separation
from ridged.operations.folding import Folding
from ridged.schemas.requests import CvRequest
from ridged.schemas.validation import Holdout, KFold


@dataclass(frozen=True)
class Choice:
    curve: Curve
    per_target: list[Curve] | None
    penalty: float | list[float]


@dataclass(frozen=True)
class Procedure:
    request: CvRequest
    measure: Measure
    lambdas: Floats | None  # None for the automatic grid

    def choose(self, validator: Scorer) -> Choice:
        curve, rule = cross_validate(validator, self.measure, self.lambdas), self.request.select
        if not self.request.lambda_per_target:
            return Choice(curve, None, curve.selected(rule))
        curves = by_target(validator, self.measure, curve.lambdas)
        return Choice(curve, curves, [own.selected(rule) for own in curves])

    def tuned_on(self, folding: Folding, rows: Indices) -> tuple[float | list[float], Solution]:
        """The λ that some rows alone choose, and their fit at it, which predicts any row."""
        inner = folding.take(rows)
        if not self.measure.loss:
            inner.check_ranking()
        validator = inner.validator()
        penalty = self.choose(validator).penalty
        return penalty, fit_at(validator.solver, penalty).solution.on(folding.problem.sample.design)

    def nested(self, folding: Folding) -> dict[str, Any]:
        outer = outer_folding(folding)
        chosen: list[float | list[float]] = []
        curves = []
        for partition in outer.repeats:
            fits = [self._inside(folding, partition, fold) for fold in range(partition.count)]
            chosen += [penalty for penalty, _ in fits]
            solutions = [solution for _, solution in fits]
            curves.append(held_out_curve(outer, partition, solutions, self.measure, np.zeros(1)))
        curve = Curve.averaged(curves)
        return {
            "mean": curve.mean[0],
            "standard_error": curve.standard_error[0],
            "lambdas": chosen,
            "fold_errors": np.ma.masked_invalid(curve.fold_errors[:, 0]).tolist(),
        }

    def _inside(
        self, folding: Folding, partition: Partition, fold: int
    ) -> tuple[float | list[float], Solution]:
        try:
            return self.tuned_on(folding, partition.training_rows(fold))
        except InvalidRequest as error:
            detail = f"Within the training rows of outer fold {fold}, for `nested`: {error.detail}"
            raise InvalidRequest(detail, "/include") from None
        except Separation as error:
            error.fold = None if folding.is_closed else fold
            raise


def outer_folding(folding: Folding) -> Folding:
    """The method's own folds, or ten shuffled ones for a closed form."""
    return replace(folding, method=KFold()) if folding.is_closed else folding


def held_out_curve(
    outer: Folding,
    partition: Partition,
    fits: Iterable[Solution],
    measure: Measure,
    lambdas: Floats,
) -> Curve:
    """From a fit for each fold, which predicts any row."""
    sample = outer.problem.sample
    held = [np.flatnonzero(partition.fold_of_row == fold) for fold in range(partition.count)]
    if not isinstance(outer.method, Holdout):
        errors = np.array([measure.score(sample, *pair) for pair in zip(held, fits, strict=True)])
        weights = np.array([sample.weights[rows].sum() for rows in held])
        return Curve.of_folds(lambdas, errors, weights, measure.sign)
    parts = measure.map_rows(
        lambda weights, own: RowErrors.of(own, weights, keep=False), sample, held[0], *fits
    )
    curve = Curve.of_rows(lambdas, parts)
    return replace(curve, fold_errors=curve.mean[None])
