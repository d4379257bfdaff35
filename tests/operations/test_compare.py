"""Against scikit-learn's lasso, the optimality conditions, and every subset fitted in turn."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from ridged.schemas.limits import Limits
from tests.support import oracle, tables
from tests.support.calls import Api, codes, given, problem_of
from tests.support.datasets import dealt, make, rows_of, with_column
from tests.support.oracle import assert_close
from tests.support.server import in_process

METHODS = ["least_squares", "ridge", "lasso", "best_subset"]
EVERYTHING = {"weights": True, "offset": True, "missing": True}
OPTIONS = [
    {},
    {"standardize": False},
    {"intercept": False},
    {"penalty_factors": [0, 1, 3, 0.2, 1]},
]


def lasso(penalty=None):
    return {"method": "lasso", "lambda": penalty}


def subset(size=None):
    return {"method": "best_subset", "size": size}


def results(api, data, *methods, **options):
    return api.call("compare", data, methods=methods or None, **options)["results"]


def model_of(result, data):
    X, _, weights, _ = oracle.unpack(data)
    coefficients = np.array(result["coefficients"])
    return oracle.Model(result["intercept"], coefficients, *oracle.learn_scales(X, weights), 0)


def peer_lasso(data, penalty):
    X, y, weights, offset = oracle.unpack(data)
    means, scales = oracle.learn_scales(X, weights)
    peer = Lasso(penalty / 2 / weights.sum(), tol=1e-14, max_iter=10**6)
    peer.fit(np.nan_to_num((X - means) / scales), y - offset, weights)
    coefficients = peer.coef_ / scales
    return oracle.Model(peer.intercept_ - means @ coefficients, coefficients, means, scales, 0)


def enumerated(data, size, intercept=True, penalty_factors=None, standardize=None):
    X, y, weights, offset = oracle.unpack(data)
    means, scales = oracle.learn_scales(X, weights)
    rows = np.column_stack([np.where(np.isnan(X), means, X), np.ones(len(y)), y - offset])
    rows *= np.sqrt(weights)[:, None]
    free = np.equal(penalty_factors or [1] * len(means), 0)

    def fit(chosen):
        used, slopes = [*chosen, *np.flatnonzero([*free, intercept])], np.zeros(len(means) + 1)
        slopes[used] = np.linalg.lstsq(rows[:, used], rows[:, -1], rcond=1e-11)[0]
        return slopes

    fits = map(fit, combinations(np.flatnonzero(~free), size))
    best = min(fits, key=lambda slopes: np.linalg.norm(rows[:, -1] - rows[:, :-1] @ slopes))
    return oracle.Model(best[-1], best[:-1], means, scales, 0)


def assert_optimal(result, data, standardize=True, intercept=True, penalty_factors=None):
    X, y, weights, offset = oracle.unpack(data)
    model = model_of(result, data)
    Z = (np.where(np.isnan(X), model.means, X) - model.means * intercept) / model.scales
    residuals = weights * (y - model.predictor(data))
    bounds = result["lambda"] * np.array(penalty_factors or 1) / (standardize or model.scales)
    pulls, signs = 2 * residuals @ Z, np.sign(model.coefficients)
    excess = np.where(signs, abs(pulls - bounds * signs), abs(pulls) - bounds)
    tolerance = 1e-10 * (weights @ abs(y - offset) + 1)
    assert excess.max() <= tolerance
    assert abs(residuals.sum()) <= tolerance if intercept else model.intercept == 0


def assert_best(result, data, **options):
    best = oracle.score("mse", enumerated(data, result["size"], **options), data)
    assert oracle.score("mse", model_of(result, data), data) == pytest.approx(best, rel=1e-9)
    forced = options.get("penalty_factors", []).count(0)
    assert np.count_nonzero(result["coefficients"]) <= result["size"] + forced


@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_lasso_matches_scikit_learn(api, shape):
    data = make(shape=shape, **EVERYTHING)
    for result in results(api, data, *map(lasso, [1e4, 40, 8, 1])):
        peer = peer_lasso(data, result["lambda"])
        assert_close(result["coefficients"], peer.coefficients, 1e-9)
        assert result["intercept"] == pytest.approx(peer.intercept, rel=1e-9)
        assert result["df"] == np.count_nonzero(peer.coefficients)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_options(api, options):
    data = make(**EVERYTHING)
    for result in results(api, data, *map(lasso, [None, 300, 20, 0]), **options):
        assert_optimal(result, data, **options)
    for result in results(api, data, *map(subset, range(5)), **options):
        assert_best(result, data, **options)


@pytest.mark.parametrize("shape", [(150, 60), (40, 300)])
def test_a_long_lasso_path_stays_optimal(api, shape):
    data = make(shape=shape)
    data = with_column(data, data["X"][:, :3] @ [[1, 2], [0, 1], [0, -1]])
    for result in results(api, data, *map(lasso, [None, 1e-2, 1e-6, 0]), validation={"k": 2}):
        assert_optimal(result, data)


def test_best_subset_finds_what_forward_selection_misses(api):
    data = make(shape=(40, 11))
    noise = np.random.default_rng(1).normal(size=(40, 2))
    data["X"][:, :2] = 10 * noise[:, :1] + np.outer(data["y"], [1, -1]) + noise[:, 1:] * [0.1, 0]
    found = results(api, data, *map(subset, range(12)))
    assert found[1]["coefficients"][:2] == [0, 0]
    assert np.flatnonzero(found[2]["coefficients"]).tolist() == [0, 1]
    for result in found:
        assert_best(result, data)


def test_best_subset_at_its_limit(api):
    data = make(shape=(60, 25))
    for result in results(api, data, *map(subset, [2, 3, 23]), validation={"k": 2}):
        assert_best(result, data)


@for_all(st.integers(0, 2**32), st.integers(3, 12), st.integers(1, 8), st.booleans(), st.booleans())
def test_data_full_of_ties_and_dependences(api, seed, n, p, intercept, factors):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (n, p))
    data = {"X": np.column_stack([X, 1 - X[:, 0]]), "y": rng.integers(0, 3, n)}
    options = {"intercept": intercept}
    if factors:
        options["penalty_factors"] = rng.choice([0, 1, 1, 2], p + 1).tolist()
    most = np.count_nonzero(options.get("penalty_factors", [1] * (p + 1)))
    methods = [*map(lasso, [None, 2, 0.1, 0]), subset(), subset(int(rng.integers(most + 1)))]
    for result in results(api, data, *methods, validation={"k": 2}, **options):
        (assert_optimal if result["method"] == "lasso" else assert_best)(result, data, **options)


@pytest.mark.parametrize(("measure", "select", "k"), [("mse", "min", 4), ("mae", "1se", 22)])
def test_tuning_equals_refitting_by_hand(api, measure, select, k):
    data, test = make(**EVERYTHING), make(seed=1, **EVERYTHING)
    folds = dealt(data, k)
    found = results(api, data, validation=given(folds), measure=measure, select=select, test=test)
    assert [result["method"] for result in found] == METHODS

    def held_out(fit, value):
        models = [fit(rows_of(data, folds != fold), value) for fold in range(k)]
        errors = [oracle.score(measure, models[f], rows_of(data, folds == f)) for f in range(k)]
        return np.average(errors, weights=np.bincount(folds, data["weights"]))

    for result, fit in zip(found, [oracle.fit, oracle.fit, peer_lasso, enumerated], strict=True):
        value = result["lambda"] if result["size"] is None else result["size"]
        assert result["cv"]["mean"] == pytest.approx(held_out(fit, value), rel=1e-9)
        error = oracle.score("mse", fit(data, value), test)
        assert result["test"]["mse"] == pytest.approx(error, rel=1e-9)
        if curve := result["curve"]:
            mean, best = np.array(curve["mean"]), np.argmin(curve["mean"])
            limit = mean[best] + (select == "1se") * curve["standard_error"][best]
            assert value == curve["values"][(mean <= limit).argmax()]
    sizes = [held_out(enumerated, size) for size in range(6)]
    assert found[3]["curve"]["mean"] == pytest.approx(sizes, rel=1e-9)


@pytest.mark.parametrize(
    "validation",
    [
        {"k": 3, "repeats": 2},
        {"method": "group", "groups": np.arange(60) // 5, "k": 3},
        {"method": "time_series", "k": 3, "gap": 2},
        {"method": "holdout", "repeats": 2},
    ],
    ids=["repeats", "group", "time_series", "holdout"],
)
def test_every_method_sees_the_folds_of_cv(api, validation):
    data, options = make(), {"validation": validation, "seed": 7, "test_fraction": 0.2}
    methods = [{"method": "ridge"}, {"method": "least_squares"}, lasso(0), subset(5)]
    ridge, *unpenalised = results(api, data, *methods, **options)
    tuned, plain = api.cv(data, **options), api.cv(data, [0], **options)
    assert (ridge["lambda"], ridge["test"]) == (tuned["lambda_min"], tuned["test"])
    for result in unpenalised:
        assert result["cv"] == pytest.approx({name: plain[name][0] for name in result["cv"]})
        assert result["test"] == pytest.approx(plain["test"])


@pytest.mark.parametrize("form", tables.FORMS)
def test_tables_with_levels_and_gaps(api, form):
    columns = tables.flats()
    data = tables.by_hand(columns)
    answer = api.call("compare", tables.in_form(api, form, columns, **tables.roles()))
    assert answer["features"] == tables.FEATURES
    assert [warning["code"] for warning in answer["warnings"]].count("missing_imputed") == 1
    assert "rank_deficient" not in codes(answer)
    assert_optimal(answer["results"][2], data)
    assert_best(answer["results"][3], data)


def test_the_lasso_follows_a_noiseless_target_down(api):
    data = make()
    (result,) = results(api, data | {"y": data["X"] @ [1, 0, 2, 0, 0]}, lasso())
    assert result["coefficients"] == pytest.approx([1, 0, 2, 0, 0], abs=1e-12)
    assert result["lambda"] == 0


@pytest.mark.parametrize("constant", ["X", "y"])
def test_nothing_to_learn(api, constant):
    data = make()
    for result in results(api, data | {constant: np.ones_like(data[constant])}):
        assert not any(result["coefficients"])


def test_too_many_features_for_best_subset(api):
    data = make(shape=(30, 26))
    answer = api.call("compare", data, validation={"k": 2})
    assert [result["method"] for result in answer["results"]] == METHODS[:3]
    assert "method_skipped" in codes(answer)
    problem = api.refusal("compare", data, methods=[lasso(), subset(2)])
    assert problem["errors"][0]["pointer"] == "/methods/1/method"
    assert "at most 25" in problem["detail"]


@pytest.mark.parametrize(
    ("options", "at", "remedy"),
    [
        ({"validation": {"method": "loo"}}, "/validation/method", "kfold"),
        ({"family": "binomial"}, "/family", "/v1/cv"),
        ({"measure": "auc"}, "/measure", "mae"),
        ({"methods": []}, "/methods", "1"),
        ({"methods": [{"method": "pcr"}]}, "/methods/0/method", "lasso"),
        ({"methods": [{"method": "lasso", "df": 2}]}, "/methods/0/df", "lambda"),
        ({"methods": [{"method": "ridge", "df": 2, "lambda": 0}]}, "/methods/0/df", "not both"),
        ({"methods": [lasso(), {"method": "ridge", "df": 6}]}, "/methods/1/df", "at most 5"),
        ({"methods": [subset(6)]}, "/methods/0/size", "5 features"),
    ],
)
def test_refusals(api, options, at, remedy):
    (error,) = api.refusal("compare", make(), **options)["errors"]
    assert error["pointer"] == at
    assert remedy in error["message"]


@pytest.mark.parametrize("unit", [1e-50, 1e50])
def test_units_do_not_matter(api, unit):
    data = make()
    scaled = results(api, {"X": data["X"] / unit, "y": data["y"] * unit})
    for found, plain in zip(scaled, results(api, data), strict=True):
        assert_close(np.array(found["coefficients"]) / unit**2, plain["coefficients"], 1e-9)


def test_the_search_is_admitted_before_it_starts(tmp_path):
    with in_process(tmp_path, Limits(max_work=1e10)) as client:
        problem_of(Api(client).post("compare", make(shape=(40, 25))), 413, "too_large")
