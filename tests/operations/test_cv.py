import numpy as np
import pytest

from tests.support import oracle
from tests.support.calls import codes, given
from tests.support.datasets import ACCURACY, FAMILIES, SHAPES, dealt, make, rows_of, with_column
from tests.support.oracle import assert_close

every_family = pytest.mark.parametrize("family", FAMILIES)
every_shape = pytest.mark.parametrize("shape", SHAPES)
LAMBDAS = [300, 10, 1, 0.05]
LOO = {"method": "loo"}


@pytest.mark.parametrize("shape", [*SHAPES, (500, 52), (72, 90)])
@pytest.mark.parametrize(
    ("family", "measure"),
    [("gaussian", "mse"), ("gaussian", "mae")]
    + [("binomial", name) for name in ("log_loss", "misclassification", "brier", "auc")],
)
def test_every_measure_equals_refitting_by_hand(api, shape, family, measure):
    data = make(family, shape, weights=True, offset=True, missing=True)
    costs = {"false_positive": 2, "false_negative": 3} if family == "binomial" else None
    options = {"family": family, "measure": measure}
    answer = api.cv(data, LAMBDAS, validation=given(dealt(data)), costs=costs, **options)
    mean, standard_error = oracle.curve(data, dealt(data), LAMBDAS, costs=(2, 3), **options)
    assert_close(answer["mean"], mean, ACCURACY[family])
    assert_close(answer["standard_error"], standard_error, ACCURACY[family])


@every_family
@pytest.mark.parametrize("shape", [*SHAPES, (500, 52), (72, 90)])
@pytest.mark.parametrize(
    "options",
    [{"standardize": False}, {"intercept": False}, {"penalty_factors": [1, 0, 3]}],
    ids=lambda options: next(iter(options)),
)
def test_options_apply_inside_each_fold(api, family, shape, options):
    data = make(family, shape, weights=True, missing=True)
    if factors := options.get("penalty_factors"):
        options = {"penalty_factors": factors + [1] * (data["X"].shape[1] - 3)}
    folds = dealt(data)
    answer = api.cv(
        data, LAMBDAS, family=family, validation=given(folds), include=["fold_errors"], **options
    )
    expected = oracle.fold_errors(data, folds, LAMBDAS, answer["measure"], family=family, **options)
    assert_close(answer["fold_errors"], expected, ACCURACY[family])


@every_family
@every_shape
def test_out_of_fold_predictions_come_from_the_other_folds(api, family, shape):
    data = make(family, shape, offset=True, weights=True)
    data["weights"][2] = 0
    answer = api.cv(data, LAMBDAS, family=family, validation={"k": 3}, include=["predictions"])
    assert answer["folds"][2] is answer["predictions"][2] is None
    folds = np.array(answer["folds"], float)
    for fold in range(3):
        rows = np.flatnonzero(folds == fold)
        model = oracle.fit(rows_of(data, folds != fold), answer["lambda_min"], family)
        expected = model.predictor(rows_of(data, rows))
        predictions = [answer["predictions"][row] for row in rows]
        if family == "gaussian":
            assert_close(predictions, expected, 1e-9)
        else:
            assert predictions == (expected > 0).tolist()
            probabilities = 1 / (1 + np.exp(np.outer(expected, [1, -1])))
            assert_close([answer["probabilities"][row] for row in rows], probabilities, 1e-6)


@every_family
def test_more_folds_than_one_batch_holds(api, family):
    data = make(family, (45, 3))
    answer = api.cv(data, [5, 0.5], family=family, validation={"k": 100})
    mean, _ = oracle.curve(data, range(45), [5, 0.5], answer["measure"], family=family)
    assert_close(answer["mean"], mean, ACCURACY[family])
    assert "fewer_folds" in codes(answer)


@every_shape
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("free", [0, 2])
def test_leave_one_out_equals_n_refits(api, shape, intercept, free):
    data, lambdas = make(shape=shape, weights=True, offset=True, missing=True), [*LAMBDAS, 0]
    factors = [0] * free + [2] * (data["X"].shape[1] - free)
    options = {"intercept": intercept, "penalty_factors": factors}
    answer = api.cv(
        data, lambdas, validation=LOO, include=["fold_errors", "predictions"], **options
    )
    mean, standard_error = oracle.leave_one_out(data, lambdas, **options)
    assert_close(answer["mean"], mean, 1e-9)
    assert_close(answer["standard_error"], standard_error, 1e-9)
    selected = np.array(answer["fold_errors"])[:, lambdas.index(answer["lambda_min"])]
    assert_close((data["y"] - answer["predictions"]) ** 2, selected, 1e-9)


@pytest.mark.parametrize("factor", [1, 0])
@pytest.mark.parametrize("noise", [0, 1e-5])
def test_leave_one_out_of_a_row_that_one_column_singles_out(api, factor, noise):
    column = np.eye(60)[7] + noise * np.random.default_rng(0).normal(size=60)
    data, lambdas = with_column(make(weights=True), column), [10, 1e-3, 1e-12, 0]
    options = {"penalty_factors": [1] * 5 + [factor]}
    answer = api.cv(data, lambdas, validation=LOO, **options)
    mean, _ = oracle.leave_one_out(data, lambdas, **options)
    assert answer["mean"] == pytest.approx(mean, rel=1e-8)


@every_family
def test_selection_follows_the_curve(api, family):
    answer = api.cv(make(family), family=family, select="1se")
    lambdas, mean = np.array(answer["lambdas"]), np.array(answer["mean"])
    best = mean.argmin()
    assert answer["lambda_min"] == lambdas[best]
    within = lambdas[mean <= mean[best] + answer["standard_error"][best]]
    assert answer["model"]["lambda"] == answer["lambda_1se"] == within.max() > lambdas[best]


@every_family
@every_shape
def test_the_model_and_the_path_are_those_of_fit_and_path(api, family, shape):
    data = make(family, shape)
    answer = api.cv(data, LAMBDAS, family=family, include=["path"])
    fit = api.fit(data, answer["lambda_min"], family=family)
    assert_close(answer["model"]["coefficients"], fit["model"]["coefficients"], 1e-9)
    path = api.path(data, LAMBDAS, family=family)
    assert_close(answer["path"]["coefficients"], path["coefficients"], 1e-9)


@every_family
def test_the_seed_alone_decides_the_folds(api, family):
    def run(**options):
        return api.cv(make(family), LAMBDAS, family=family, include=["predictions"], **options)

    assert run() == run(seed=0)
    assert run(seed=1) == run(validation={"method": "kfold", "seed": 1})
    assert run(seed=1)["folds"] != run()["folds"]


def test_a_callers_grid_is_kept_and_its_edge_is_reported(api):
    answer = api.cv(make(), [1e5, 1e4])
    assert answer["lambdas"] == [1e5, 1e4]
    assert "optimum_at_grid_edge" in codes(answer)
    assert "optimum_at_grid_edge" not in codes(api.cv(make()))


def test_auc_averages_the_folds_that_hold_both_classes(api):
    data = make("binomial")
    folds = dealt(data)
    folds[(folds == 3) & (data["y"] == 1)] = 0
    options = {"family": "binomial", "measure": "auc", "include": ["fold_errors"]}
    answer = api.cv(data, [1], validation=given(folds), **options)
    areas = [
        oracle.score(
            "auc", oracle.fit(rows_of(data, folds != k), 1, "binomial"), rows_of(data, folds == k)
        )
        for k in range(3)
    ]
    assert answer["mean"] == pytest.approx([np.average(areas, weights=np.bincount(folds)[:3])])
    assert answer["fold_errors"][3] == [None]
    assert "folds_without_auc" in codes(answer)
    problem = api.refusal("cv", data, validation={"k": 60}, **options)
    assert problem["errors"][0]["pointer"] == "/measure"
