import numpy as np
import pytest

from tests.support import oracle
from tests.support.calls import codes, given, problem_of
from tests.support.datasets import ACCURACY, FAMILIES, dealt, rows_of
from tests.support.oracle import assert_close
from tests.support.tables import FEATURES, FORMS, by_hand, flats, in_form, roles, some

pytestmark = pytest.mark.parametrize("form", FORMS)
LAMBDAS = [30, 2, 0.1]


def warned(answer, code):
    return {w["column"]: w["count"] for w in answer["warnings"] if w["code"] == code}


def pair(form, api, **columns):
    return in_form(api, form, columns, target="y")


@pytest.mark.parametrize("family", FAMILIES)
def test_cross_validation_equals_refits_on_the_indicator_matrix(api, form, family):
    table, rng = flats(), np.random.default_rng(1)
    coded = by_hand(table, roles(family)["target"])
    coded |= {"weights": rng.uniform(0.5, 2, 48), "offset": rng.normal(0, 0.2, 48)}
    folds = dealt(coded)
    table |= {"w": coded["weights"].tolist(), "o": coded["offset"].tolist(), "k": folds.tolist()}
    data = in_form(api, form, table, **roles(family), weights="w", offset="o")
    answer = api.cv(data, LAMBDAS, family=family, validation=given("k"))
    assert answer["model"]["features"] == FEATURES
    mean, _ = oracle.curve(coded, folds, LAMBDAS, answer["measure"], family=family)
    assert_close(answer["mean"], mean, ACCURACY[family])
    refit = oracle.fit(coded, answer["lambda_min"], family)
    assert_close(answer["model"]["coefficients"], refit.coefficients, 10 * ACCURACY[family])
    assert warned(answer, "missing_imputed") == {"age": 7}


@pytest.mark.parametrize("intercept", [True, False])
def test_the_coding_alone_is_never_rank_deficient(api, form, intercept):
    table = flats() | {"floor": list("abcd") * 12}
    data = in_form(api, form, table, **roles())
    assert "rank_deficient" not in codes(api.fit(data, 0, intercept=intercept))
    free = {"city": 0, "floor": 0}
    assert "rank_deficient" not in codes(
        api.fit(data, 1, intercept=intercept, penalty_factors=free)
    )
    twice = in_form(api, form, table | {"town": table["city"]}, **roles())
    assert "rank_deficient" in codes(api.fit(twice, 0, intercept=intercept))


def test_indicators_can_stay_at_scale_one(api, form):
    table = flats()
    answer = api.fit(in_form(api, form, table, **roles()), 5, standardize_indicators=False)
    coded = by_hand(table)
    _, scales = oracle.learn_scales(coded["X"], np.ones(48))
    factors = np.where(["=" in name for name in FEATURES], scales**-2, 1)
    expected = oracle.fit(coded, 5, penalty_factors=factors)
    assert_close(answer["model"]["coefficients"], expected.coefficients, 1e-9)


def test_a_column_factor_covers_its_indicators(api, form):
    table, factors = flats(), {"city": 3, "city=Oslo": 0.5, "age": 0}
    answer = api.fit(in_form(api, form, table, **roles()), 5, penalty_factors=factors)
    expected = oracle.fit(by_hand(table), 5, penalty_factors=[1, 3, 0.5, 3, 0, 1, 1])
    assert_close(answer["model"]["coefficients"], expected.coefficients, 1e-9)


def test_a_log_target_is_tuned_on_logs_and_scored_in_its_own_units(api, form):
    table = flats()
    coded = by_hand(table)
    logs, folds = coded | {"y": np.log(coded["y"])}, dealt(coded)
    answer = api.cv(
        in_form(api, form, table, **roles()),
        LAMBDAS,
        target_transform="log",
        validation=given(folds),
        include=["predictions", "path"],
    )
    assert_close(answer["mean"], oracle.curve(logs, folds, LAMBDAS, "mse")[0], 1e-9)
    errors = [
        np.mean((np.exp(oracle.fit(logs, at).predictor(logs)) - coded["y"]) ** 2) for at in LAMBDAS
    ]
    assert_close(answer["path"]["training_errors"], errors, 1e-9)
    assert_close(answer["training"]["mse"], errors[LAMBDAS.index(answer["lambda_min"])], 1e-9)
    first = oracle.fit(rows_of(logs, folds != 0), answer["lambda_min"]).predictor(logs)
    assert_close(np.array(answer["predictions"])[folds == 0], np.exp(first[folds == 0]), 1e-9)
    table["price"][4] = 0
    refused = api.refusal(
        "fit", in_form(api, form, table, **roles()), lambda_=1, target_transform="log"
    )
    assert "no logarithm" in refused["detail"]


def test_where_splits_one_table_into_training_and_test(api, form):
    table = flats() | {"train": [row % 4 > 0 for row in range(48)]}
    data, train = in_form(api, form, table), np.array(table["train"])
    answer = api.cv(
        data | roles() | {"where": {"train": True}},
        [2],
        test=data | {"where": {"train": "FALSE"}},
        include=["predictions"],
    )
    model = oracle.fit(rows_of(by_hand(table), train), 2)
    assert answer["model"]["features"] == FEATURES
    assert len(answer["predictions"]) == answer["training"]["n"] == 36
    assert_close(
        answer["test"]["mse"], oracle.score("mse", model, rows_of(by_hand(table), ~train)), 1e-9
    )
    refused = api.refusal("cv", data | roles() | {"where": {"city": "Rome"}})
    assert '"Bergen", "Oslo"' in refused["detail"]


@pytest.mark.parametrize("family", FAMILIES)
def test_withheld_rows_are_never_learned_from(api, form, family):
    table = flats()
    options = {"family": family, "include": ["predictions"], "test_fraction": 0.25}
    answer = api.cv(in_form(api, form, table, **roles(family)), [2], **options)
    held = np.array([fold is None for fold in answer["folds"]])
    coded = by_hand(table, roles(family)["target"])
    model = oracle.fit(rows_of(coded, ~held), 2, family)
    assert answer["test"]["n"] == held.sum() == 12
    expected = oracle.score(answer["measure"], model, rows_of(coded, held))
    assert_close(answer["test"][answer["measure"]], expected, ACCURACY[family])
    if family == "binomial":
        assert abs(coded["y"][held].sum() - coded["y"].sum() / 4) < 1


def test_listed_missing_values_are_missing_in_the_target_too(api, form):
    table = flats()
    marked = table | {"age": [-200 if age is None else age for age in table["age"]]}
    marked["price"] = [-200] * 3 + table["price"][3:]
    suspicious = api.fit(in_form(api, form, marked, **roles()), 1)
    assert warned(suspicious, "suspected_missing_marker") == {"age": 7, "price": 3}
    answer = api.fit(in_form(api, form, marked, **roles(), missing_values=[-200]), 1)
    expected = oracle.fit(rows_of(by_hand(table), np.arange(3, 48)), 1)
    assert_close(answer["model"]["coefficients"], expected.coefficients, 1e-9)
    assert codes(answer) == {"rows_dropped", "missing_imputed"}


def test_a_missing_level_is_a_level_unless_rows_are_dropped_or_refused(api, form):
    data = pair(form, api, g=["a", " a", "b", None, "b", "a "], y=[1, 2, 3, 9, 4, 2])
    model = api.fit(data, 1)["model"]
    assert model["features"] == ["g=a", "g=b", "g=(missing)"]
    assert model["inputs"] == [{"name": "g", "type": "categorical", "levels": ["a", "b", None]}]
    assert api.fit(data, 1, missing="drop")["model"]["features"] == ["g=b"]
    assert "missing value" in api.refusal("fit", data, lambda_=1, missing="error")["detail"]


def test_numbers_become_levels_by_value(api, form):
    data = pair(form, api, kind=["020", 20, 120, 3, 3.0, "120"], y=[1, 2, 3, 9, 4, 2])
    features = api.fit(data | {"categorical": ["kind"]}, 1)["model"]["features"]
    assert features == ["kind=3", "kind=20", "kind=120"]


@pytest.mark.parametrize("quoted", [False, True])
def test_a_typo_is_an_error_that_names_its_cell(api, form, quoted):
    table = flats()
    table["area"] = [str(value) if quoted else value for value in table["area"]]
    table["area"][17] = "12..5"
    data = in_form(api, form, table, **roles())
    refused = api.refusal("fit", data, lambda_=1)
    place = {"rows": "/data/rows/17/area", "columns": "/data/columns/area/17", "dataset": "Row 18"}
    assert all(part in refused["detail"] for part in (place[form], '"area"', '"12..5"'))
    assert api.fit(data | {"exclude": ["sold", "area"]}, 1)["model"]["features"] == FEATURES[1:]
    assert warned(api.fit(data | {"missing_values": ["12..5"]}, 1), "missing_imputed")["area"] == 1


def test_dates_names_and_identifiers(api, form):
    table = flats() | {
        "day": [f"2024-03-{row % 28 + 1:02}" for row in range(48)],
        "owner": [f"owner {row}" for row in range(48)],
        "id": list(range(100, 148)),
    }
    data = in_form(api, form, table, **roles())
    answer = api.cv(data, [1])
    assert answer["model"]["features"] == [*FEATURES, "id"]
    assert warned(answer, "column_left_out").keys() == {"day", "owner"}
    assert warned(answer, "possible_identifier").keys() == {"id"}
    assert warned(answer, "time_ignored").keys() == {"day"}
    assert "time_ignored" not in codes(api.cv(data, [1], validation=given([0, 1] * 24)))
    assert len(api.fit(data | {"categorical": ["day"]}, 1)["model"]["features"]) == 8 + 28


def test_standardize_codes_a_table(api, form):
    table = flats()
    answer = api.call("standardize", in_form(api, form, table, exclude=["price", "sold"]))
    X = by_hand(table)["X"]
    means, scales = oracle.learn_scales(X, np.ones(48))
    assert answer["features"] == FEATURES
    assert_close(answer["X"], np.nan_to_num((X - means) / scales), 1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_table_too_large_to_hold_coded_gives_the_same_fit(api, form, family):
    rng = np.random.default_rng(0)
    n, levels = 21_000, 200
    group, x = rng.integers(levels, size=n), rng.normal(size=n)
    y = x + group % 3 + rng.normal(size=n)
    y = y if family == "gaussian" else (y > 1) + 0.0
    x[::50] = np.nan
    cells = {"g": group.tolist(), "y": y.tolist(), "x": np.ma.masked_invalid(x).tolist()}
    answer = api.fit(pair(form, api, **cells) | {"categorical": ["g"]}, 40, family=family)
    X = np.column_stack([np.eye(levels)[group], np.where(np.isnan(x), np.nanmean(x), x)])
    Z, model = (X - X.mean(axis=0)) / X.std(axis=0), answer["model"]
    predictor = model["intercept"] + X @ model["coefficients"]
    residuals = 2 * (y - predictor) if family == "gaussian" else y - 1 / (1 + np.exp(-predictor))
    assert_close(residuals @ Z, 2 * 40 * np.array(model["standardized_coefficients"]), 1e-6)


@pytest.mark.parametrize(
    ("change", "pointer", "words"),
    [
        ({"target": None}, "/data/target", "Name the column"),
        ({"target": "Price"}, "/data/target", 'nearest there is "price"'),
        ({"target": "city"}, "/data/target", "needs numbers"),
        ({"exclude": ["age", "agee"]}, "/data/exclude/1", 'nearest there is "age"'),
        ({"exclude": None, "features": ["area", "price"]}, "/data/features/1", "predict itself"),
        ({"features": ["area"]}, "/data/exclude", "not both"),
        ({"exclude": ["area", "city", "age", "lift", "new", "sold"]}, "/data", "No column is left"),
        ({"where": {"town": 1}}, "/data/where/town", "No column is named"),
        ({"X": [[1]]}, "/data/", "Unknown field"),
        ({"weights": "age"}, "/data/", "has no weight"),
        ({"offset": "city"}, "/data/", "not a finite number"),
    ],
    ids=str,
)
def test_bad_roles_are_pointed_at(api, form, change, pointer, words):
    refused = api.refusal("cv", in_form(api, form, some(flats(), range(9)), **roles()) | change)
    assert refused["errors"][0]["pointer"].startswith(pointer)
    assert words in refused["detail"]


def test_a_source_that_is_no_table_is_refused(api, form):
    bad = {"rows": [{"y": 1}, [1]], "columns": {"y": [1, 2], "x": [1]}, "dataset": "ds_none"}[form]
    response = api.post("cv", {form: bad, "target": "y"})
    problem = problem_of(response, 404 if form == "dataset" else 422)
    assert problem["errors"][0]["pointer"].startswith(f"/data/{form}")
