"""Labels, rare classes and separation."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_digits

from tests.support import oracle
from tests.support.calls import given
from tests.support.datasets import SHAPES, dealt, make, rows_of, with_column
from tests.support.oracle import assert_close

BINOMIAL = {"family": "binomial"}
STEP = {"X": [[0], [1], [2], [3]], "y": [0, 0, 1, 1]}


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [-1, 1], [1, 2], [0.5, 2.0]])
def test_any_labels_give_one_model_and_come_back(api, labels):
    data = make("binomial")
    options = {"lambdas": [10, 1], "include": ["predictions"], **BINOMIAL}
    plain = api.cv(data, **options)
    answer = api.cv(data | {"y": [labels[y] for y in data["y"]]}, **options)
    assert repr(answer["model"]["classes"]) == repr(labels)
    assert answer["model"]["coefficients"] == plain["model"]["coefficients"]
    assert repr(answer["predictions"]) == repr([labels[y] for y in plain["predictions"]])


def test_the_positive_class_turns_the_signs(api):
    plain = api.cv(make("binomial"), [10, 1], **BINOMIAL)
    turned = api.cv(make("binomial"), [10, 1], positive_class=0, **BINOMIAL)
    assert turned["model"]["classes"] == [1, 0]
    assert_close(turned["mean"], plain["mean"], 1e-6)
    assert_close(turned["model"]["coefficients"], -np.array(plain["model"]["coefficients"]), 1e-6)


def test_the_wrong_family_lists_the_labels_and_names_the_right_one(api):
    data = {"X": [[1], [2], [3]], "y": ["a", "b", "c"]}
    for family in ("binomial", "gaussian"):
        detail = api.refusal("fit", data, lambda_=1, family=family)["detail"]
        assert '"a", "b", "c"' in detail
        assert "multinomial" in detail
    assert "binomial" in api.refusal("fit", data | {"y": ["a", "b", "a"]}, lambda_=1)["detail"]


def test_folds_are_stratified_when_rows_are_sorted_by_class(api):
    data = make("binomial") | {"y": np.arange(60) >= 50}
    answer = api.cv(data, [1], validation={"k": 5}, include=["predictions"], **BINOMIAL)
    assert np.bincount(answer["folds"]).tolist() == [12] * 5
    assert np.bincount(answer["folds"][50:]).tolist() == [2] * 5


def test_a_class_that_a_training_fold_would_lack_is_named(api):
    data = make("binomial", (10, 2)) | {"y": ["common"] * 9 + ["rare"]}
    problem = api.refusal("cv", data, **BINOMIAL)
    assert '"rare"' in problem["detail"]
    assert problem["errors"][0]["pointer"] == "/data/y/9"
    data["y"][8] = "rare"
    problem = api.refusal("cv", data, validation=given(list("aaabbbcccc")), **BINOMIAL)
    assert 'fold "c" lack the class "rare"' in problem["detail"]


@pytest.mark.parametrize("penalty", [1, 1e-3, 1e-10, 1e-40])
def test_separated_classes_have_a_finite_fit_under_any_penalty(api, penalty):
    z = np.array([0.5, 1.5]) / np.sqrt(1.25)  # by symmetry, one equation in the slope
    slope = brentq(lambda b: np.log(z @ expit(-b * z) / (penalty * b)), 1e-9, 500, xtol=1e-13)
    model = api.fit(STEP, penalty, **BINOMIAL)["model"]
    assert model["standardized_coefficients"] == pytest.approx([slope], rel=1e-6)
    assert model["intercept"] == pytest.approx(-1.5 * model["coefficients"][0], rel=1e-6)


@pytest.mark.parametrize(
    "data",
    [
        STEP,
        {"X": [[0], [1], [1], [2]], "y": [0, 0, 1, 1]},
        make("binomial", "wide"),
        with_column(make("binomial"), np.eye(60)[0]),
    ],
    ids=["complete", "tied at the boundary", "wide", "one row"],
)
def test_separated_classes_have_no_fit_at_zero(api, data):
    assert (
        "λ above 0" in api.refusal("fit", data, code="separation", lambda_=0, **BINOMIAL)["detail"]
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_an_unpenalised_column_that_separates_a_fold_is_named(api, shape):
    data = make("binomial", shape)
    folds, column = dealt(data), data["y"].astype(float)
    for label in (0, 1):
        column[np.flatnonzero((folds == 2) & (data["y"] == label))[0]] = 1 - label
    data = with_column(data, column)
    name = f"x{data['X'].shape[1] - 1}"
    options = {"penalty_factors": {name: 0}, "validation": given(folds + 10), **BINOMIAL}
    detail = api.refusal("cv", data, code="separation", lambdas=[10, 1], **options)["detail"]
    assert f'"{name}"' in detail
    assert "fold 12" in detail


@pytest.mark.parametrize("penalty", [1e12, 1e100])
def test_a_huge_penalty_leaves_the_log_odds(api, penalty):
    data = make("binomial", (10, 3)) | {"y": [1] * 7 + [0] * 3}
    model = api.fit(data, penalty, **BINOMIAL)["model"]
    assert model["intercept"] == pytest.approx(np.log(7 / 3), rel=1e-9)


def test_features_that_say_nothing_get_zero(api):
    path = api.path({"X": [[0], [1], [0], [1]], "y": [0, 0, 1, 1]}, [10, 1, 0], **BINOMIAL)
    assert np.abs(path["coefficients"]).max() < 1e-14


def test_a_far_row_has_finite_probabilities(api):
    data = make("binomial")
    data["X"][0] *= 1e8
    answer = api.cv(data, [1], include=["predictions"], **BINOMIAL)
    assert sorted(answer["probabilities"][0]) == [0, 1]
    assert np.sum(answer["probabilities"], axis=1) == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize("name", ["eights", "rare eights", "nearly separable"])
def test_hard_real_data(api, name):
    X, y = (load_breast_cancer if name == "nearly separable" else load_digits)(return_X_y=True)
    data = {"X": X, "y": y if name == "nearly separable" else (y == 8).astype(int)}
    if name == "rare eights":
        data = rows_of(data, (data["y"] == 0) | (data["y"].cumsum() <= 12))
    folds, lambdas = dealt(data, 5), np.geomspace(1e4, 1e-4, 61)
    answer = api.cv(data, lambdas, validation=given(folds), include=["fold_errors"], **BINOMIAL)
    expected = oracle.fold_errors(data, folds, lambdas[::10], "log_loss", **BINOMIAL)
    assert np.array(answer["fold_errors"])[:, ::10] == pytest.approx(expected, rel=1e-6)
