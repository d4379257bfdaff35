"""Inputs on which ridge solvers are known to go wrong."""

import mpmath
import numpy as np
import pytest

from tests.support import oracle
from tests.support.calls import codes, given
from tests.support.datasets import ACCURACY, FAMILIES, SHAPES, dealt, make, rows_of, with_column
from tests.support.oracle import assert_close

every_family = pytest.mark.parametrize("family", FAMILIES)
every_shape = pytest.mark.parametrize("shape", SHAPES)
LAMBDAS = [100, 3, 0.1]
LOO = {"method": "loo"}


def assert_same_curves(api, family, first, second, tolerance, folds=None, scale=1):
    """Under given folds, and under leave-one-out where the rows are the same."""
    methods = [(given(folds[0]), given(folds[1]))] if folds else [(given(dealt(first)),) * 2]
    if family == "gaussian" and not folds:
        methods.append((LOO, LOO))
    for one, other in methods:
        expected = api.cv(first, LAMBDAS, family=family, validation=one)
        found = api.cv(second, np.multiply(LAMBDAS, scale), family=family, validation=other)
        for name in ("mean", "standard_error"):
            assert_close(found[name], expected[name], tolerance)
    return expected["model"], found["model"]


@every_family
@pytest.mark.parametrize("shape", [(1000, 3), "wide"])
@pytest.mark.parametrize("kind", ["tenths", "ones", "last bit", "varies unweighted", "all missing"])
def test_a_constant_column_is_as_if_absent(api, family, shape, kind):
    data = make(family, shape, weights=kind != "tenths")
    n = len(data["y"])
    column = {
        "tenths": np.full(n, 0.1),
        "ones": np.ones(n),
        "last bit": np.where(np.arange(n) % 2, 0.3, 0.1 + 0.2),
        "varies unweighted": np.where(np.arange(n) < 2, 50.0, 7.0),
        "all missing": np.full(n, np.nan),
    }[kind]
    if kind == "varies unweighted":
        data["weights"][:2] = 0
    without, model = assert_same_curves(api, family, data, with_column(data, column), 1e-9)
    assert model["coefficients"][-1] == 0
    assert_close(model["coefficients"][:-1], without["coefficients"], 1e-9)
    assert "constant_feature" in codes(api.fit(with_column(data, column), 1, family=family))


@every_family
@every_shape
@pytest.mark.parametrize(("size", "k"), [(1, 4), (1e12, 4), (1e12, 2)])
def test_a_column_that_varies_in_one_fold_only(api, family, shape, size, k):
    data = make(family, shape)
    folds = np.minimum(dealt(data), k - 1)  # with two folds, the one that varies is the larger
    varying = size * np.random.default_rng(3).uniform(1, 2, len(folds))
    data = with_column(data, np.where(folds == k - 1, varying, 0.7))
    answer = api.cv(data, LAMBDAS, family=family, validation=given(folds), include=["fold_errors"])
    expected = oracle.fold_errors(data, folds, LAMBDAS, answer["measure"], family=family)
    assert np.array(answer["fold_errors"]) == pytest.approx(expected, rel=ACCURACY[family])


@every_family
@every_shape
def test_an_outlier_in_one_fold_does_not_blur_that_folds_fit(api, family, shape):
    data = make(family, shape)
    data["X"][5, 1], folds = 1e13, dealt(data)
    answer = api.cv(data, LAMBDAS, family=family, validation=given(folds), include=["fold_errors"])
    expected = oracle.fold_errors(data, folds, LAMBDAS, answer["measure"], family=family)
    assert np.array(answer["fold_errors"]) == pytest.approx(expected, rel=ACCURACY[family])


@every_family
@every_shape
@pytest.mark.parametrize("factor", [1e-13, 1e13, 1e-55, 1e55])
def test_the_units_of_a_column_do_not_matter(api, family, shape, factor):
    data = make(family, shape)
    units = np.where(np.arange(data["X"].shape[1]) == 1, factor, 1)
    plain, model = assert_same_curves(api, family, data, data | {"X": data["X"] * units}, 1e-9)
    assert_close(model["coefficients"] * units, plain["coefficients"], 1e-9)


@every_shape
@pytest.mark.parametrize("factor", [1e-13, 1e13])
def test_unstandardised_columns_of_very_different_size(api, shape, factor):
    data, lambdas = make(shape=shape), [10, 1e-3]
    data["X"][:, 1] *= factor
    path = api.path(data, lambdas, standardize=False)
    with mpmath.workdps(90):
        X = mpmath.matrix(data["X"].tolist())
        X -= mpmath.ones(X.rows) * X / X.rows
        gram, target = X.T * X, X.T * mpmath.matrix(data["y"].tolist())
        for penalty, found in zip(lambdas, path["coefficients"], strict=True):
            exact = np.array(
                list(mpmath.lu_solve(gram + penalty * mpmath.eye(X.cols), target)), float
            )
            assert_close(found, exact, 1e-9)
            assert_close(found * data["X"].std(axis=0), exact * data["X"].std(axis=0), 1e-9)


@every_family
@every_shape
def test_a_large_shift_moves_only_the_intercept(api, family, shape):
    data = make(family, shape)
    shifted = data | {"X": data["X"] + 1e9, "y": data["y"] + 1e9 * (family == "gaussian")}
    plain, model = assert_same_curves(api, family, data, shifted, 1e-6)
    assert_close(model["coefficients"], plain["coefficients"], 1e-6)


@every_family
def test_integers_are_their_float_values(api, family):
    data = make(family)
    whole = {"X": (data["X"] * 10).astype(int), "y": data["y"].astype(np.uint8)}
    floats = {name: values.astype(float) for name, values in whole.items()}
    assert api.fit(whole, 2, family=family) == api.fit(floats, 2.0, family=family)


@every_family
@every_shape
def test_weights_are_counts(api, family, shape):
    data = make(family, shape)
    n, folds = len(data["y"]), dealt(data)
    counts = np.random.default_rng(0).integers(0, 4, n)
    copies = np.repeat(np.arange(n), counts)
    weighted = data | {"weights": counts, "X": np.where(counts[:, None], data["X"], 1e200)}
    pair = (rows_of(data, copies), weighted)
    repeated, model = assert_same_curves(
        api, family, *pair, ACCURACY[family], (folds[copies], folds)
    )
    assert_close(model["coefficients"], repeated["coefficients"], ACCURACY[family])


@every_family
def test_rows_of_weight_zero_do_not_shift_the_shuffle(api, family):
    data = make(family, weights=True)
    data["weights"][::7] = 0
    kept = rows_of(data, data["weights"] > 0)
    assert api.cv(data, family=family) == api.cv(kept, family=family)


@every_family
@every_shape
@pytest.mark.parametrize("weight", [1e11, 1e-11])
def test_weights_and_lambda_scale_together(api, family, shape, weight):
    data = make(family, shape)
    heavy = data | {"weights": np.full(len(data["y"]), weight)}
    plain, model = assert_same_curves(api, family, data, heavy, ACCURACY[family], scale=weight)
    assert_close(model["coefficients"], plain["coefficients"], ACCURACY[family])


def test_leave_one_out_mae_with_a_large_mean(api):
    data = make()
    data["y"] += 1e4
    answer = api.cv(data, LAMBDAS, validation=LOO, measure="mae")
    assert_close(answer["mean"], oracle.leave_one_out(data, LAMBDAS, "mae")[0], 1e-9)


@pytest.mark.parametrize("shape", [(10, 30), (10, 9), (10, 10)])
def test_leave_one_out_where_the_fit_interpolates(api, shape):
    rng, lambdas = np.random.default_rng(0), [1, 1e-4, 1e-8, 1e-12, 0]
    data = {"X": rng.normal(size=shape), "y": rng.normal(size=10)}
    answer = api.cv(data, lambdas, validation=LOO)
    assert answer["mean"] == pytest.approx(oracle.leave_one_out(data, lambdas)[0], rel=1e-9)


@pytest.mark.parametrize("validation", [LOO, {"k": 10}])
@pytest.mark.parametrize("shape", [(100, 50), (2000, 5)])
def test_noiseless_data_approaches_least_squares_smoothly(api, validation, shape):
    X = np.random.default_rng(0).normal(size=shape)
    lambdas = [*10.0 ** np.arange(0, -15, -2), 0]
    answer = api.cv({"X": X, "y": X @ np.arange(shape[1])}, lambdas, validation=validation)
    mean = np.array(answer["mean"])
    assert mean[2:4] / mean[1:3] == pytest.approx(1e-4, rel=0.02)  # the bias goes as λ
    assert 0 <= mean[-1] < 1e-22
    assert_close(answer["model"]["coefficients"], np.arange(shape[1]), 1e-11)


@pytest.mark.parametrize("kind", ["wide", "sum", "sum far from 0"])
@pytest.mark.parametrize("standardize", [True, False])
def test_lambda_zero_is_the_limit_of_the_path(api, kind, standardize):
    data = make(shape=(4, 12) if kind == "wide" else "tall")
    if kind != "wide":
        data = with_column(data, data["X"][:, 0] + data["X"][:, 1])
    sent = data | {"X": data["X"] + 1e5 * (kind == "sum far from 0")}
    answer, limit = (
        api.fit(sent, 0, standardize=standardize),
        oracle.fit(data, 1e-9, standardize=standardize),
    )
    assert_close(answer["model"]["coefficients"], limit.coefficients, 1e-6)
    assert "rank_deficient" in codes(answer)
    assert "rank_deficient" not in codes(api.fit(sent, 1))


@every_family
@pytest.mark.parametrize(("shape", "penalty"), [("tall", 1), ("tall", 0), ("wide", 1)])
@pytest.mark.parametrize("factor", [1, 0])
def test_a_repeated_column_gets_equal_coefficients(api, family, shape, penalty, factor):
    data = make(family, shape)
    data = with_column(data, data["X"][:, 0])
    factors = [factor] + [1] * (data["X"].shape[1] - 2) + [factor]
    answer = api.fit(data, penalty, family=family, penalty_factors=factors)
    found = answer["model"]["coefficients"]
    assert found[0] == pytest.approx(found[-1], rel=1e-9)
    expected = oracle.fit(data, penalty, family, penalty_factors=factors)
    assert_close(found, expected.coefficients, ACCURACY[family])
    assert ("rank_deficient" in codes(answer)) == (penalty * factor == 0)


def test_repeated_rows_in_wide_data(api):
    data = rows_of(make(shape="wide"), [*range(20), 0, 1, 2])
    data["y"][-1] += 1
    assert_close(api.fit(data, 0)["model"]["coefficients"], oracle.fit(data, 0).coefficients, 1e-9)
    answer = api.cv(data, [1, 0], validation=LOO)
    assert_close(answer["mean"], oracle.leave_one_out(data, [1, 0])[0], 1e-9)


def test_the_identity_shrinks_each_target(api):
    answer = api.fit({"X": np.eye(3), "y": [3, -6, 9]}, 2, intercept=False, standardize=False)
    assert answer["model"]["coefficients"] == pytest.approx([1, -2, 3], rel=1e-14)


@every_family
def test_a_column_of_ones_is_a_penalised_intercept(api, family):
    data = with_column(make(family), np.ones(60))
    answer = api.fit(data, 5, family=family, intercept=False)
    expected = oracle.fit(data, 5, family, intercept=False)
    assert_close(answer["model"]["coefficients"], expected.coefficients, ACCURACY[family])
    assert answer["model"]["coefficients"][-1] != 0
    assert not answer["warnings"]


@pytest.mark.parametrize("validation", [LOO, {"k": 10}])
@pytest.mark.parametrize("noise", [1e-2, 1e-6])
def test_the_automatic_grid_reaches_the_noise_floor(api, validation, noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 4))
    answer = api.cv(
        {"X": X, "y": X @ [10, 20, -30, 5] + rng.normal(0, noise, 40)}, validation=validation
    )
    assert 0.5 < min(answer["mean"]) / noise**2 < 2
    assert (np.diff(answer["lambdas"]) < 0).all()


@every_family
def test_the_automatic_grid_does_as_well_as_the_mean_on_noise(api, family):
    data = make(family, (80, 20)) | {"y": make(family, (80, 20), seed=9)["y"]}
    answer = api.cv(data, family=family, validation=given(dealt(data)))
    (null,), _ = oracle.curve(data, dealt(data), [1e15], answer["measure"], family=family)
    assert min(answer["mean"]) <= null * 1.0005


def test_a_flat_curve_selects_its_largest_lambda_in_any_order(api):
    data = make("binomial", (80, 1))
    for lambdas in ([0.1, 30, 1, 10], [30, 10, 1, 0.1]):
        answer = api.cv(data, lambdas, family="binomial", measure="auc")
        assert len(set(answer["mean"])) == 1
        assert answer["lambda_min"] == answer["lambda_1se"] == 30


@every_shape
def test_a_target_that_is_constant_in_a_training_fold(api, shape):
    data = make(shape=shape)
    folds = dealt(data)
    data["y"][folds != 0] = 0.1
    answer = api.cv(data, [1, 0], validation=given(folds), include=["predictions"])
    assert {answer["predictions"][row] for row in np.flatnonzero(folds == 0)} == {0.1}
