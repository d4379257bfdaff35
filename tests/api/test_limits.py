import gzip
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridged.errors import TooLarge
from ridged.schemas import wire
from ridged.schemas.limits import Limits
from ridged.schemas.requests import CvRequest
from tests.support.calls import JSON, Api, dumps, problem_of
from tests.support.datasets import make
from tests.support.jobs import ENDLESS, busy_worker, post_job
from tests.support.server import in_process
from tests.support.tables import as_csv

TIGHT = Limits(
    max_body_bytes=100_000,
    max_nesting=4,
    max_cells=300,
    max_dataset_cells=300,
    max_lambdas=50,
    max_answer_numbers=600,
    max_work=5e8,
)


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("home"), TIGHT) as client:
        yield Api(client)


def assert_refused(response, setting):
    assert f"RIDGED_{setting}" in problem_of(response, 413, "too_large")["detail"]


def test_limits_are_shown(tight):
    assert tight.client.get("/v1/limits").json() == TIGHT.model_dump()


@pytest.mark.parametrize("chunked", [False, True])
def test_body_size(tight, chunked):
    def post(size):
        body = dumps({"data": make(), "lambda": 1}).ljust(size)
        return tight.client.post("/v1/fit", content=iter([body]) if chunked else body, headers=JSON)

    assert post(100_000).status_code == 200
    assert_refused(post(100_001), "MAX_BODY_BYTES")


@pytest.mark.parametrize("depth", [4, 300, 40_000])
def test_nesting(tight, depth):
    body = '{"lambdas": ' + "[" * depth + "]" * depth + "}"
    assert_refused(tight.client.post("/v1/cv", content=body, headers=JSON), "MAX_NESTING")


def test_nesting_up_to_the_limit(tight):
    def post(unused):
        data = {"columns": {"a": [1, 2], "y": [1, 3], "z": unused}, "target": "y", "exclude": ["z"]}
        return tight.post("fit", data, lambda_=1)

    assert post([0, 0]).status_code == 200
    assert_refused(post([0, [0]]), "MAX_NESTING")


def test_brackets_in_text_are_not_nesting(tight):
    name = "[{" * 20
    answer = tight.fit({"X": [[1], [2]], "y": [1, 2], "feature_names": [name]}, 1)
    assert answer["model"]["features"] == [name]


_TEXTS = st.text('[]{}"\\a', max_size=4)
_NESTED = st.recursive(_TEXTS, lambda inner: st.lists(inner) | st.dictionaries(_TEXTS, inner))


def depth_of(value):
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth_of, value.values() if isinstance(value, dict) else value), default=0)


@given(_NESTED)
def test_nesting_is_counted_whatever_the_texts_hold(value):
    body = dumps({"data": {"columns": {"a": [value]}, "target": "a"}})
    depth = 4 + depth_of(value)
    wire.decode(CvRequest, body, Limits(max_nesting=depth))
    with pytest.raises(TooLarge):
        wire.decode(CvRequest, body, Limits(max_nesting=depth - 1))


def test_cells(tight):
    assert tight.fit(make(shape=(60, 5)), 1)["training"]["n"] == 60
    assert_refused(tight.post("fit", make(shape=(43, 7)), lambda_=1), "MAX_CELLS")


def table(rows):
    return {"a": list(range(rows)), "b": [n % 7 for n in range(rows)], "y": [1.5] * rows}


def test_cells_of_a_table(tight):
    assert tight.fit({"columns": table(100), "target": "y"}, 1)["training"]["n"] == 100
    response = tight.post("fit", {"columns": table(101), "target": "y"}, lambda_=1)
    assert_refused(response, "MAX_CELLS")


def test_cells_of_a_file(tight):
    assert tight.client.post("/v1/datasets", content=as_csv(table(100))).status_code == 201
    response = tight.client.post("/v1/datasets", content=as_csv(table(101)))
    assert_refused(response, "MAX_DATASET_CELLS")


def test_cells_of_several_targets(tight):
    def post(rows):
        data = {"X": [[n] for n in range(rows)], "y": [[1, 2, 3]] * rows}
        return tight.post("fit", data, family="mgaussian", lambda_=1)

    assert post(100).status_code == 200
    assert_refused(post(101), "MAX_CELLS")


def test_cells_of_a_prediction(tight):
    model = tight.fit(make(shape=(20, 2)), 1, save=True)["model"]["id"]
    path = f"models/{model}/predict"
    assert len(tight.call(path, {"X": [[1, 2]] * 100})["predictions"]) == 100
    assert_refused(tight.post(path, {"X": [[1, 2]] * 101}), "MAX_CELLS")


def test_the_size_of_a_file_once_unpacked(tmp_path):
    file = as_csv(table(1000))
    with in_process(tmp_path, Limits(max_file_bytes=len(file))) as client:
        assert client.post("/v1/datasets", content=gzip.compress(file)).status_code == 201
        response = client.post("/v1/datasets", content=gzip.compress(file + b"\n"))
        assert_refused(response, "MAX_FILE_BYTES")


def test_grid_length(tight):
    assert len(tight.cv(make(), [1] * 50)["mean"]) == 50
    assert_refused(tight.post("cv", make(), lambdas=[1] * 51), "MAX_LAMBDAS")
    grid = {"min": 1, "max": 2, "count": 10**15}
    assert_refused(tight.post("path", make(), grid=grid), "MAX_LAMBDAS")


def test_answer_size(tight):
    assert len(tight.path(make(), [1] * 40)["df"]) == 40
    assert_refused(tight.post("path", make(), lambdas=[1] * 41), "MAX_ANSWER_NUMBERS")


def test_work(tight):
    assert len(tight.cv(make(), [1], validation={"k": 5})["mean"]) == 1
    assert_refused(tight.post("cv", make(), lambdas=[1], validation={"k": 60}), "MAX_WORK")


@pytest.mark.parametrize(("spare", "status"), [(0, 202), (-1, 507)])
def test_stored_bytes(tmp_path, spare, status):
    request = {"data": make(), "lambda": 1}
    limits = Limits(max_stored_bytes=len(dumps(request)) + spare)
    with in_process(tmp_path, limits, job_workers=0) as client:
        assert post_job(client, "fit", request).status_code == status


def test_a_call_may_wait_while_the_queue_has_room(tmp_path):
    limits = Limits(max_work=1e18, max_queued_requests=1, max_wait_seconds=1e6)
    with (
        in_process(tmp_path, limits) as client,
        ThreadPoolExecutor() as threads,
    ):
        threads.submit(client.post, "/v1/cv", content=dumps(ENDLESS), headers=JSON)
        worker = busy_worker()
        try:
            calls = [threads.submit(Api(client).post, "fit", make(), lambda_=1) for _ in range(2)]
            problem_of(next(as_completed(calls)).result(), 503, "overloaded")
        finally:
            worker.kill()
        assert sorted(call.result().status_code for call in calls) == [200, 503]


def test_the_defaults_admit_many_features_and_many_lambdas(api):
    assert len(api.cv(make(shape=(12, 50_000)))["model"]["coefficients"]) == 50_000
    grid = {"min": 0.01, "max": 100, "count": 1000}
    assert len(api.cv(make("binomial"), family="binomial", grid=grid)["mean"]) == 1000
