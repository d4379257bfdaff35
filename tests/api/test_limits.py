import pytest

from ridged.schemas.limits import Limits
from tests.support.calls import JSON, Api, dumps, problem_of
from tests.support.datasets import make
from tests.support.server import in_process

TIGHT = Limits(
    max_body_bytes=100_000,
    max_nesting=4,
    max_cells=300,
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


def test_brackets_in_text_are_not_nesting(tight):
    name = "[{" * 20
    answer = tight.fit({"X": [[1], [2]], "y": [1, 2], "feature_names": [name]}, 1)
    assert answer["model"]["features"] == [name]


def test_cells(tight):
    assert tight.fit(make(shape=(60, 5)), 1)["training"]["n"] == 60
    assert_refused(tight.post("fit", make(shape=(43, 7)), lambda_=1), "MAX_CELLS")


def test_grid_length(tight):
    assert len(tight.cv(make(), [1] * 50)["mean"]) == 50
    assert_refused(tight.post("cv", make(), lambdas=[1] * 51), "MAX_LAMBDAS")
    grid = {"min": 1, "max": 2, "count": 10**15}
    assert_refused(tight.post("path", make(), grid=grid), "MAX_LAMBDAS")


def test_answer_size(tight):
    assert len(tight.path(make(), [1] * 40)["df"]) == 40
    assert_refused(tight.post("path", make(), lambdas=[1] * 41), "MAX_ANSWER_NUMBERS")


def test_work(tight):
    assert_refused(tight.post("cv", make(), lambdas=[1], validation={"k": 60}), "MAX_WORK")


def test_the_defaults_admit_many_features_and_many_lambdas(api):
    assert len(api.cv(make(shape=(12, 50_000)))["model"]["coefficients"]) == 50_000
    grid = {"min": 0.01, "max": 100, "count": 1000}
    assert len(api.cv(make("binomial"), family="binomial", grid=grid)["mean"]) == 1000
