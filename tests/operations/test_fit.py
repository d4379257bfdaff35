import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from tests.support import oracle
from tests.support.calls import codes
from tests.support.datasets import ACCURACY, FAMILIES, SHAPES, make, rows_of
from tests.support.oracle import assert_close

every_family = pytest.mark.parametrize("family", FAMILIES)
every_shape = pytest.mark.parametrize("shape", SHAPES)


@every_family
@every_shape
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("factors", [[1], [0, 2, 0.5]])
def test_fit_equals_brute_force(api, family, shape, standardize, intercept, factors):
    data = make(family, shape, weights=True, offset=True, missing=True)
    factors = factors + [1] * (data["X"].shape[1] - len(factors))
    options = {"family": family, "standardize": standardize, "intercept": intercept}
    answer = api.fit(data, 1.5, penalty_factors=factors, **options)
    model, expected = answer["model"], oracle.fit(data, 1.5, penalty_factors=factors, **options)
    assert answer["family"] == model["family"] == family
    assert_close(model["standardized_coefficients"], expected.standardized, ACCURACY[family])
    for name in ("intercept", "coefficients", "df", "means", "scales"):
        assert_close(model[name], getattr(expected, name), ACCURACY[family])
    assert codes(answer) == {"missing_imputed"}


def test_lambda_converts_to_scikit_learns(api):
    data = make()
    peer = Ridge(alpha=3).fit(StandardScaler().fit_transform(data["X"]), data["y"])
    assert_close(api.fit(data, 3)["model"]["standardized_coefficients"], peer.coef_, 1e-9)
    data = make("binomial")
    peer = LogisticRegression(alpha=2 * 3, solver="newton-cholesky", tol=1e-12)
    peer.fit(StandardScaler().fit_transform(data["X"]), data["y"])
    model = api.fit(data, 3, family="binomial")["model"]
    assert_close(model["standardized_coefficients"], peer.coef_[0], 1e-6)


def test_regression_metrics(api):
    data, test = (make(seed=seed, weights=True, offset=True, missing=True) for seed in (1, 2))
    answer, model = api.fit(data, 2, test=test), oracle.fit(data, 2)
    for part, rows in (("training", data), ("test", test)):
        pair, weights = (rows["y"], model.predictor(rows)), rows["weights"]
        spread = np.cov((pair[0] - pair[1]) ** 2, aweights=weights, ddof=0)
        assert answer[part] == pytest.approx(
            {
                "n": 60,
                "mse": metrics.mean_squared_error(*pair, sample_weight=weights),
                "rmse": metrics.root_mean_squared_error(*pair, sample_weight=weights),
                "mae": metrics.mean_absolute_error(*pair, sample_weight=weights),
                "r2": metrics.r2_score(*pair, sample_weight=weights),
                "standard_error": np.sqrt(spread / 59),
            },
            rel=1e-9,
        )


@pytest.mark.parametrize(("threshold", "used"), [(None, 0.2), (0.6, 0.6), (0, 0), (1, 1)])
def test_classification_metrics(api, threshold, used):
    data = make("binomial", weights=True)
    data["X"] = (data["X"][:, :2] > 0) * 1.0  # so that predictions tie
    answer = api.fit(data, 2, family="binomial", costs={"false_negative": 4}, threshold=threshold)
    y, weights = data["y"], data["weights"]
    p = 1 / (1 + np.exp(-oracle.fit(data, 2, "binomial").predictor(data).round(12)))
    tn, fp, fn, tp = metrics.confusion_matrix(y, p > used, sample_weight=weights).ravel()
    found = answer["training"]
    assert answer["model"]["threshold"] == used
    assert found["confusion"] == pytest.approx(
        {"true_positive": tp, "false_positive": fp, "true_negative": tn, "false_negative": fn}
    )
    assert found["misclassification"] == pytest.approx((fp + 4 * fn) / weights.sum())
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, p, sample_weight=weights))
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(y, p, sample_weight=weights))
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(y, p, sample_weight=weights))
    assert ("predicts_one_class" in codes(answer)) == (len(set(p > used)) == 1)


@every_family
@every_shape
def test_fit_by_df(api, family, shape):
    data = make(family, shape, weights=True)
    factors = [0] + [1] * (data["X"].shape[1] - 1)
    model = api.fit(data, df=3.5, family=family, penalty_factors=factors)["model"]
    expected = oracle.fit(data, model["lambda"], family, penalty_factors=factors)
    assert expected.df == pytest.approx(3.5, rel=1e-8)
    assert_close(model["coefficients"], expected.coefficients, ACCURACY[family])


def test_df_must_be_within_reach(api):
    assert api.fit(make(), df=5)["model"]["lambda"] == 0
    problem = api.refusal("fit", make(), df=5.5)
    assert "at most 5" in problem["detail"]
    assert problem["errors"][0]["pointer"] == "/df"
    assert "above 1" in api.refusal("fit", make(), df=0.5, penalty_factors={"x0": 0})["detail"]


@every_family
@every_shape
@pytest.mark.parametrize("standardize", [True, False])
def test_fit_by_norm(api, family, shape, standardize):
    data, options = make(family, shape), {"family": family, "standardize": standardize}
    model = api.fit(data, max_squared_norm=0.01, **options)["model"]
    expected = oracle.fit(data, model["lambda"], **options)
    b = expected.standardized if standardize else expected.coefficients
    assert b @ b == pytest.approx(0.01, rel=1e-8)


@every_family
def test_a_norm_that_does_not_bind_is_no_penalty(api, family):
    model = api.fit(make(family), max_squared_norm=1e6, family=family)["model"]
    assert model["lambda"] == 0
    expected = oracle.fit(make(family), 0, family)
    assert_close(model["coefficients"], expected.coefficients, ACCURACY[family])


def test_names_reach_factors_inputs_and_the_test_set(api):
    data, test = make(shape=(30, 3)), make(shape=(9, 3), seed=1)
    extra = np.column_stack([test["X"][:, ::-1], np.arange(9)])
    answer = api.fit(
        data | {"feature_names": ["a", "b", "c"]},
        2,
        penalty_factors={"b": 0},
        test=test | {"X": extra, "feature_names": ["c", "b", "a", "other"]},
    )
    expected = oracle.fit(data, 2, penalty_factors=[1, 0, 1])
    assert answer["test"]["mse"] == pytest.approx(oracle.score("mse", expected, test))
    low, high = data["X"][:, 1].min(), data["X"][:, 1].max()
    assert answer["model"]["inputs"][1] == {"name": "b", "type": "numeric", "min": low, "max": high}


def test_rows_are_dropped_and_counted(api):
    data = make(missing=True)
    data["y"][:3] = np.nan
    complete = ~np.isnan(data["X"]).any(axis=1) & ~np.isnan(data["y"])
    answer = api.fit(data, 1, missing="drop")
    expected = oracle.fit(rows_of(data, complete), 1)
    assert_close(answer["model"]["coefficients"], expected.coefficients, 1e-9)
    dropped = [w["count"] for w in answer["warnings"] if w["code"] == "rows_dropped"]
    assert dropped == [3, 57 - complete.sum()]


def test_imputed_values_are_counted_by_column(api):
    answer = api.fit({"X": [[1, None], [2, 4], [4, None], [3, 1]], "y": [1, 2, 3, 4]}, 1)
    (warning,) = answer["warnings"]
    assert (warning["code"], warning["column"], warning["count"]) == ("missing_imputed", "x1", 2)


def test_undefined_figures_are_null_with_a_warning(api):
    answer = api.fit({"X": [[1.5]], "y": [2]}, 1)
    assert answer["model"]["intercept"] == 2
    assert answer["training"]["r2"] is answer["training"]["standard_error"] is None
    assert "undefined_metric" in codes(answer)
    data = make("binomial")
    answer = api.fit(data, 1, family="binomial", test=rows_of(data, data["y"] == 1))
    assert answer["test"]["auc"] is None
    assert "undefined_metric" in codes(answer)
