"""Sparse data: small problems as if they were dense, and large ones iteratively."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tests.support import oracle
from tests.support.calls import JSON, codes, dumps, given, problem_of
from tests.support.datasets import dealt, make, rows_of
from tests.support.oracle import assert_close

LAMBDAS = [300.0, 10.0, 0.5]
# Rows, columns that hold values, and all columns. Empty ones make a problem large at no cost to
# the oracle, which never sees them.
SHAPES = {"tall": (1500, 30, 1001), "wide": (1001, 30, 1100)}


def compressed(X, width=None):
    matrix = sparse.csr_array(X)
    parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}
    return parts | {"shape": [matrix.shape[0], width or matrix.shape[1]]}


def as_sparse(data, width=None):
    return data | {"X": compressed(data["X"], width)}


def thinned(family="gaussian", shape=(60, 5), **options):
    """Mostly zeros, but for the first two columns."""
    data = make(family, shape, **options)
    data["X"][:, 2:][np.random.default_rng(1).random(data["X"][:, 2:].shape) < 0.8] = 0
    return data


def large(family="gaussian", shape="tall", **options):
    n, used, p = SHAPES[shape]
    data = thinned(family, (n, used), **options)
    return data, as_sparse(data, p)


def on_model(client, model, action, data):
    path = f"/v1/models/{model['id']}/{action}"
    response = client.post(path, content=dumps({"data": data}), headers=JSON)
    assert response.status_code == 200, response.text[:500]
    return response.json()


@pytest.mark.parametrize("missing", ["impute", "drop"])
@pytest.mark.parametrize("shape", [(60, 5), (24, 40)])
def test_a_small_problem_is_answered_as_if_it_were_dense(api, shape, missing):
    data = thinned(shape=shape, weights=True)
    data["X"][3, 4], data["X"][5:9, 3] = np.nan, -999
    data["X"][:, 1] = np.arange(shape[0])
    options = {"validation": {"method": "loo"}, "missing": missing}
    found = api.cv(as_sparse(data), **options)
    assert found == api.cv(data, **options)
    assert {"suspected_missing_marker", "possible_identifier"} <= codes(found)
    assert api.call("standardize", as_sparse(data)) == api.call("standardize", data)


GOOD = {"data": [1, 2, 3], "indices": [2, 0, 1], "indptr": [0, 2, 3], "shape": [2, 3]}


@pytest.mark.parametrize(
    ("change", "at"),
    [
        ({"data": [1, "2", 3]}, "data/1"),
        ({"data": [1, 2, 1e200]}, "data/2"),
        ({"data": 1}, "data"),
        ({"indices": [2, 0]}, "indices"),
        ({"indices": [2, -1, 1]}, "indices/1"),
        ({"indices": [2, 0.5, 1]}, "indices/1"),
        ({"indices": [2, 0, 3]}, "indices/2"),
        ({"indices": [2, 2, 1]}, "indices/1"),
        ({"indptr": [0, 3]}, "indptr"),
        ({"indptr": [1, 2, 3]}, "indptr/0"),
        ({"indptr": [0, 4, 3]}, "indptr/2"),
        ({"indptr": [0, 1, 2]}, "indptr/2"),
        ({"indptr": ...}, "indptr"),
        ({"shape": [2]}, "shape"),
        ({"shape": [2, 0]}, "shape"),
        ({"format": "csr"}, "format"),
    ],
)
def test_a_fault_in_the_matrix_is_pointed_at(api, change, at):
    X = {name: part for name, part in (GOOD | change).items() if part is not ...}
    problem = api.refusal("fit", {"X": X, "y": [1, 2]}, lambda_=1)
    assert problem["errors"][0]["pointer"] == f"/data/X/{at}"


def test_columns_may_come_in_any_order_but_not_in_any_number(api):
    dense = {"X": [[2, 0, 1], [0, 3, 0]], "y": [1, 2]}
    assert api.fit(dense | {"X": GOOD}, 1) == api.fit(dense, 1)
    huge = dense | {"X": GOOD | {"shape": [2, 10**12]}}
    assert api.post("fit", huge, lambda_=1).json()["code"] == "too_large"


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "options", [{}, {"standardize": False}, {"intercept": False}, {"penalty_factors": True}]
)
def test_a_large_path_matches_the_oracle(api, family, shape, options):
    data, sent = large(family, shape, weights=True, offset=True, missing=True)
    asked = options
    if "penalty_factors" in options:
        factors = np.resize([0, 1, 4, 0.3, 1, 2, 1], 30)
        options = {"penalty_factors": factors}
        asked = {"penalty_factors": {f"x{j}": factor for j, factor in enumerate(factors)}}
    path = api.path(sent, LAMBDAS, family=family, **asked)
    assert path["df"] is None
    assert "solved_iteratively" in codes(path)
    for index, penalty in enumerate(LAMBDAS):
        expected = oracle.fit(data, penalty, family, **options)
        assert_close(path["standardized_coefficients"][index][:30], expected.standardized, 1e-6)
        assert path["intercepts"][index] == pytest.approx(expected.intercept, abs=1e-5)


@pytest.mark.parametrize(
    ("family", "measure"), [("gaussian", "mse"), ("binomial", "log_loss"), ("binomial", "auc")]
)
def test_each_fold_is_scaled_and_imputed_by_itself(api, family, measure):
    data, sent = large(family, weights=True, offset=True, missing=True)
    folds = dealt(data, 3)
    lambdas = LAMBDAS[1:]  # at the first, two predictors are too close for AUC to rank surely
    found = api.cv(sent, lambdas, family=family, measure=measure, validation=given(folds))
    assert_close(found["mean"], oracle.curve(data, folds, lambdas, measure, family=family)[0], 1e-6)


@pytest.mark.parametrize(
    "validation",
    [
        {"method": "holdout"},
        {"method": "kfold", "k": 2, "repeats": 2},
        {"method": "group", "k": 3, "groups": np.arange(1500) % 7},
        {"method": "time_series", "k": 3, "order": np.arange(1500)},
    ],
    ids=lambda validation: validation["method"],
)
def test_every_refitting_method_agrees_with_the_exact_route(api, validation):
    data, _ = large()
    data["X"][:, 0] += 1e7
    data["y"] = np.column_stack([data["y"], data["X"][:, 3] + data["y"][::-1]])
    options = {"family": "mgaussian", "validation": validation, "lambda_per_target": True}
    options["include"] = ["nested"]
    found, exact = (api.cv(own, LAMBDAS, **options) for own in (as_sparse(data, 1001), data))
    assert_close(found["mean"], exact["mean"], 1e-6)
    assert_close(found["nested"]["mean"], exact["nested"]["mean"], 1e-6)
    assert_close(
        np.array(found["model"]["coefficients"])[:, :30], exact["model"]["coefficients"], 1e-6
    )


def test_several_classes_match_scikit_learn(api):
    data, _ = large(weights=True)
    data["y"] = np.digitize(data["y"], [3, 4.5])
    model = api.fit(as_sparse(data, 1001), 2, family="multinomial")["model"]
    means, scales = oracle.learn_scales(data["X"], data["weights"])
    peer = LogisticRegression(alpha=4, solver="newton-cholesky", tol=1e-12)
    peer.fit((data["X"] - means) / scales, data["y"], data["weights"])
    assert_close(np.array(model["standardized_coefficients"])[:, :30], peer.coef_, 1e-6)
    assert_close(model["intercepts"], peer.intercept_ - peer.coef_ @ (means / scales), 1e-5)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_automatic_path_is_accurate_where_columns_outnumber_rows(api, family):
    rng = np.random.default_rng(0)
    X = sparse.random_array((1001, 2000), density=0.005, rng=rng, format="csr")
    y = X @ rng.normal(size=2000) + rng.normal(size=1001)
    y = y if family == "gaussian" else (y > 0).astype(int)
    path = api.path({"X": compressed(X), "y": y}, family=family, standardize=False)
    lambdas, slopes = np.array(path["lambdas"]), np.array(path["coefficients"]).T
    assert lambdas[0] / lambdas[-1] > 1e5
    if family == "gaussian":
        centred = X.toarray() - X.mean(axis=0)
        squares, vectors = np.linalg.eigh(centred @ centred.T)
        multipliers = vectors @ (((y - y.mean()) @ vectors)[:, None] / (squares[:, None] + lambdas))
    else:  # the slopes are no further from the minimum than from those that balance the residuals
        multipliers = (y[:, None] - expit(X @ slopes + path["intercepts"])) / (2 * lambdas)
        centred = X
    for found, expected in zip(slopes.T, (centred.T @ multipliers).T, strict=True):
        assert_close(found, expected, 1e-6)


def test_a_column_of_many_levels_is_fitted_saved_and_applied(api, client):
    rng = np.random.default_rng(0)
    shop, size = rng.permutation(np.arange(3300) % 1100), rng.normal(50, 9, 3300)
    y = rng.normal(size=1100)[shop] + size / 9 + rng.normal(size=3300)
    columns = {"size": size, "shop": shop, "y": y}
    data = {"columns": columns, "target": "y", "categorical": ["shop"]}
    fit = api.fit(data, 2, standardize=False, save=True)
    X = np.column_stack([size, np.eye(1100)[shop]])
    centred = X - X.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + 2 * np.eye(1101), centred.T @ y)
    assert_close(fit["model"]["coefficients"], slopes, 1e-6)
    rows = [{"size": 40, "shop": 7}, {"size": None, "shop": 5000}]
    expected = [40 * slopes[0] + slopes[8], size.mean() * slopes[0]]
    found = on_model(client, fit["model"], "predict", {"rows": rows})["predictions"]
    assert_close(found, y.mean() - X.mean(axis=0) @ slopes + expected, 1e-6)


def test_limits_count_stored_values_from_fit_to_prediction(api, client):
    data = thinned(shape=(12_000, 4), missing=True)
    train, test = rows_of(data, slice(6000)), rows_of(data, slice(6000, None))
    fit = api.fit(as_sparse(train, 20_000), 5, test=as_sparse(test, 20_000), save=True)
    expected = oracle.fit(train, 5)
    assert fit["test"]["mse"] == pytest.approx(oracle.score("mse", expected, test), rel=1e-6)
    predicted = on_model(client, fit["model"], "predict", as_sparse(test, 20_000))
    assert_close(predicted["predictions"], expected.predictor(test), 1e-6)
    evaluated = on_model(client, fit["model"], "evaluate", as_sparse(test, 20_000))
    assert evaluated["metrics"]["mse"] == pytest.approx(fit["test"]["mse"])


def test_a_constant_target_or_an_empty_matrix_gives_no_slopes(api):
    data, sent = large()
    empty = as_sparse(data | {"X": np.zeros((1500, 1))}, 1001)
    for own in (sent | {"y": np.full(1500, 3.3)}, empty):
        model = api.cv(own, validation={"method": "kfold", "k": 2})["model"]
        assert not any(model["coefficients"])
        assert model["intercept"] == pytest.approx(own["y"].mean())


def test_a_bound_on_the_norm_is_met(api):
    model = api.call("fit", large()[1], max_squared_norm=0.1)["model"]
    assert np.sum(np.square(model["standardized_coefficients"])) == pytest.approx(0.1, rel=1e-5)


@pytest.mark.parametrize(
    ("operation", "options", "code", "at"),
    [
        ("fit", {"df": 3}, "invalid_request", "/df"),
        ("cv", {"validation": {"method": "loo"}}, "invalid_request", "/validation/method"),
        ("cv", {"validation": {"method": "gcv"}}, "invalid_request", "/validation/method"),
        ("fit", {"lambda_": 0}, "not_converged", "/data"),
        ("fit", {"lambda_": 1e-20}, "not_converged", "/data"),
    ],
)
def test_what_the_iterative_route_cannot_give_is_refused(api, operation, options, code, at):
    problem = api.refusal(operation, large()[1], code=code, **options)
    assert problem["errors"][0]["pointer"] == at


def test_an_unpenalised_column_that_separates_is_named(api):
    data, _ = large("binomial")
    data["X"][:, 5] = data["y"] * (np.arange(1500) % 50 == 0)
    options = {"family": "binomial", "penalty_factors": {"x1": 0, "x5": 0}, "lambda_": 1}
    problem = api.refusal("fit", as_sparse(data, 1001), code="separation", **options)
    assert '"x5"' in problem["detail"]


def test_compare_keeps_ridge_sparse_and_says_what_it_left_out(api):
    data, sent = large()
    answer = api.call("compare", sent)
    (ridge,) = answer["results"]
    assert (ridge["method"], ridge["df"]) == ("ridge", None)
    assert {"method_skipped", "solved_iteratively"} <= codes(answer)
    assert_close(ridge["coefficients"][:30], oracle.fit(data, ridge["lambda"]).coefficients, 1e-6)


def test_compare_makes_it_dense_for_the_methods_that_need_that(api):
    data, sent = large(weights=True)
    methods = [{"method": "least_squares"}, {"method": "lasso", "lambda": 50}]
    methods.append({"method": "ridge", "df": 5})
    options = {"methods": methods, "validation": {"method": "kfold", "k": 2}}
    found, dense = (api.call("compare", each, **options)["results"] for each in (sent, data))
    for own, expected in zip(found, dense, strict=True):
        assert_close(own["coefficients"][:30], expected["coefficients"], 1e-9)
        assert own["cv"] == pytest.approx(expected["cv"])


def test_compare_refuses_to_make_too_much_dense(api):
    sent = as_sparse(thinned(shape=(2000, 3)), 60_000)
    response = api.post("compare", sent, methods=[{"method": "lasso"}])
    assert "Only ridge" in problem_of(response, 413)["detail"]


def test_a_very_tall_model_of_few_features_is_saved_without_intervals(api):
    data = thinned(shape=(400_000, 3))
    model = api.fit(as_sparse(data, 260), 10, save=True)["model"]
    assert model["df"] is None
    assert_close(model["coefficients"][:3], oracle.fit(data, 10).coefficients, 1e-6)
    row = {"X": compressed(data["X"][:1], 260)}
    refusal = api.refusal(f"models/{model['id']}/predict", row, include=["intervals"])
    assert "iteratively" in refusal["detail"]


@pytest.mark.parametrize(
    ("operation", "options"),
    [
        ("fit", {"lambda": 1, "include": ["inference"]}),
        ("path", {"include": ["vif"]}),
        ("cv", {"include": ["inference"]}),
        ("cv", {"include": ["path", "vif"]}),
    ],
)
def test_inference_is_refused_where_it_was_asked_for(api, operation, options):
    assert api.refusal(operation, large()[1], **options)["errors"][0]["pointer"] == "/include"
