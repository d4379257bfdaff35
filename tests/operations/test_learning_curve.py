import numpy as np
import pytest

from tests.support import oracle
from tests.support.calls import given
from tests.support.datasets import ACCURACY, FAMILIES, dealt, make, rows_of
from tests.support.tables import FORMS, flats, in_form, roles

STUDY = "studies/learning-curve"


@pytest.mark.parametrize("shape", ["tall", "wide"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_largest_size_is_cross_validation(api, family, shape):
    data, lambdas = make(family, shape, weights=True, offset=True, missing=True), [100, 10, 1]
    folds, measure = dealt(data), "mse" if family == "gaussian" else "log_loss"
    answer = api.call(STUDY, data, family=family, lambdas=lambdas, validation=given(folds))
    mean, error = oracle.curve(data, folds, lambdas, measure, family=family)
    best = np.argmin(mean)
    assert answer["sample_sizes"][-1] == len(folds) * 3 // 4
    assert answer["lambdas"][-1] == lambdas[best]
    found = answer["mean"][-1], answer["standard_error"][-1]
    assert found == pytest.approx((mean[best], error[best]), rel=10 * ACCURACY[family])


def test_a_time_series_trains_on_the_latest_rows(api):
    data, validation = make(), {"method": "time_series", "order": np.arange(60), "k": 2, "gap": 1}
    answer = api.call(STUDY, data, lambdas=[2], sample_sizes=[8], validation=validation)
    errors = []
    for start in (20, 40):
        parts = [rows_of(data, slice(start + a, start + b)) for a, b in [(-9, -1), (0, 20)]]
        model = oracle.fit(parts[0], 2)
        errors.append([np.mean((part["y"] - model.predictor(part)) ** 2) for part in parts])
    assert answer["training_errors"] + answer["mean"] == pytest.approx(np.mean(errors, axis=0))


def test_groups_are_added_whole(api):
    groups = np.arange(60) % 12
    data = {"X": np.ones((60, 1)), "y": groups}
    validation = {"method": "group", "groups": groups, "k": 3}
    answer = api.call(STUDY, data, lambdas=[1], sample_sizes=[5, 6], validation=validation)
    assert answer["training_errors"][0] == 0 < answer["training_errors"][1]


def test_classes_keep_their_proportions(api):
    data = {"X": np.ones((100, 1)), "y": np.arange(100) % 5 == 0}
    answer = api.call(STUDY, data, family="binomial", measure="brier", sample_sizes=[10, 30])
    assert answer["training_errors"] == pytest.approx([0.2 * 0.8] * 2)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("method", ["loo", "holdout"])
def test_more_rows_help(api, form, method):
    data = in_form(api, form, flats(120), **roles())
    answer = api.call(STUDY, data, validation={"method": method})
    assert len(answer["sample_sizes"]) == 8
    assert answer["mean"][0] > answer["mean"][-1]


def test_a_lambda_for_each_target(api):
    data = make()
    data["y"] = np.column_stack([data["y"], make(seed=1)["y"]])
    options = {"family": "mgaussian", "lambda_per_target": True, "lambdas": [1e4, 100, 1]}
    answer = api.call(STUDY, data, sample_sizes=[54], **options)
    assert answer["lambdas"] == [api.call("cv", data, **options)["model"]["lambda"]]


@pytest.mark.parametrize(
    ("options", "at"),
    [
        ({"sample_sizes": [10, 55]}, "/sample_sizes/1"),
        ({"sample_sizes": [1]}, "/sample_sizes/0"),
        ({"save": True}, "/save"),
    ],
)
def test_refusals(api, options, at):
    problem = api.refusal(STUDY, make("binomial"), family="binomial", **options)
    assert problem["errors"][0]["pointer"] == at
