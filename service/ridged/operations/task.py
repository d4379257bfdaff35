"""A request's data and options, resolved into a problem to solve."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.compute.design import Design
from ridged.compute.grid import AUTOMATIC_COUNT
from ridged.compute.iterative.solver import iterative_flops
from ridged.compute.measures import Decision
from ridged.compute.problem import Problem, Sample
from ridged.compute.routes import stays_sparse, too_many_classes
from ridged.compute.routes.iterative import WHY_ITERATIVE
from ridged.compute.solver import estimated_flops
from ridged.compute.sparse import SparseDesign
from ridged.compute.streamed import Streamed, is_tall, working_cells
from ridged.errors import Fault, InvalidRequest, Relayed, Separation, pointer, quoted
from ridged.notices import Notice
from ridged.operations import findings
from ridged.operations.context import Context
from ridged.operations.expanding import learn_encoding
from ridged.operations.inputs import observe_training
from ridged.operations.intake import Intake
from ridged.operations.withholding import withhold
from ridged.schemas.basis import Basis
from ridged.schemas.requests import ModelOptions, PathRequest
from ridged.schemas.validation import ClosedForm
from ridged.tables.columns import Label, listed
from ridged.tables.encoding import Encoding
from ridged.tables.observations import Role
from ridged.tables.selection import Selection, counted_rows
from ridged.tables.targets import Classes, Quantities, Target


@dataclass(frozen=True)
class Task:
    problem: Problem
    selection: Selection
    intake: Intake
    basis: Basis | None
    target: Target
    decision: Decision
    test: Sample | None
    notices: list[Notice]

    @classmethod
    def of(cls, options: ModelOptions, context: Context) -> Task:
        observations, roles, notices = observe_training(options.data, context, options.method)
        rows, dropped = counted_rows(observations, options.missing)
        target = _target(options, observations.targets, rows)
        if isinstance(target, Classes):
            context.admit_cells(len(rows) * len(target.labels))
        rows, withheld = withhold(options, observations, rows, target)
        encoding, basis = learn_encoding(options.basis, observations, rows, context)
        selection = Selection.of(observations, rows, encoding, options.missing)
        problem = Problem(
            selection.sample(target),
            options.family,
            _factors(options.penalty_factors, encoding),
            options.standardize & (options.standardize_indicators | ~encoding.indicators),
            options.intercept,
        )
        problem = _routed(problem, options, context)
        notices += dropped + findings.about_columns(selection)
        intake = Intake(encoding, roles, options.missing, *selection.coded.numbers.ranges[:2])
        test, about_test = None, list[Notice]()
        if options.test:
            frame = intake.frame(options.test, "/test", context)
            test, about_test = intake.sample(frame, options.test, target, context)
        elif withheld.size:
            chosen, about_test = intake.select(observations, withheld, context)
            test = chosen.sample(target)
        notices += about_test
        return cls(problem, selection, intake, basis, target, options.decision, test, notices)

    @property
    def names(self) -> list[str]:
        return self.selection.encoding.features

    @property
    def classes(self) -> list[Label] | None:
        return self.target.labels if isinstance(self.target, Classes) else None

    @property
    def outputs(self) -> int:
        return math.prod(self.problem.sample.outputs)

    def flops(self, *, lambdas: int, folds: int = 0) -> float:
        design, family = self.problem.sample.design, self.problem.family
        tested = self.test.design.stored + 50 * self.test.design.n if self.test else 0
        scoring = 2.0 * tested * lambdas * self.outputs
        if isinstance(design, SparseDesign):
            free = int((self.problem.factors == 0).sum())
            return iterative_flops(design, family, free, folds, lambdas, self.outputs) + scoring
        return estimated_flops(design.n, design.p, family, folds, lambdas, self.outputs) + scoring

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


def _routed(problem: Problem, options: ModelOptions, context: Context) -> Problem:
    """With its design in the form in which it is to be solved."""
    design = problem.sample.design
    needs_rows = isinstance(options.method, ClosedForm) and options.method.method == "alo"
    if isinstance(design, Streamed) and is_tall(design.n, design.p) and not needs_rows:
        context.admit_cells(working_cells(design.p))
        return problem
    if not stays_sparse(design):
        context.admit_cells(design.n * design.p)
        if not too_many_classes(problem):
            return _with_design(problem, design.dense())
        problem = _with_design(problem, SparseDesign.of(design))
    if isinstance(options.method, ClosedForm):
        message = f'{WHY_ITERATIVE}, and has no {options.method.method}. Use "kfold".'
        raise InvalidRequest(message, "/validation/method")
    unpenalised, remedy = int((problem.factors == 0).sum()), "Give them a factor above 0."
    context.limits.check("max_cells", design.n * unpenalised, "rows × unpenalised columns", remedy)
    if options.family == "multinomial":
        side, remedy = problem.sample.outputs[0] * (1 + unpenalised), "Merge rare classes."
        context.limits.check("max_cells", 8 * side**2, "cells of working matrices", remedy)
    path = design.p * math.prod(problem.sample.outputs) * _lambda_count(options)
    context.limits.check("max_cells", path, "coefficients in a path", "Use fewer λ or columns.")
    return problem


def _with_design(problem: Problem, design: Design) -> Problem:
    return replace(problem, sample=replace(problem.sample, design=design))


def _lambda_count(options: ModelOptions) -> int:
    if not isinstance(options, PathRequest):
        return 1
    return options.grid.count if options.grid else len(options.lambdas or ()) or AUTOMATIC_COUNT


def _target(options: ModelOptions, roles: Sequence[Role], rows: Indices) -> Target:
    if options.family == "binomial":
        return Classes.two(roles[0], rows, options.positive_class)
    if options.family == "multinomial":
        return Classes.several(roles[0], rows)
    names = [role.name for role in roles] if options.family == "mgaussian" else None
    return Quantities(options.target_transform, names)


def _factors(given: list[float] | dict[str, float] | None, encoding: Encoding) -> Floats:
    """A column's factor holds for all of its features, unless one has its own."""
    features, inputs, factors = encoding.features, encoding.inputs, np.ones(len(encoding.features))
    if isinstance(given, list):
        if len(given) == len(features):
            return np.array(given, float)
        if len(given) != len(inputs):
            raise InvalidRequest(
                f"There are {len(given):,} factors for {len(features):,} features. "
                "Give one each, or give some by name.",
                "/penalty_factors",
            )
        given = dict(zip(inputs, given, strict=True))
    if not given:
        return factors
    if unknown := sorted(given.keys() - {*features, *inputs}):
        raise InvalidRequest(
            f"No feature is named {quoted(unknown[0])}. They are {listed(features)}.",
            pointer("penalty_factors", unknown[0]),
        )
    for name in given.keys() & inputs:
        factors[encoding.span(name)] = given[name]
    return np.array([given.get(*pair) for pair in zip(features, factors, strict=True)], float)
