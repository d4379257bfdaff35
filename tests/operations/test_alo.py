"""Approximate leave-one-out, against its Newton step by brute force and against refits."""

import mpmath
import numpy as np
import pytest
from scipy.special import expit, softmax

from tests.support import oracle
from tests.support.datasets import SHAPES, make
from tests.support.oracle import assert_close
from tests.support.softmax import Softmax, losses, make_classes
from tests.support.tables import FORMS, by_hand, flats, in_form, roles

ALO = {"validation": {"method": "alo"}, "include": ["fold_errors", "predictions"]}
LAMBDAS = [30, 1, 1e-3]
OPTIONS = {
    "plain": lambda p: {},
    "unscaled, no intercept": lambda p: {"standardize": False, "intercept": False},
    "factors": lambda p: {"penalty_factors": np.r_[0, np.geomspace(0.1, 10, p - 1)]},
}


def binomial_steps(data, penalty, standardize=True, intercept=True, penalty_factors=1):
    """Each row's linear predictor after one Newton step on the others."""
    X, y, weights, _ = oracle.unpack(data)
    factors = np.ones(X.shape[1]) * penalty_factors
    model = oracle.fit(data, penalty, "binomial", standardize, intercept, factors)
    Z = (np.where(np.isnan(X), model.means, X) - intercept * model.means) / model.scales
    A = np.hstack([np.ones((len(y), int(intercept))), Z])
    factors = factors / (1 if standardize else model.scales**2)
    stiffness, slopes = np.zeros((2, A.shape[1]))
    stiffness[intercept:], slopes[intercept:] = 2 * penalty * factors, model.standardized
    predictor, signs = model.predictor(data), 2 * y - 1

    def step(row):
        others = weights * (np.arange(len(y)) != row)
        hessian = (A.T * (others * expit(predictor) * expit(-predictor))) @ A + np.diag(stiffness)
        pull = A.T @ (others * signs * expit(-signs * predictor)) - stiffness * slopes
        return A[row] @ np.linalg.solve(hessian, pull)

    return predictor + [step(row) for row in range(len(y))]


def multinomial_steps(data, penalty, *, refit=False, **options):
    model = Softmax(data, penalty, **options)
    others = model.weights * (1 - np.eye(len(model.A)))
    points = [
        model.solve(own) if refit else model.point + model.step(model.point, own) for own in others
    ]
    return np.array([point @ row for point, row in zip(points, model.A, strict=True)])


def assert_binomial_steps(api, data, lambdas, **options):
    answer = api.cv(data, lambdas, family="binomial", **ALO, **options)
    steps = [binomial_steps(data, penalty, **options) for penalty in lambdas]
    errors = np.array([oracle.losses("log_loss", data["y"], own) for own in steps])
    for found, expected in zip(np.transpose(answer["fold_errors"]), errors, strict=True):
        assert_close(found, expected, 1e-6)
    assert_close(answer["mean"], np.average(errors, axis=1, weights=data.get("weights")), 1e-6)
    chosen = steps[lambdas.index(answer["lambda_min"])]
    assert_close(np.array(answer["probabilities"])[:, 1], expit(chosen), 1e-6)


def assert_multinomial_steps(api, data, lambdas, **options):
    answer = api.cv(data, lambdas, family="multinomial", **ALO, **options)
    steps = [multinomial_steps(data, penalty, **options) for penalty in lambdas]
    for found, own in zip(np.transpose(answer["fold_errors"]), steps, strict=True):
        assert_close(found, losses("log_loss", data["y"], own), 1e-6)
    chosen = steps[lambdas.index(answer["lambda_min"])]
    assert_close(answer["probabilities"], softmax(chosen, axis=1), 1e-6)


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize("shape", SHAPES)
def test_binomial_is_one_newton_step(api, shape, name):
    data = make("binomial", shape, weights=True, offset=True, missing=True)
    assert_binomial_steps(api, data, LAMBDAS, **OPTIONS[name](data["X"].shape[1]))


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize("shape", SHAPES)
def test_multinomial_is_one_newton_step(api, shape, name):
    data = make_classes(shape, weights=True, missing=True)
    assert_multinomial_steps(api, data, LAMBDAS, **OPTIONS[name](data["X"].shape[1]))


def test_at_zero_and_with_many_blocks_of_rows(api):
    assert_binomial_steps(api, make("binomial", (600, 2)), [0])
    assert_multinomial_steps(api, make_classes((700, 2)), [0])


def test_wide_data_under_a_tiny_penalty(api):
    assert_binomial_steps(api, make("binomial", (10, 30)), [1e-6, 1e-12])


def with_heavy_pair(data, weight):
    """Two heavy rows of different classes lie side by side, and each decides its own fit."""
    pair = [np.flatnonzero(data["y"] == label)[0] for label in (0, 1)]
    data["X"][pair[0]] = data["X"][pair[1]] + 0.01
    return data | {"weights": np.where(np.isin(range(len(data["y"])), pair), weight, 1)}


def test_leverages_near_one(api):
    assert_binomial_steps(api, with_heavy_pair(make("binomial"), 1e4), [100, 0.01])
    assert_multinomial_steps(api, with_heavy_pair(make_classes(), 1e4), [100, 0.01])


@pytest.mark.parametrize("weight", [1e8, 1e14])
@mpmath.workdps(50)
def test_leverages_that_round_to_one(api, weight):
    data = with_heavy_pair(make("binomial", (16, 2)), weight)
    answer = api.cv(data, [0.01], family="binomial", standardize=False, **ALO)
    point = mpmath.matrix([answer["model"]["intercept"], *answer["model"]["coefficients"]])
    rows = [mpmath.matrix([1, *row]) for row in data["X"].tolist()]

    def step(point, without=None):
        hessian = mpmath.diag([0, 0.02, 0.02])
        gradient = hessian * point
        for row, y, own in zip(rows, data["y"].tolist(), data["weights"].tolist(), strict=True):
            p, own = mpmath.sigmoid(mpmath.fdot(row, point)), own * (row is not without)
            gradient += row * own * (p - y)
            hessian += row * row.T * own * p * (1 - p)
        return point - mpmath.lu_solve(hessian, gradient)

    point = step(step(step(point)))
    steps = np.array([float(mpmath.fdot(row, step(point, row))) for row in rows])
    assert_close(np.ravel(answer["fold_errors"]), oracle.losses("log_loss", data["y"], steps), 1e-6)


def test_a_row_far_from_the_others(api):
    binomial, multinomial = make("binomial"), make_classes()
    binomial["X"][0] *= -1e5
    multinomial["X"][0] *= -1e5
    assert_binomial_steps(api, binomial, [1, 1e-3], standardize=False)
    assert_multinomial_steps(api, multinomial, [1, 1e-3], standardize=False)


def test_it_is_close_to_literal_refits(api):
    data = make("binomial", (150, 4), weights=True, offset=True)
    answer = api.cv(data, [10, 0.1], family="binomial", **ALO)
    mean, error = oracle.leave_one_out(data, [10, 0.1], "log_loss", family="binomial")
    assert answer["mean"] == pytest.approx(mean, rel=5e-3)
    assert answer["standard_error"] == pytest.approx(error, rel=2e-2)
    data = make_classes((150, 3))
    refits = losses("log_loss", data["y"], multinomial_steps(data, 1, refit=True))
    answer = api.cv(data, [1], family="multinomial", **ALO)
    assert answer["mean"] == pytest.approx([refits.mean()], rel=5e-3)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_data(api, form):
    data = in_form(api, form, flats(), **roles("binomial"))
    answer = api.cv(data, [2], family="binomial", measure="brier", **ALO)
    coded = by_hand(flats(), "sold")
    errors = oracle.losses("brier", coded["y"], binomial_steps(coded, 2))
    assert_close(answer["mean"], [errors.mean()], 1e-6)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
@pytest.mark.parametrize("intercept", [True, False])
def test_columns_that_say_nothing(api, family, intercept):
    data = {"X": np.zeros((8, 2)), "y": [0, 1] * 4}
    answer = api.cv(data, [1], family=family, intercept=intercept, **ALO)
    assert answer["mean"] == pytest.approx([np.logaddexp(0, intercept * 2 / 7)])


def test_nested_and_auc(api):
    data, options = make("binomial"), {"family": "binomial", "validation": {"method": "alo"}}
    assert len(api.cv(data, LAMBDAS, include=["nested"], **options)["nested"]["lambdas"]) == 10
    assert "kfold" in api.refusal("cv", data, measure="auc", **options)["detail"]
