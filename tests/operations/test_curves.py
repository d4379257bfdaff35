"""Against scikit-learn, on the out-of-fold probabilities of the same answer."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from tests.support.calls import codes
from tests.support.datasets import make


def validated(api, data, family="binomial", **options):
    answer = api.cv(data, [1], family=family, include=["curves", "predictions"], **options)
    held = [fold is not None for fold in answer["folds"]]
    chances = np.array([row for row in answer["probabilities"] if row])
    weights = data.get("weights", np.ones(len(held)))
    return answer, data["y"][held], chances, weights[held]


@pytest.mark.parametrize("method", ["kfold", "holdout"])
@pytest.mark.parametrize("tied", [False, True])
def test_roc_and_precision_recall(api, method, tied):
    data = make("binomial", (150, 2), weights=True)
    data["X"] = (data["X"] > data["X"].mean(axis=0)) + 0.0 if tied else data["X"]
    answer, y, chances, weights = validated(api, data, validation={"method": method})
    roc, found = answer["curves"]["roc"], answer["curves"]["precision_recall"]
    scored, weighted = (y, chances[:, 1].round(13)), {"sample_weight": weights}
    fallout, recall, _ = metrics.roc_curve(*scored, **weighted, drop_intermediate=False)
    assert roc["false_positive_rate"] == pytest.approx(fallout)
    assert roc["true_positive_rate"] == pytest.approx(recall)
    assert roc["area"] == pytest.approx(metrics.roc_auc_score(*scored, **weighted))
    precision, recall, _ = metrics.precision_recall_curve(*scored, **weighted)
    assert found["precision"] == pytest.approx(precision[-2::-1])
    assert found["recall"] == pytest.approx(recall[-2::-1])
    average = metrics.average_precision_score(*scored, **weighted)
    assert found["average_precision"] == pytest.approx(average)


def test_a_long_curve_keeps_some_of_its_points(api):
    answer, y, chances, weights = validated(api, make("binomial", (3000, 3), weights=True))
    roc = answer["curves"]["roc"]
    called = chances[:, 1] > np.array(roc["thresholds"])[:, None]
    assert 190 < len(called) <= 201
    assert roc["true_positive_rate"] == pytest.approx(called @ (weights * y) / (weights @ y))
    assert roc["false_positive_rate"][:: len(called) - 1] == [0, 1]


def test_calibration(api):
    answer, y, chances, _ = validated(api, make("binomial", (200, 3)))
    observed, predicted = calibration_curve(y, chances[:, 1], n_bins=10, strategy="quantile")
    expected = {"predicted": predicted, "observed": observed, "weights": [20] * 10}
    assert answer["curves"]["calibration"] == {k: pytest.approx(v) for k, v in expected.items()}


def test_cost(api):
    data = make("binomial", weights=True)
    answer, y, chances, weights = validated(api, data, costs={"false_negative": 4})

    def cost(threshold):
        return np.average(np.where(chances[:, 1] > threshold, 1 - y, 4 * y), weights=weights)

    found = answer["curves"]["cost"]
    assert found["cost"] == pytest.approx([*map(cost, found["thresholds"])])
    assert found["best_cost"] == pytest.approx(min(map(cost, [0, *chances[:, 1]])))
    assert found["best_cost"] == pytest.approx(cost(found["best_threshold"]))


def test_each_class_against_the_rest(api):
    data = make()
    data["y"] = np.digitize(data["y"], [3.5, 4.5])
    answer, y, chances, _ = validated(api, data, "multinomial")
    expected = metrics.roc_auc_score(y, chances, multi_class="ovr", average=None)
    assert [own["roc"]["area"] for own in answer["curves"]] == pytest.approx(expected)


def test_held_out_rows_of_one_class(api):
    data = make("binomial") | {"y": np.array([0, 1] * 5 + [0] * 50)}
    answer, *_ = validated(
        api, data, validation={"method": "time_series", "order": np.arange(60), "k": 2}
    )
    assert answer["curves"] is None
    assert "undefined_metric" in codes(answer)
