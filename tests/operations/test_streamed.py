"""Datasets that are read in pieces. With the limit set low, a few hundred rows are many pieces."""

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.large import peak_bytes, write_table
from ridged.schemas.limits import Limits
from tests.support import oracle
from tests.support.calls import Api, codes, given, problem_of
from tests.support.datasets import ACCURACY, FAMILIES, dealt, make, rows_of, with_column
from tests.support.oracle import assert_close
from tests.support.server import in_process, live_server, workers_of
from tests.support.stored import stored

every_family = pytest.mark.parametrize("family", FAMILIES)
LAMBDAS = [300, 10, 1, 0.05]
SHAPE = (500, 5)


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("home"), Limits(max_mapped_bytes=8000)) as client:
        yield Api(client)


def numbers_in(part):
    if isinstance(part, dict):
        part = list(part.values())
    if isinstance(part, list):
        return [number for each in part for number in numbers_in(each)]
    return [part] if isinstance(part, float | int) else []


def assert_same_answer(found, expected, tolerance):
    assert found.keys() == expected.keys()
    assert codes(found) == codes(expected)
    for name in found.keys() - {"warnings"}:
        assert_close(numbers_in(found[name]), numbers_in(expected[name]), tolerance)


@pytest.mark.parametrize(
    ("family", "measure"),
    [("gaussian", "mse"), ("gaussian", "mae"), ("binomial", "log_loss"), ("binomial", "auc")],
)
@pytest.mark.parametrize("options", [{}, {"intercept": False, "penalty_factors": [1, 0, 3, 1, 1]}])
def test_the_curve_and_the_refit_equal_those_by_hand(pieces, family, measure, options):
    data = make(family, SHAPE, weights=True, offset=True, missing=True)
    folds, options = dealt(data), options | {"family": family}
    sent = stored(pieces.client, data, fold=folds)
    answer = pieces.cv(sent, LAMBDAS, validation=given("fold"), measure=measure, **options)
    mean, standard_error = oracle.curve(data, folds, LAMBDAS, measure, **options)
    assert_close(answer["mean"], mean, ACCURACY[family])
    assert_close(answer["standard_error"], standard_error, ACCURACY[family])
    refit = oracle.fit(data, answer["model"]["lambda"], **options)
    assert_close(answer["model"]["coefficients"], refit.coefficients, ACCURACY[family])
    assert_close(answer["model"]["df"], refit.df, ACCURACY[family])


@every_family
def test_rows_columns_and_markers_are_chosen_within_each_piece(pieces, family):
    data, kept = make(family, SHAPE, missing=True), np.arange(500) % 7 > 1
    marked = data | {"X": np.nan_to_num(data["X"], nan=-999)}
    sent = stored(pieces.client, marked, part=np.where(kept, "in", "out"))
    sent |= {"where": {"part": "in"}, "features": ["x4", "x0", "x1"], "missing_values": [-999]}
    chosen = rows_of(data | {"X": data["X"][:, [4, 0, 1]]}, kept)
    found = pieces.fit(sent, 2, family=family)["model"]["coefficients"]
    assert_close(found, oracle.fit(chosen, 2, family).coefficients, ACCURACY[family])


@every_family
def test_a_fold_far_from_the_others_and_a_repeated_column(pieces, family):
    data = make(family, SHAPE)
    data, folds = with_column(data, data["X"][:, 1]), (np.arange(500) >= 100).astype(int)
    data["X"][100:, 0] += 1e3
    sent = stored(pieces.client, data, fold=folds)
    options = {"family": family, "validation": given("fold"), "include": ["fold_errors"]}
    answer = pieces.cv(sent, LAMBDAS, **options)
    expected = oracle.fold_errors(data, folds, LAMBDAS, answer["measure"], family=family)
    assert_close(answer["fold_errors"], expected, ACCURACY[family])


@pytest.mark.parametrize(
    ("operation", "family", "options"),
    [
        ("cv", "gaussian", {}),
        ("cv", "binomial", {}),
        ("cv", "gaussian", {"validation": {"method": "loo"}, "missing": "drop"}),
        ("cv", "gaussian", {"validation": {"method": "time_series"}, "measure": "mae"}),
        ("cv", "gaussian", {"include": ["nested", "predictions"], "lambdas": LAMBDAS}),
        ("cv", "binomial", {"validation": {"method": "alo"}, "lambdas": LAMBDAS}),
        ("cv", "binomial", {"validation": {"method": "holdout"}, "lambdas": LAMBDAS}),
        ("cv", "multinomial", {"lambdas": LAMBDAS}),
        ("fit", "binomial", {"lambda": 0, "include": ["inference"], "test_fraction": 0.3}),
        ("fit", "gaussian", {"lambda": 1, "basis": {"kind": "legendre", "degree": 2}}),
        ("path", "binomial", {"lambdas": LAMBDAS, "include": ["vif"]}),
        ("compare", "gaussian", {}),
        ("standardize", None, {}),
    ],
)
def test_a_table_with_levels_answers_as_in_memory(api, pieces, operation, family, options):
    data = make("binomial" if family == "binomial" else "gaussian", SHAPE, missing=True)
    if family == "multinomial":
        data["y"] = np.digitize(data["y"], [3.5, 4.5])
    colour = np.random.default_rng(1).choice(["red", "green", "blue"], 500)
    options = options | ({"family": family} if family and operation != "compare" else {})
    found, expected = (
        each.call(operation, stored(each.client, data, colour=colour), **options)
        for each in (pieces, api)
    )
    assert_same_answer(found, expected, ACCURACY.get(family, 1e-6))


def test_a_saved_model_predicts_for_a_dataset_that_spells_a_column_as_levels(pieces):
    data = make("gaussian", SHAPE, missing=True)
    data["X"][:, 1] = data["X"][:, 1].round()
    model = pieces.fit(stored(pieces.client, data), 2, save=True)["model"]["id"]
    levels = pa.array(data["X"][:, 1].astype(str)).dictionary_encode()
    dataset = stored(pieces.client, data, x1=levels)["dataset"]
    answer = pieces.call(f"models/{model}/predict", {"dataset": dataset})
    assert_close(answer["predictions"], oracle.fit(data, 2).predictor(data), 1e-9)


def test_separated_classes_and_typos_are_named(pieces):
    data = make("binomial", SHAPE)
    sent = stored(pieces.client, with_column(data, data["y"] - 0.5))
    problem = pieces.refusal("fit", sent, code="separation", family="binomial", lambda_=0)
    assert '"x5"' in problem["detail"]
    typed = stored(pieces.client, data, size=[*map(str, range(400)), "4o1", *map(str, range(99))])
    assert "Row 401" in pieces.refusal("fit", typed, lambda_=1)["detail"]


def test_only_what_is_held_in_memory_counts_as_cells(tmp_path):
    limits = Limits(max_mapped_bytes=8000, max_cells=10_000, max_dataset_cells=30_000)
    with in_process(tmp_path, limits) as client:
        api, data = Api(client), make("binomial", (1000, 20))
        tall, wide = stored(client, data), stored(client, make("gaussian", (20, 1000)))
        assert api.cv(tall, [1], family="binomial")["training"]["n"] == 1000
        for refused in (
            api.post("cv", tall, family="binomial", validation={"method": "alo"}),
            api.post("standardize", tall),
            api.post("cv", wide),
            api.post("cv", data),
        ):
            assert "RIDGED_MAX_CELLS" in problem_of(refused, 413)["detail"]
        longer = client.post("/v1/datasets", content="a,b\n" + "1,2\n" * 15_001)
        assert "RIDGED_MAX_DATASET_CELLS" in problem_of(longer, 413)["detail"]


def test_a_table_never_becomes_resident(tmp_path):
    # Large enough that a pass's fixed buffers, about 30 MB, do not decide the outcome.
    write_table(file := tmp_path / "table.arrows", 200_000, seed=0)
    with in_process(tmp_path / "home") as client:
        dataset = client.post("/v1/datasets", content=file.read_bytes()).json()["id"]
    data = {"dataset": dataset, "target": "label", "exclude": ["amount"]}
    settings = {"home": tmp_path / "home", "max_mapped_bytes": 2**22}
    with live_server("--workers", "1", **settings) as (server, client):
        Api(client).cv(make("binomial"), [1], family="binomial")
        before = max(peak_bytes(worker.pid) for worker in workers_of(server))
        Api(client).cv(data, [1e7], family="binomial")
        after = max(peak_bytes(worker.pid) for worker in workers_of(server))
    assert after - before < file.stat().st_size / 2
