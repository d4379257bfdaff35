"""A request's data and options, resolved into a problem to solve."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ridged.compute.arrays import Floats
from ridged.compute.measures import Decision
from ridged.compute.problem import Problem, Sample
from ridged.compute.solver import estimated_flops
from ridged.errors import Fault, InvalidRequest, Relayed, Separation, pointer, quoted
from ridged.notices import Notice
from ridged.operations.sources import observe, observe_test
from ridged.schemas.requests import Costs, ModelOptions
from ridged.tables.columns import Label
from ridged.tables.selection import Selection, select_rows
from ridged.tables.targets import Classes, two_classes


@dataclass(frozen=True)
class Task:
    problem: Problem
    selection: Selection
    test: Sample | None
    classes: Classes | None
    decision: Decision
    notices: list[Notice]

    @classmethod
    def of(cls, options: ModelOptions) -> "Task":
        observations = observe(options.data)
        selection, classes = select_rows(observations, options.missing), None
        if options.family == "binomial":
            at = observations.places.role("target")
            classes = two_classes(selection.target, options.positive_class, at)
        factors = _factors(options.penalty_factors, observations.names)
        problem = Problem(
            selection.sample(classes),
            options.family,
            factors,
            options.standardize,
            options.intercept,
        )
        test, notices = None, selection.notices
        if options.test:
            held = observe_test(options.test, options.data, observations.names)
            chosen = select_rows(held, options.missing)
            test, notices = chosen.sample(classes), notices + chosen.notices
        return cls(problem, selection, test, classes, _decision(options), notices)

    @property
    def names(self) -> list[str]:
        return self.selection.observations.names

    def flops(self, *, lambdas: int, folds: int = 0) -> float:
        design, tested = self.problem.sample.design, self.test.design.n if self.test else 0
        scoring = 2.0 * tested * (design.p + 50) * lambdas
        return estimated_flops(design.n, design.p, self.problem.family, folds, lambdas) + scoring

    @contextmanager
    def naming_errors(self, folds: Sequence[Label] = ()) -> Iterator[None]:
        """Give a solver's errors the caller's names for columns and folds."""
        try:
            yield
        except Separation as error:
            name, rows = quoted(self.names[error.column]), ""
            if error.fold is not None:
                rows = f" in the training rows of fold {quoted(folds[error.fold])}"
            at, cause, remedy = ("/data", "At λ = 0 the features", "Use λ above 0.")
            if error.unpenalised:
                at, cause = "/penalty_factors", "The unpenalised features"
                remedy = f"Give {name} a penalty factor above 0."
            detail = (
                f"{cause}, above all {name}, separate the classes{rows}, "
                f"so no finite fit exists. {remedy}"
            )
            raise Relayed(error.code, detail, [Fault(at, detail)]) from None


def _factors(given: list[float] | dict[str, float] | None, names: list[str]) -> Floats:
    if given is None:
        return np.ones(len(names))
    if isinstance(given, dict):
        if unknown := sorted(given.keys() - set(names)):
            raise InvalidRequest(
                f"No feature is named {quoted(unknown[0])}. Use the names of `feature_names`, "
                "which default to x0, x1, …",
                pointer("penalty_factors", unknown[0]),
            )
        given = [given.get(name, 1) for name in names]
    if len(given) != len(names):
        raise InvalidRequest(
            f"There are {len(given):,} factors for {len(names):,} features. Give one each, "
            "or give some by name.",
            "/penalty_factors",
        )
    return np.array(given, float)


def _decision(options: ModelOptions) -> Decision:
    costs = options.costs or Costs()
    break_even = costs.false_positive / (costs.false_positive + costs.false_negative)
    threshold = break_even if options.threshold is None else options.threshold
    return Decision(threshold, costs.false_positive, costs.false_negative)
