import csv
import io

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

from tests.support.calls import JSON, codes, dumps, given
from tests.support.datasets import SHAPES, dealt, make, rows_of, with_column
from tests.support.oracle import assert_close
from tests.support.softmax import Softmax, fold_errors, losses, make_classes
from tests.support.tables import FORMS, by_hand, flats, in_form

MULTINOMIAL = {"family": "multinomial"}
LAMBDAS = np.geomspace(300, 0.003, 21)
STEPS = {"X": [[0], [1], [2], [3], [4], [5]], "y": [0, 0, 1, 1, 2, 2]}


def options_for(name, p):
    return {
        "plain": {},
        "unscaled": {"standardize": False},
        "no intercept": {"intercept": False},
        "factors": {"penalty_factors": np.geomspace(0.1, 10, p)},
        "a free column": {"penalty_factors": 1.0 * (np.arange(p) != 1)},
    }[name]


def iris():
    return dict(zip("Xy", load_iris(return_X_y=True), strict=True))


@pytest.mark.parametrize("name", ["plain", "unscaled", "no intercept", "factors", "a free column"])
@pytest.mark.parametrize("shape", SHAPES)
def test_folds_and_path_equal_fits_by_hand(api, shape, name):
    data = make_classes(shape, 4 if shape == "tall" else 3, weights=True, missing=True)
    folds, options = dealt(data), options_for(name, data["X"].shape[1])
    parts = {"validation": given(folds), "include": ["fold_errors", "path"]}
    answer = api.cv(data, LAMBDAS, **parts, **options, **MULTINOMIAL)
    expected = fold_errors(data, folds, LAMBDAS[::5], **options)
    assert np.array(answer["fold_errors"])[:, ::5] == pytest.approx(expected, rel=1e-6)
    for index in (0, 7, 20):
        model, path = Softmax(data, LAMBDAS[index], **options), answer["path"]
        assert_close(path["standardized_coefficients"][index], model.point[:, model.lead :], 1e-6)
        assert_close(path["intercepts"][index], model.intercepts, 1e-5)
        assert path["df"][index] == pytest.approx(model.df, rel=1e-6)
    assert np.sum(path["intercepts"], axis=1) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("measure", ["brier", "misclassification"])
def test_other_measures_and_out_of_fold_predictions(api, measure):
    data = make_classes()
    parts = {"validation": given(folds := dealt(data)), "include": ["fold_errors", "predictions"]}
    answer = api.cv(data, [2], measure=measure, **parts, **MULTINOMIAL)
    assert_close(answer["fold_errors"], fold_errors(data, folds, [2], measure), 1e-6)
    predictors = Softmax(rows_of(data, folds != 0), 2).predictors(rows_of(data, folds == 0))
    assert_close(np.array(answer["probabilities"])[folds == 0], softmax(predictors, axis=1), 1e-6)


@pytest.mark.parametrize("penalty", [5, 0])
def test_scikit_learn_agrees(api, penalty):
    data = make_classes((200, 4), 5)
    peer = LogisticRegression(alpha=2 * penalty, solver="newton-cg", tol=1e-12)
    peer.fit(data["X"], data["y"])
    model = api.fit(data, penalty, standardize=False, **MULTINOMIAL)["model"]
    assert_close(model["coefficients"], peer.coef_, 1e-6)
    assert_close(model["intercepts"], peer.intercept_, 1e-6)


def test_two_classes_are_binomial_at_half_the_penalty(api):
    data = make("binomial")
    two, one = (
        api.fit(data, 4, **MULTINOMIAL)["model"],
        api.fit(data, 2, family="binomial")["model"],
    )
    assert_close(np.diff(two["coefficients"], axis=0)[0], one["coefficients"], 1e-6)
    assert two["df"] == pytest.approx(one["df"], rel=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_fit_by_size(api, shape):
    data = make_classes(shape)
    model = api.fit(data, df=7.5, **MULTINOMIAL)["model"]
    assert Softmax(data, model["lambda"]).df == pytest.approx(7.5, rel=1e-6)
    model = api.fit(data, max_squared_norm=0.5, **MULTINOMIAL)["model"]
    assert (Softmax(data, model["lambda"]).point[:, 1:] ** 2).sum() == pytest.approx(0.5, rel=1e-6)
    assert "df must be" in api.refusal("fit", data, df=500, **MULTINOMIAL)["detail"]


@pytest.mark.parametrize("method", ["kfold", "holdout", "alo"])
def test_the_automatic_grid_on_a_class_that_is_separated(api, method):
    answer = api.cv(iris(), validation={"method": method}, **MULTINOMIAL)
    model = Softmax(iris(), answer["lambda_min"])
    assert_close(answer["model"]["coefficients"], model.coefficients, 1e-6)
    assert min(answer["mean"]) < 0.2


@pytest.mark.parametrize("penalty", [1, 1e-4, 1e-10, 1e-30])
def test_separated_classes_have_a_finite_fit_under_any_penalty(api, penalty):
    model = api.fit(STEPS, penalty, **MULTINOMIAL)["model"]
    X, Y = np.array(STEPS["X"], float), np.eye(3)[STEPS["y"]]
    others = softmax(X @ np.transpose(model["coefficients"]) + model["intercepts"], axis=1) * (
        1 - Y
    )
    pull = (Y * others.sum(axis=1, keepdims=True) - others).T @ (X - X.mean()) / X.std()
    assert_close(pull, 2 * penalty * np.array(model["standardized_coefficients"]), 1e-6)


@pytest.mark.parametrize("data", [STEPS, iris(), make_classes("wide")], ids=["all", "one", "wide"])
def test_separated_classes_have_no_fit_at_zero(api, data):
    problem = api.refusal("fit", data, code="separation", lambda_=0, **MULTINOMIAL)
    assert "λ above 0" in problem["detail"]


def test_an_unpenalised_column_that_separates_a_fold_is_named(api):
    data = make_classes()
    folds, column = dealt(data), (data["y"] == 2).astype(float)
    for label in range(3):
        column[np.flatnonzero((folds == 2) & (data["y"] == label))[0]] = label != 2
    options = {"penalty_factors": {"x5": 0}, "validation": given(folds), **MULTINOMIAL}
    problem = api.refusal("cv", with_column(data, column), code="separation", **options)
    assert '"x5"' in problem["detail"]
    assert "fold 2" in problem["detail"]


def test_what_rounding_hides_is_refused(api):
    api.refusal("fit", iris(), code="not_converged", lambda_=1e-40, **MULTINOMIAL)


@pytest.mark.parametrize("X", [make_classes((10, 3))["X"], np.ones((10, 2))], ids=["some", "none"])
def test_a_huge_penalty_leaves_the_log_odds(api, X):
    model = api.fit({"X": X, "y": [0] * 5 + [1] * 4 + [2]}, 1e12, **MULTINOMIAL)["model"]
    assert_close(model["intercepts"], np.log([5, 4, 1]) - np.log(20) / 3, 1e-9)


def test_a_class_of_one_row_is_named(api):
    data = make_classes((10, 3)) | {"y": list("aaaaabbbbc")}
    assert '"c"' in api.refusal("cv", data, **MULTINOMIAL)["detail"]


@pytest.mark.parametrize("shape", SHAPES)
def test_changes_that_change_nothing(api, shape):
    data = make_classes(shape)
    (n, p), folds, lambdas = data["X"].shape, dealt(data), np.array([30, 3, 0.3])

    def curve(data, folds=folds, lambdas=lambdas):
        return api.cv(data, lambdas, validation=given(folds), **MULTINOMIAL)["mean"]

    plain, counts = curve(data), 1 + np.arange(n) % 3
    assert_close(curve(with_column(data, np.full(n, 0.1))), plain, 1e-6)
    assert_close(curve(data | {"X": data["X"] * np.resize([1e-13, 1e13], p)}), plain, 1e-6)
    assert_close(curve(data | {"X": data["X"] + 1e9}), plain, 1e-6)
    assert_close(curve(data | {"y": np.array(["c", "a", "b"])[data["y"]]}), plain, 1e-6)
    assert_close(curve(data | {"weights": np.full(n, 1e11)}, lambdas=lambdas * 1e11), plain, 1e-6)
    rows = np.repeat(np.arange(n), counts - 1)
    repeated = curve(rows_of(data, rows), folds[rows])
    assert_close(curve(data | {"weights": counts - 1}), repeated, 1e-6)


def test_a_column_that_varies_in_one_fold_and_a_far_row(api):
    data = make_classes()
    data = with_column(data, ((folds := dealt(data)) == 1) * np.arange(60))
    data["X"][0] *= 1e4
    parts = {"validation": given(folds), "include": ["fold_errors", "predictions"]}
    answer = api.cv(data, LAMBDAS[:15], **parts, **MULTINOMIAL)
    expected = fold_errors(data, folds, LAMBDAS[:15:7])
    assert np.array(answer["fold_errors"])[:, ::7] == pytest.approx(expected, rel=1e-5)
    assert np.sum(answer["probabilities"], axis=1) == pytest.approx(1, abs=1e-15)


def test_a_repeated_column_shares_its_coefficient_at_zero(api):
    data = make_classes((100, 2))
    answer = api.fit(with_column(data, data["X"][:, 1]), 0, **MULTINOMIAL)
    halves = Softmax(data, 0).coefficients[:, [0, 1, 1]] / [1, 2, 2]
    assert_close(answer["model"]["coefficients"], halves, 1e-6)
    assert "rank_deficient" in codes(answer)


def test_classes_too_many_to_factorise_are_solved_iteratively(api):
    data = make(shape=(300, 120)) | {"y": np.arange(300) % 30}
    model, scales = api.fit(data, 20, **MULTINOMIAL)["model"], np.std(data["X"], axis=0)
    Z = (data["X"] - np.mean(data["X"], axis=0)) / scales
    peer = LogisticRegression(alpha=40, solver="newton-cg", tol=1e-12).fit(Z, data["y"])
    assert model["df"] is None
    assert np.linalg.norm(model["standardized_coefficients"] - peer.coef_) < 1e-6 * np.linalg.norm(
        peer.coef_
    )


def test_too_many_classes_for_memory_are_refused(api):
    data = make(shape=(8000, 2)) | {"y": np.arange(8000) % 4000}
    assert api.post("fit", data, lambda_=1, **MULTINOMIAL).status_code == 413


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_model(api, form):
    table, new, grades = flats(), flats(5, seed=3), np.array(["high", "low", "middle"])
    y = np.digitize(table["price"], np.quantile(table["price"], [0.3, 0.7]))
    table["grade"] = grades[y].tolist()
    data = in_form(api, form, table, target="grade", exclude=["sold", "price"])
    ref = api.cv(data, [2], save=True, **MULTINOMIAL)["model"]["id"]
    model = Softmax(by_hand(table) | {"y": y}, 2)
    predictors = model.predictors(by_hand(new))

    answer = api.call(f"models/{ref}/predict", {"columns": new}, include=["contributions"])
    assert answer["classes"] == grades.tolist()
    assert answer["predictions"] == grades[predictors.argmax(axis=1)].tolist()
    assert_close(answer["probabilities"], softmax(predictors, axis=1), 1e-6)
    assert_close(np.sum(answer["contributions"], axis=2) + answer["baseline"], predictors, 1e-6)

    metrics = api.call(f"models/{ref}/evaluate", {"columns": table})["metrics"]
    for measure in ("log_loss", "brier", "misclassification"):
        errors = losses(measure, y, model.predictors(by_hand(table)))
        assert metrics[measure] == pytest.approx(errors.mean(), rel=1e-6)

    body = dumps({"data": {"columns": new}, "include": ["contributions"]})
    headers = JSON | {"accept": "text/csv"}
    text = api.client.post(f"/v1/models/{ref}/predict", content=body, headers=headers).text
    first = next(csv.DictReader(io.StringIO(text)))
    assert float(first["probability_low"]) == answer["probabilities"][0][1]
    assert float(first["contribution_low_area"]) == answer["contributions"][0][1][0]

    copy = api.client.post("/v1/models", json=api.client.get(f"/v1/models/{ref}").json()).json()
    again = api.call(f"models/{copy['id']}/predict", {"columns": new})
    assert again["probabilities"] == answer["probabilities"]
