"""Every split's fit, on random problems of every shape and option, equals a brute-force refit."""

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from ridged.compute.design import Design
from ridged.compute.leave_one_out import LeaveOneOut
from ridged.compute.measures import Decision, Measure
from ridged.compute.partitions import Partition, shuffled_folds
from ridged.compute.problem import Problem, Sample
from ridged.compute.solver import make_solver
from ridged.compute.splits import Splits
from ridged.errors import Separation
from tests.support import oracle
from tests.support.datasets import ACCURACY, FAMILIES, dealt, make, rows_of


@st.composite
def problems(draw, families=FAMILIES):
    family = draw(st.sampled_from(families))
    shape = n, p = draw(st.integers(12, 90)), draw(st.integers(1, 8) | st.integers(1, 110))
    flags = {name: draw(st.booleans()) for name in ("weights", "offset", "missing")}
    data = make(family, shape, seed := draw(st.integers(0, 2**16)), **flags)
    X, rng = data["X"], np.random.default_rng(seed)
    for kind in draw(st.lists(st.sampled_from(["copy", "constant", "rare", "tails"]), max_size=3)):
        X[:, rng.integers(p)] = {
            "copy": X[:, 0],
            "constant": 2.5,
            "rare": np.arange(n) == rng.integers(n),
            "tails": rng.standard_cauchy(n),
        }[kind]
    factors = np.ones(p)
    for factor in draw(st.lists(st.sampled_from([0, 0.01, 3]), max_size=3)):
        factors[rng.integers(p)] = factor
    options = {name: draw(st.booleans()) for name in ("standardize", "intercept")}
    sample = Sample(Design(X), *oracle.unpack(data)[1:])
    problem = Problem(sample, family, factors, **options)
    return problem, data, options | {"family": family, "penalty_factors": factors}


grids = st.lists(st.integers(-20, 40), min_size=1, max_size=8, unique=True).map(
    lambda tenths: 10 ** (np.sort(tenths)[::-1] / 10)
)


@given(problems(), grids, st.integers(2, 4))
def test_each_split_equals_a_refit(case, lambdas, k):
    problem, data, options = case
    folds = dealt(data, k)
    solver = make_solver(problem, Splits.holding_out(Partition(folds), np.arange(k)))
    try:
        with np.errstate(all="ignore"):
            solutions = [*solver.held_out(lambdas), solver.fit(lambdas).solution]
    except Separation as separation:
        assume(problem.factors[separation.column] > 0)
        raise
    for fold, solution in enumerate(solutions):
        intercepts, coefficients = solution.in_original_units()
        for index, penalty in enumerate(lambdas):
            expected = oracle.fit(rows_of(data, folds != fold), penalty, **options)
            scales = expected.scales if problem.standardize else 1
            error = np.linalg.norm((coefficients[:, index] - expected.coefficients) * scales)
            size = np.linalg.norm(expected.coefficients * scales)
            assert error <= ACCURACY[problem.family] * size + 1e-14
            level = abs(expected.coefficients) @ abs(expected.means) + abs(expected.intercept) + 1
            assert abs(intercepts[index] - expected.intercept) <= ACCURACY[problem.family] * level


@given(problems(["gaussian"]), st.sampled_from([30, 0.01]))
def test_leave_one_out_equals_refits(case, penalty):
    problem, data, options = case
    with np.errstate(all="ignore"):
        curve = LeaveOneOut(problem).curve(np.array([penalty]), Measure.named("mse", Decision()))
    oracle.assert_close(curve.mean, oracle.leave_one_out(data, [penalty], **options)[0], 1e-9)


@given(problems(["gaussian"]), grids)
def test_a_smaller_penalty_gives_a_larger_model(case, lambdas):
    fit = make_solver(case[0]).fit(lambdas)
    assert (np.diff(fit.df) >= 0).all()
    assert (np.diff(fit.squared_norms) >= 0).all()


@given(st.lists(st.booleans(), min_size=2, max_size=60), st.integers(2, 12), st.integers(0, 99))
def test_shuffled_folds_are_even_within_each_class(labels, k, seed):
    classes = np.array(labels, float)
    folds = shuffled_folds(len(labels), k, seed, classes)
    for rows in (classes == 0, classes == 1, classes >= 0):
        assert np.ptp(np.bincount(folds[rows], minlength=k)) <= 1
