import json

import numpy as np
import pytest

from tests.support.calls import JSON, given, problem_of
from tests.support.datasets import make

DATA = {"X": [[1, 2], [3, 5], [4, 4], [7, 1]], "y": [0, 1, 0, 1]}
BODY = {"data": DATA, "lambda": 1}


def pointer_of(client, body, operation="fit"):
    problem = problem_of(client.post(f"/v1/{operation}", content=body, headers=JSON))
    return problem["errors"][0]["pointer"]


@pytest.mark.parametrize("part", ["data", "test"])
@pytest.mark.parametrize("rows", [1, 60_000], ids=["early", "past the first chunk"])
@pytest.mark.parametrize(
    ("row", "place"),
    [
        *((f"[1, {cell}]", "/1") for cell in ["NaN", "Infinity", "-Infinity", "1e999", "9" * 400]),
        *((f"[1, {cell}]", "/1") for cell in ["true", '"1.5"', '"],"', "[2]", "{}", "1e200"]),
        *((row, "") for row in ["[1]", "[1, 2, 3]", "[]", "7", "null"]),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_cell_is_pointed_at(client, part, rows, row, place):
    def data(row):
        return f'{{"X": [{"[1, 2.5], " * rows}{row}, [3, 4]], "y": [{"1, " * rows}2, 3]}}'

    parts = {"data": data("[0, 0]"), "test": data("[0, 0]")} | {part: data(row)}
    body = f'{{"lambda": 1, "data": {parts["data"]}, "test": {parts["test"]}}}'
    assert pointer_of(client, body) == f"/{part}/X/{rows}{place}"


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"X": []}, "/X"),
        ({"X": [[], [], [], []]}, "/X"),
        ({"X": None}, "/X"),
        ({"X": "text"}, "/X"),
        ({"X": [1, 2, 3, 4]}, "/X/0"),
        ({"X": [[1, 1e-200], [2, 3e-200], [3, 0], [5, 0]]}, "/X/1/1"),
        ({"y": [1, 2]}, "/y"),
        ({"y": None}, "/y"),
        ({"y": [1, "2", 3, 4]}, "/y/1"),
        ({"y": [None, 1, True, 4]}, "/y/2"),
        ({"y": [[1], [2], [3], [4]]}, "/y/0"),
        ({"y": [1, 2, float("nan"), 4]}, "/y/2"),
        ({"y": [1, 2, 10**400, 4]}, "/y/2"),
        ({"y": [1, 2, 3, -1e200]}, "/y/3"),
        ({"y": [None] * 4}, ""),
        ({"weights": [1, -1, 1, 1]}, "/weights/1"),
        ({"weights": [1, None, 1, 1]}, "/weights/1"),
        ({"weights": [1, 1, 1e300, 1]}, "/weights/2"),
        ({"weights": [0] * 4}, ""),
        ({"offset": [0, 0, 0, float("inf")]}, "/offset/3"),
        ({"feature_names": ["a"]}, "/feature_names"),
        ({"feature_names": ["a", "a"]}, "/feature_names/1"),
        ({"a/b~": 1}, "/a~1b~0"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_data_is_pointed_at(client, change, pointer):
    assert pointer_of(client, json.dumps(BODY | {"data": DATA | change})) == "/data" + pointer


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"lambdas": [1, -1]}, "/lambdas/1"),
        ({"lambdas": [1, "2"]}, "/lambdas/1"),
        ({"lambdas": [float("nan")]}, "/lambdas/0"),
        ({"lambdas": []}, "/lambdas"),
        ({"lambdas": [1], "grid": {"min": 1, "max": 2}}, "/grid"),
        ({"grid": {"min": 3, "max": 2}}, "/grid/min"),
        ({"grid": {"min": 3}}, "/grid/max"),
        ({"family": "poisson"}, "/family"),
        ({"measure": "auc"}, "/measure"),
        ({"threshold": 0.3}, "/threshold"),
        ({"family": "binomial", "positive_class": True}, "/positive_class"),
        ({"family": "binomial", "validation": {"method": "loo"}}, "/validation/method"),
        ({"family": "binomial", "test": DATA | {"y": [0, 1, 2, 1]}}, "/test/y/2"),
        ({"penalty_factors": [1]}, "/penalty_factors"),
        ({"penalty_factors": [1, -1]}, "/penalty_factors/1"),
        ({"penalty_factors": {"x1": "a"}}, "/penalty_factors/x1"),
        ({"penalty_factors": {"<b>": -1}}, "/penalty_factors/<b>"),
        ({"penalty_factors": {"age": 0}}, "/penalty_factors/age"),
        ({"validation": {"method": "bootstrap"}}, "/validation/method"),
        ({"validation": {"method": "kfold", "k": 1}}, "/validation/k"),
        ({"validation": "loo"}, "/validation"),
        ({"validation": given([0, 1])}, "/validation/folds"),
        ({"validation": given([0, 0, 0, 0])}, "/validation/folds"),
        ({"validation": given([0, 1, None, 1])}, "/validation/folds/2"),
        ({"test": {"X": [[1]], "y": [1]}}, "/test/X/0"),
        ({"test": DATA | {"offset": [0] * 4}}, "/test/offset"),
        ({"missing": "error", "test": {"X": [[1, None]], "y": [1]}}, "/test/X/0/1"),
        ({"data": {"X": [[1]], "y": [1]}}, "/data"),
        ({"data": [1]}, "/data"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_option_is_pointed_at(client, change, pointer):
    assert pointer_of(client, json.dumps({"data": DATA} | change), "cv") == pointer


@pytest.mark.parametrize("sizes", [{}, {"lambda_": 1, "df": 1}])
def test_a_fit_needs_exactly_one_size(api, sizes):
    assert "exactly one" in api.refusal("fit", DATA, **sizes)["detail"]


def test_an_unknown_field_names_the_nearest(api):
    assert 'nearest known is "standardize"' in api.refusal("cv", DATA, standardise=True)["detail"]
    assert 'nearest known is "X"' in api.refusal("cv", {"x": [[1]], "y": [1]})["detail"]


def test_a_problem_stays_small_whatever_was_sent(api):
    api.refusal("cv", DATA, **{"é" * 10_000: 1})
    api.refusal("cv", {"X": [[1]] * 50, "y": [f"{n}\0" * 999 for n in range(50)]})
    api.refusal("cv", DATA, lambdas=["text"] * 9000, family="x" * 9000, include=[1] * 9000)


@pytest.mark.parametrize("body", [b"", b"{", b'{"data": }', b"{} {}", b'{"data": "\xff"}'])
def test_malformed_json_is_a_400(client, body):
    problem_of(client.post("/v1/fit", content=body, headers=JSON), 400, "malformed_json")


@pytest.mark.parametrize("body", [b"[]", b"3", b"null"])
def test_a_body_must_be_an_object(client, body):
    assert pointer_of(client, body) == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(client, encoding):
    saved = json.dumps(BODY, indent=2).replace("\n", "\r\n").encode(encoding)
    found = client.post("/v1/fit", content=saved, headers=JSON)
    assert found.json()["model"] == client.post("/v1/fit", json=BODY).json()["model"]


def test_other_failures_are_problem_documents_too(client):
    problem_of(client.get("/v1/nothing"), 404, "not_found")
    problem_of(response := client.get("/v1/fit"), 405, "method_not_allowed")
    assert response.headers["allow"] == "POST"
    problem_of(client.post("/v1/fit", data={"a": "b"}), 415, "unsupported_media_type")
    problem_of(client.post("/v1/fit", json=BODY, headers={"content-encoding": "gzip"}), 415)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("shape", ["tall", "wide", (200, 60)])
def test_extreme_magnitudes_are_answered_in_full_or_refused(api, family, shape):
    rng = np.random.default_rng(0)
    for _ in range(12):
        data = make(family, shape, weights=True, offset=True)
        for name in {"X", "weights", "offset"} | ({"y"} if family == "gaussian" else set()):
            size = data[name].shape[-1] if rng.random() < 0.5 else 1
            data[name] = data[name] * 10.0 ** rng.choice([-58, 0, 0, 58], size)
        lambdas = [None, [1e300, 1, 1e-300], [1, 0]][rng.integers(3)]
        options = {"family": family, "standardize": bool(rng.integers(2)), "lambdas": lambdas}
        response = api.post("cv", data, **options)
        if response.is_success:
            answer = response.json()
            assert None not in answer["mean"] + answer["model"]["coefficients"]
        else:
            problem_of(response)
