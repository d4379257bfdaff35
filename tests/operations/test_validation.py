import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from tests.support import oracle
from tests.support.calls import codes, given
from tests.support.datasets import ACCURACY, FAMILIES, SHAPES, dealt, make, rows_of
from tests.support.oracle import assert_close
from tests.support.tables import FORMS, by_hand, flats, in_form, roles

LAMBDAS = [40, 3, 0.2]
MEASURES = {"gaussian": "mse", "binomial": "log_loss"}


def awkward(family, shape="tall"):
    """With a penalty factor for each column, as options for the service and the oracle alike."""
    data = make(family, shape, weights=True, offset=True, missing=True)
    return data, {"family": family, "penalty_factors": np.linspace(0.5, 2, data["X"].shape[1])}


def errors_of(data, pairs, options, lambdas=LAMBDAS):
    measure = MEASURES[options["family"]]
    return np.array(
        [
            [
                oracle.score(
                    measure, oracle.fit(rows_of(data, train), at, **options), rows_of(data, test)
                )
                for at in lambdas
            ]
            for train, test in pairs
        ]
    )


def summary(errors, weights):
    mean = np.average(errors, axis=0, weights=weights)
    return mean, np.sqrt(
        np.average((errors - mean) ** 2, axis=0, weights=weights) / (len(errors) - 1)
    )


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_gcv_is_its_formula(api, shape, intercept):
    data, options = awkward("gaussian", shape)
    options["intercept"] = intercept
    answer = api.cv(data, LAMBDAS, validation={"method": "gcv"}, **options)
    models = [oracle.fit(data, at, **options) for at in LAMBDAS]
    expected = [
        oracle.score("mse", model, data) / (1 - (model.df + intercept) / len(data["y"])) ** 2
        for model in models
    ]
    assert answer["mean"] == pytest.approx(expected, rel=1e-9)


def test_gcv_has_a_limit_where_the_fit_interpolates(api):
    curve = api.cv(make(shape="wide"), [1e-7, 1e-13, 0], validation={"method": "gcv"})["mean"]
    assert curve == pytest.approx([curve[0]] * 3, rel=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("family", FAMILIES)
def test_groups_stay_together(api, family, shape):
    data, options = awkward(family, shape)
    groups = np.arange(len(data["y"])) // 2 % 9
    validation = {"method": "group", "groups": [f"g{group}" for group in groups], "k": 3}
    answer = api.cv(data, LAMBDAS, validation=validation, include=["predictions"], **options)
    folds = np.array(answer["folds"])
    assert len(set(zip(groups, folds, strict=True))) == 9
    assert set(folds) == {0, 1, 2}
    mean, error = oracle.curve(data, folds, LAMBDAS, MEASURES[family], **options)
    assert_close([answer["mean"], answer["standard_error"]], [mean, error], ACCURACY[family])


@pytest.mark.parametrize("gap", [0, 2])
@pytest.mark.parametrize("family", FAMILIES)
def test_time_series_equals_scikit_learns_windows_on_distinct_times(api, family, gap):
    data, options = awkward(family, (90, 4))
    times = np.random.default_rng(0).permutation(90) // 3
    validation = {"method": "time_series", "order": times * 0.5, "k": 3, "gap": gap}
    answer = api.cv(
        data, LAMBDAS, validation=validation, include=["fold_errors", "predictions"], **options
    )
    windows = TimeSeriesSplit(3, gap=gap).split(np.arange(30))
    pairs = [(np.isin(times, train), np.isin(times, test)) for train, test in windows]
    errors = errors_of(data, pairs, options)
    assert_close(answer["fold_errors"], errors, ACCURACY[family])
    mean, error = summary(errors, [data["weights"][test].sum() for _, test in pairs])
    assert_close([answer["mean"], answer["standard_error"]], [mean, error], ACCURACY[family])
    assert [value is None for value in answer["predictions"]] == (times < 9).tolist()


def test_many_windows_never_train_on_the_future(api):
    data = make(shape=(100, 3))
    validation = {"method": "time_series", "k": 45}
    answer = api.cv(data, [1], validation=validation, include=["fold_errors"])
    errors = errors_of(data, TimeSeriesSplit(45).split(data["X"]), {"family": "gaussian"}, [1])
    assert_close(answer["fold_errors"], errors, 1e-9)


@pytest.mark.parametrize("form", FORMS)
def test_rows_are_ordered_by_date_and_then_by_time(api, form):
    moments = np.random.default_rng(0).permutation(48)
    table = flats() | {
        "day": [f"{moment // 4 * 9 % 27 + 1}/{moment // 12 + 9}/2023" for moment in moments],
        "hour": [f"{moment % 4 * 5 + 3}:00" for moment in moments],
    }
    validation = {"method": "time_series", "order": ["day", "hour"], "k": 3}
    answer = api.cv(in_form(api, form, table, **roles()), LAMBDAS, validation=validation)
    expected = api.cv(by_hand(table), LAMBDAS, validation=validation | {"order": moments})
    assert_close(answer["mean"], expected["mean"], 1e-12)
    assert "time_ignored" not in codes(answer)


@pytest.mark.parametrize(
    "order", [["Jan", "Feb", "Mar"], ["01/02/2024", "02/01/2024", "03/03/2024"]]
)
def test_an_order_that_would_be_a_guess_is_refused(api, order):
    refused = api.refusal("cv", make(), validation={"method": "time_series", "order": order * 20})
    assert refused["errors"][0]["pointer"] == "/validation/order"


@pytest.mark.parametrize("family", FAMILIES)
def test_holdout_counts_each_row_as_a_fold(api, family):
    data, options = awkward(family)
    validation = {"method": "holdout", "fraction": 0.3}
    answer = api.cv(data, LAMBDAS, validation=validation, include=["predictions"], **options)
    held = np.array([fold is not None for fold in answer["folds"]])
    errors = errors_of(data, [(~held, [row]) for row in np.flatnonzero(held)], options)
    assert held.sum() == 18
    expected = summary(errors, data["weights"][held])
    assert_close([answer["mean"], answer["standard_error"]], expected, ACCURACY[family])


def test_repeats_average_means_and_squared_errors(api):
    data = make()
    answer = api.cv(data, LAMBDAS, validation={"k": 4, "repeats": 3}, include=["fold_errors"])
    errors = np.reshape(answer["fold_errors"], (3, 4, -1))
    once = api.cv(data, LAMBDAS, validation={"k": 4}, include=["fold_errors"])
    assert_close(errors[0], once["fold_errors"], 1e-12)
    assert len(np.unique(errors[:, 0, 0])) == 3
    means, spreads = zip(*(summary(own, [1] * 4) for own in errors), strict=True)
    assert_close(answer["mean"], np.mean(means, axis=0), 1e-12)
    assert_close(answer["standard_error"], np.sqrt(np.mean(np.square(spreads), axis=0)), 1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_nested_chooses_inside_each_outer_fold(api, family):
    (data, options), lambdas = awkward(family), [300, 30, 10, 3, 0.3]
    folds = dealt(data)
    nested = api.cv(data, lambdas, validation=given(folds), include=["nested"], **options)["nested"]
    errors = []
    for fold in range(4):
        train = folds != fold
        inner, _ = oracle.curve(
            rows_of(data, train), folds[train], lambdas, MEASURES[family], **options
        )
        assert nested["lambdas"][fold] == lambdas[inner.argmin()]
        errors += [errors_of(data, [(train, ~train)], options, [lambdas[inner.argmin()]])[0, 0]]
    expected = summary(np.array(errors), np.bincount(folds, data["weights"]))
    assert_close([nested["mean"], nested["standard_error"]], expected, ACCURACY[family])


@pytest.mark.parametrize(
    "validation",
    [
        {"method": "loo"},
        {"method": "gcv"},
        {"method": "holdout", "repeats": 2},
        {"method": "time_series", "k": 3},
        {"method": "group", "groups": list(range(12)) * 5, "k": 3},
    ],
    ids=lambda validation: validation["method"],
)
def test_nested_with_one_lambda_is_plain_validation(api, validation):
    answer = api.cv(make(), [2], validation=validation, include=["nested"])
    outer = api.cv(make(), [2]) if validation["method"] in ("loo", "gcv") else answer
    found = answer["nested"]["mean"], answer["nested"]["standard_error"]
    assert_close(found, outer["mean"] + outer["standard_error"], 1e-9)


def test_withheld_rows_respect_groups_and_order(api):
    def learned(validation):
        answer = api.cv(
            make(), [1], validation=validation, test_fraction=0.25, include=["predictions"]
        )
        assert answer["test"]["n"] == 15
        return np.array([fold is not None for fold in answer["folds"]])

    groups = np.arange(60) % 12
    assert len(set(groups[learned({"method": "group", "groups": groups})])) == 9
    assert np.flatnonzero(learned({"method": "time_series", "order": -np.arange(60)})).min() == 15


@pytest.mark.parametrize(
    ("options", "pointer", "words"),
    [
        ({"validation": {"method": "alo"}}, "/validation/method", '"loo"'),
        ({"validation": {"method": "gcv"}, "family": "binomial"}, "/validation/method", '"alo"'),
        ({"validation": {"method": "loo", "repeats": 2}}, "/validation/repeats", "Unknown"),
        ({"validation": {"groups": [1, 2] * 30}}, "/validation/method", "required"),
        (
            {"validation": {"method": "group", "groups": [1] * 60}},
            "/validation/groups",
            "one group",
        ),
        ({"validation": {"method": "group", "groups": "x9"}}, "/validation/groups", "No column"),
        ({"validation": {"method": "holdout", "fraction": 0.01}}, "/validation/fraction", "two"),
        ({"validation": {"method": "time_series", "gap": 30}}, "/validation/gap", "smaller gap"),
        (
            {"validation": {"method": "time_series", "order": [1, 2] * 30}},
            "/validation/order",
            "three",
        ),
        ({"validation": given([0, 1] * 30), "include": ["nested"]}, "/include", "outer fold 0"),
        (
            {"validation": {"method": "holdout"}, "family": "binomial", "measure": "auc"},
            "/measure",
            "kfold",
        ),
    ],
    ids=str,
)
def test_what_has_no_meaning_names_the_remedy(api, options, pointer, words):
    refused = api.refusal("cv", make("binomial"), **options)
    assert refused["errors"][0]["pointer"] == pointer
    assert words in refused["detail"]
