"""Sentinels, near duplicates, and extreme offsets and weights, against 80-digit arithmetic."""

import mpmath as mp
import numpy as np
import pytest

from ridged.compute import leave_one_out
from ridged.compute.design import Design
from ridged.compute.problem import Problem, Sample
from tests.support import oracle
from tests.support.calls import given
from tests.support.datasets import dealt, make
from tests.support.oracle import assert_close

BINOMIAL = {"family": "binomial"}
LOO = {"validation": {"method": "loo"}, "include": ["fold_errors"]}


def plain(family="gaussian", n=30, p=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)).round(2)
    y = X[:, :3] @ [1, -1, 0.5] + rng.logistic(size=n)
    return {"X": X, "y": y if family == "gaussian" else (y > 0).astype(int)}


@mp.workdps(80)
def exact(data, penalty, family="gaussian", standardize=True, penalty_factors=None, without=None):
    """The coefficients and every row's predictor. Row `without` counts only in the scales."""
    X, y, weights, offset = (np.vectorize(mp.mpf)(part) for part in oracle.unpack(data))
    centred = X - weights @ X / weights.sum()
    variances = weights @ centred**2 / weights.sum()
    factors = np.array(penalty_factors or [1] * X.shape[1]) * (variances if standardize else 1)
    ridge, A = np.append(0, factors * mp.mpf(penalty)), np.column_stack([y * 0 + 1, centred])
    if without is not None:
        weights[without] = 0
    exp, log = np.vectorize(mp.exp), np.vectorize(mp.log)

    def solve(curvatures, diagonal, right):
        matrix = mp.matrix((A.T * curvatures @ A + np.diag(diagonal)).tolist())
        return np.array(list(mp.lu_solve(matrix, right.tolist())))

    def objective(x):
        return weights @ log(1 + exp((1 - 2 * y) * (A @ x + offset))) + ridge @ x**2

    if family == "gaussian":
        point = solve(weights, ridge, A.T @ (weights * (y - offset)))
        return point[1:].astype(float), A @ point + offset
    point = ridge * 0
    for _ in range(500):
        p = 1 / (1 + exp(-A @ point - offset))
        pull = A.T @ (weights * (y - p)) - 2 * ridge * point
        step = solve(weights * p * (1 - p), 2 * ridge, pull)
        if max(abs(A @ step)) < 1e-15:
            return point[1:].astype(float), A @ point + offset
        step *= min(1, (30 + max(abs(A @ point))) / max(abs(A @ step)))
        start = objective(point)
        while objective(point + step) > start:
            step /= 2
        point = point + step
    raise AssertionError("the reference did not converge")


@pytest.mark.parametrize("digits", [7, 10, 12])
def test_a_nearly_duplicated_column_is_harmless_under_a_penalty(api, digits):
    data = plain()
    data["X"][:, 0] *= np.pi
    data["X"][:, 1] = data["X"][:, 0].round(digits)
    for penalty in (1, 100):
        assert_close(api.fit(data, penalty)["model"]["coefficients"], exact(data, penalty)[0], 1e-9)


def assert_left_out(api, data, lambdas, rows, **options):
    errors = api.cv(data, lambdas, **LOO, **options)["fold_errors"]
    for row in rows:
        fits = [exact(data, penalty, without=row, **options)[1][row] for penalty in lambdas]
        expected = [float((fit - data["y"][row]) ** 2) for fit in fits]
        assert errors[row] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("columns", "value"), [(1, 1e11), (1, 1e20), (2, 999999), (2, 99999999)])
def test_leaving_out_a_row_that_holds_a_sentinel(api, columns, value, standardize):
    data = plain()
    data["X"][4, :columns] = value
    assert_left_out(api, data, [1, 1e-4, 0], [4], standardize=standardize)


@pytest.mark.parametrize("shape", [(30, 3), (10, 14)])
def test_leaving_out_each_of_two_rows_with_sentinels(api, shape):
    data = plain("gaussian", *shape)
    data["X"][0, :2] = data["X"][7, 1] = 9999999
    assert_left_out(api, data, [1, 1e-4], [0, 7], standardize=False)


def test_sentinels_are_refitted_however_many_there_are(api):
    data, rows = plain(n=400, p=200), np.arange(60)
    data["X"][rows, rows] = 1e11
    errors = api.cv(data, [1], **LOO, standardize=False)["fold_errors"]
    for row in rows:
        kept = np.arange(400) != row
        scales = data["X"][kept].std(axis=0)
        A = np.column_stack([np.ones(400), data["X"] / scales])
        stacked = np.vstack([A[kept], np.diag(np.append(0, 1 / scales))])
        point = np.linalg.lstsq(stacked, np.append(data["y"][kept], np.zeros(201)))[0]
        assert errors[row] == pytest.approx([(A[row] @ point - data["y"][row]) ** 2], rel=1e-8)


def test_a_badly_resolved_row_is_refitted_past_the_budget(monkeypatch):
    data = plain()
    data["X"][4, 0] = 1e20
    sample = Sample(Design(data["X"]), data["y"], np.ones(30), np.zeros(30))
    monkeypatch.setattr(leave_one_out, "affordable_refits", lambda _: 0)
    with np.errstate(all="ignore"):
        found = leave_one_out.LeaveOneOut(Problem(sample, "gaussian", np.ones(3))).predictors(1e-30)
    assert found[4] == pytest.approx(float(exact(data, 1e-30, without=4)[1][4]), rel=1e-8)


def test_leaving_out_a_row_from_columns_far_from_zero(api):
    data = plain(n=16, p=14) | {"weights": [1, 2] * 8}
    data["X"] += 1e9
    assert_left_out(api, data, [1e-4], [0, 5, 11], standardize=False)


@pytest.mark.parametrize("kind", ["wide", "one-row levels"])
def test_rows_that_are_merely_interpolated_are_not_refitted(monkeypatch, kind):
    data = make(shape=(60, 200) if kind == "wide" else (200, 5))
    X = data["X"] if kind == "wide" else np.hstack([data["X"], np.eye(200, 80)])
    sample = Sample(Design(X), data["y"], np.ones(len(X)), np.zeros(len(X)))
    monkeypatch.delattr(leave_one_out, "refitted_residuals")
    validator = leave_one_out.LeaveOneOut(Problem(sample, "gaussian", np.ones(X.shape[1])))
    with np.errstate(all="ignore"):
        for penalty in (100.0, 1e-3, 0.0):
            assert np.isfinite(validator.predictors(penalty)).all()


def assert_logistic(api, data, penalty, **options):
    found = api.fit(data, penalty, **BINOMIAL, **options)["model"]["coefficients"]
    assert_close(found, exact(data, penalty, **BINOMIAL, **options)[0], 1e-6)


@pytest.mark.parametrize(("penalty", "factors"), [(1, None), (0, None), (1, [0, 1, 1])])
def test_a_huge_offset_on_one_row(api, penalty, factors):
    data = plain("binomial")
    data["offset"] = 1e5 * np.eye(30)[data["y"].argmax()]
    assert_logistic(api, data, penalty, penalty_factors=factors)


@pytest.mark.parametrize("seed", range(4))
def test_widely_spread_offsets_separate_nothing(api, seed):
    data = plain("binomial", seed=seed)
    data["offset"] = np.random.default_rng(seed).normal(0, 50, 30)
    assert_logistic(api, data, 0)


def test_an_intercept_between_two_confident_mistakes(api):
    data = {"X": [[1]] * 4, "y": [1, 0, 1, 0], "offset": [-40, 34, 90, -90]}
    assert api.fit(data, 1, **BINOMIAL)["model"]["intercept"] == pytest.approx(3, rel=1e-6)
    assert api.path(data, [10, 1], **BINOMIAL)["intercepts"] == pytest.approx([3, 3], rel=1e-6)


@pytest.mark.parametrize("seed", [0, 9])
def test_uneven_weights_separate_nothing(api, seed):
    data = plain("binomial", n=16, seed=seed)
    data["weights"] = 10 ** np.random.default_rng(seed).uniform(-4, 4, 16)
    assert_logistic(api, data, 1, penalty_factors=[0, 0, 1])


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("columns", [1, 2])
def test_a_sentinel_in_unscaled_logistic_data(api, label, columns):
    data = plain("binomial")
    data["X"][(data["y"] == label).argmax(), 2 - columns : 2] = 99999999
    data["X"][(data["y"] == label).argmax(), 2] = 99999999 * (2 * label - 1)
    assert_logistic(api, data, 1, standardize=False)


def test_a_small_unpenalised_slope_has_six_digits(api):
    data = {"X": np.random.default_rng(235).normal(size=(12, 3)).round(1), "y": np.arange(12) % 2}
    options = {"penalty_factors": [0, 1, 1], **BINOMIAL}
    path = api.path(data, [1000, 100, 1], **options)
    for penalty, found in zip(path["lambdas"], path["standardized_coefficients"], strict=True):
        assert_close(found, oracle.fit(data, penalty, **options).standardized, 1e-6)


@pytest.mark.parametrize("value", [99999999, 1e11])
def test_the_automatic_grid_ends_where_fits_can_be_certified(api, value):
    data = plain("binomial")
    data["X"][data["y"].argmax(), [0, 2]] = value
    curve = api.cv(data, validation=given(dealt(data)), include=["path"], **BINOMIAL)
    for path in (api.path(data, **BINOMIAL), curve["path"]):
        expected, _ = exact(data, path["lambdas"][-1], **BINOMIAL)
        scales = data["X"].std(axis=0)
        assert_close(path["standardized_coefficients"][-1], expected * scales, 1e-6)
    assert len(curve["lambdas"]) < 100 or value < 1e11
