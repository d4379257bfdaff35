import numpy as np
import pytest

from tests.support import oracle
from tests.support.calls import codes
from tests.support.datasets import ACCURACY, FAMILIES, SHAPES, make, rows_of
from tests.support.oracle import assert_close


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shape", SHAPES)
def test_path_is_a_fit_at_each_lambda_in_the_order_sent(api, family, shape):
    data, test = (make(family, shape, seed, weights=True, offset=True) for seed in (0, 1))
    lambdas = [0.3, 100, 0.3, 1e-3, 7]
    path = api.path(data, lambdas, family=family, test=test)
    assert path["lambdas"] == lambdas
    for index, penalty in enumerate(lambdas):
        model = oracle.fit(data, penalty, family)
        expected = {
            "intercepts": model.intercept,
            "coefficients": model.coefficients,
            "standardized_coefficients": model.standardized,
            "df": model.df,
            "training_errors": oracle.score(path["measure"], model, data),
            "test_errors": oracle.score(path["measure"], model, test),
        }
        for name, value in expected.items():
            assert_close(path[name][index], value, ACCURACY[family])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("spacing", ["even", "irregular", "clustered"])
def test_every_lambda_of_a_long_logistic_path_is_solved(api, shape, spacing):
    data, rng = make("binomial", shape), np.random.default_rng(1)
    lambdas = {
        "even": np.geomspace(1e4, 1e-4, 150),
        "irregular": 10 ** rng.uniform(-4, 4, 60),
        "clustered": np.outer([1e3, 1, 1e-3], 1 + 1e-13 * np.arange(12)).ravel(),
    }[spacing]
    path = api.path(data, lambdas, family="binomial")
    for penalty, found in zip(lambdas, path["standardized_coefficients"], strict=True):
        assert_close(found, oracle.fit(data, penalty, "binomial").standardized, 1e-6)


def test_a_grid_is_log_spaced_and_descending(api):
    path = api.path(make(), grid={"min": 0.1, "max": 1000, "count": 5})
    assert path["lambdas"] == pytest.approx([1000, 100, 10, 1, 0.1])


@pytest.mark.parametrize("family", FAMILIES)
def test_the_automatic_grid_spans_the_spectrum(api, family):
    data = make(family)
    squares = np.linalg.eigvalsh(60 * np.corrcoef(data["X"].T))
    squares *= 1 if family == "gaussian" else 0.5 * 0.5 / 2
    expected = np.geomspace(1000 * squares[-1], squares[0] / 1000, 100)
    assert api.path(data, family=family)["lambdas"] == pytest.approx(expected)


def test_auc_on_a_test_set_of_one_class_is_null(api):
    data = make("binomial")
    path = api.path(data, [1], family="binomial", measure="auc", test=rows_of(data, data["y"] == 0))
    assert path["test_errors"] is None
    assert codes(path) == {"undefined_metric"}
