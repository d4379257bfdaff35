import csv
import io

import numpy as np
import pytest

from tests.support import oracle
from tests.support.calls import JSON, dumps, given
from tests.support.datasets import dealt, make
from tests.support.oracle import assert_close
from tests.support.tables import FORMS, by_hand, flats, in_form

LAMBDAS = [300, 20, 1, 0.05]
SHAPES = ["tall", "wide", (400, 3), (150, 60), (70, 90)]  # the last two go by tridiagonalising


def three_targets(shape):
    """The data with a matrix for y, and the same with each target alone."""
    data, rng = make(shape=shape, weights=True, offset=True, missing=True), np.random.default_rng(1)
    n = len(data["y"])
    Y = np.column_stack(
        [data["y"], rng.normal(50, 3, n), np.nan_to_num(data["X"][:, 1]) + rng.normal(0, 0.1, n)]
    )
    return data | {"y": Y}, [data | {"y": y} for y in Y.T]


@pytest.mark.parametrize("free", [False, True])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_one_lambda_for_all_averages_the_targets_errors(api, shape, free):
    data, singles = three_targets(shape)
    folds, factors = dealt(singles[0]), np.r_[1 - free, np.ones(data["X"].shape[1] - 1)]
    answer = api.cv(
        data,
        LAMBDAS,
        family="mgaussian",
        validation=given(folds),
        penalty_factors=factors,
        include=["fold_errors", "path"],
    )
    errors = [
        oracle.fold_errors(own, folds, LAMBDAS, "mse", penalty_factors=factors) for own in singles
    ]
    assert_close(answer["fold_errors"], np.mean(errors, axis=0), 1e-9)
    models = [[oracle.fit(own, at, penalty_factors=factors) for own in singles] for at in LAMBDAS]
    assert_close(
        answer["path"]["coefficients"], [[m.coefficients for m in row] for row in models], 1e-9
    )
    assert_close(answer["path"]["intercepts"], [[m.intercept for m in row] for row in models], 1e-9)
    chosen = models[LAMBDAS.index(answer["lambda_min"])]
    each = [oracle.score("mse", model, own) for model, own in zip(chosen, singles, strict=True)]
    assert_close([own["mse"] for own in answer["training"]["per_target"]], each, 1e-8)
    assert_close(answer["training"]["mse"], np.mean(each), 1e-8)


@pytest.mark.parametrize("method", ["kfold", "loo", "gcv", "holdout", "time_series"])
@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_one_lambda_each_is_each_target_alone(api, shape, method):
    data, singles = three_targets(shape)
    options = {
        "validation": {"method": method},
        "measure": "mae",
        "include": ["predictions", "nested"],
    }
    answer = api.cv(data, LAMBDAS, family="mgaussian", lambda_per_target=True, **options)
    for target, own in enumerate(singles):
        alone = api.cv(own, LAMBDAS, **options)
        assert answer["model"]["lambda"][target] == alone["lambda_min"]
        assert_close(answer["per_target"][target]["mean"], alone["mean"], 1e-9)
        assert_close(answer["model"]["coefficients"][target], alone["model"]["coefficients"], 1e-9)
        assert_close(
            (answer["predictions"][-1] and answer["predictions"][-1][target]) or 0,
            alone["predictions"][-1] or 0,
            1e-9,
        )
        assert [each[target] for each in answer["nested"]["lambdas"]] == alone["nested"]["lambdas"]


def test_ill_conditioned_columns_and_extreme_rows(api):
    data, singles = three_targets("tall")
    X = np.nan_to_num(data["X"])
    X[:, 4] = X[:, 3] + 1e-7 * X[:, 4]
    X[0, :2] = 99999999
    options = {"validation": {"method": "loo"}, "include": ["path"]}
    answer = api.cv(data | {"X": X}, [1, 0], family="mgaussian", lambda_per_target=True, **options)
    for target, own in enumerate(singles):
        alone = api.cv(own | {"X": X}, [1, 0], **options)
        assert_close(answer["per_target"][target]["mean"], alone["mean"], 1e-6)
        assert_close(
            answer["path"]["coefficients"][1][target], alone["path"]["coefficients"][1], 1e-8
        )


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_model_predicts_each_target(api, form):
    table, new = flats(), flats(5, seed=3)
    table["rent"] = (np.array(table["area"]) ** 0.5).tolist()
    data = in_form(api, form, table, target=["price", "rent"], exclude=["sold"])
    ref = api.fit(data, [1, 30], family="mgaussian", save=True)["model"]["id"]
    coded = by_hand(table)
    models = oracle.fit(coded, 1), oracle.fit(coded | {"y": table["rent"]}, 30)
    answer = api.call(f"models/{ref}/predict", {"columns": new}, include=["contributions"])
    expected = np.column_stack([model.predictor(by_hand(new)) for model in models])
    assert answer["targets"] == ["price", "rent"]
    assert_close(answer["predictions"], expected, 1e-9)
    assert_close(np.sum(answer["contributions"], axis=2) + answer["baseline"], expected, 1e-9)
    metrics = api.call(f"models/{ref}/evaluate", {"columns": table})["metrics"]
    assert_close(metrics["per_target"][0]["mse"], oracle.score("mse", models[0], coded), 1e-9)
    body = dumps({"data": {"columns": new}, "include": ["contributions"]})
    text = api.client.post(
        f"/v1/models/{ref}/predict", content=body, headers=JSON | {"accept": "text/csv"}
    ).text
    first = next(csv.DictReader(io.StringIO(text)))
    assert float(first["prediction_rent"]) == answer["predictions"][0][1]
    assert float(first["contribution_rent_area"]) == answer["contributions"][0][1][0]
    assert api.client.post("/v1/models", json=api.client.get(f"/v1/models/{ref}").json()).is_success


def test_the_number_of_targets_must_agree(api):
    data, (first, *_) = three_targets("tall")
    assert "mgaussian" in api.refusal("cv", data)["detail"]
    assert "3 targets" in api.refusal("fit", data, family="mgaussian", lambda_=[1, 2])["detail"]
    assert "has 3" in api.refusal("cv", data, family="mgaussian", test=first)["detail"]
