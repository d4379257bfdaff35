"""The parsers that are our own: the fast path for matrices, JSON tables and imported models."""

import json
import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridged.errors import RidgedError
from ridged.schemas import arrays, wire
from ridged.schemas.limits import Limits
from ridged.schemas.requests import StandardizeRequest
from tests.support.calls import JSON, problem_of
from tests.support.datasets import make

CELLS = st.none() | st.floats() | st.integers(-(10**30), 10**30) | st.sampled_from(["],", True])
MATRICES = st.lists(st.lists(CELLS, min_size=1, max_size=2), min_size=1, max_size=4)
COLUMNS = {"a": [1, 2, 4, 7, 3, 5], "b": [0, 1] * 3, "c": list("uvwuvw"), "y": [3, 1, 4, 1, 5, 9]}


def post(client, path, body):
    """As Python's own encoder writes it: with NaN, and integers of any size."""
    return client.post(f"/v1/{path}", content=json.dumps(body), headers=JSON)


def pointer_of(response):
    return problem_of(response)["errors"][0]["pointer"]


@pytest.mark.parametrize("field", ["X", "y"])
@given(rows=MATRICES, chunk=st.sampled_from([1, 20, 1000]), indent=st.sampled_from([None, 1]))
def test_a_matrix_is_read_as_plain_json_is(field, rows, chunk, indent):
    body = json.dumps({"data": {"X": [[0]] * len(rows), field: rows}}, indent=indent).encode()
    cells = [cell for row in rows for cell in row if cell is not None]
    numbers = all(type(cell) in (int, float) and math.isfinite(cell) for cell in cells)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrays, "_CHUNK_BYTES", chunk)
        if not numbers or len(set(map(len, rows))) > 1:
            with pytest.raises(RidgedError, match=f"^/data/{field}"):
                wire.decode(StandardizeRequest, body, Limits())
            return
        data = wire.decode(StandardizeRequest, body, Limits()).data
    found = data.X if field == "X" else np.column_stack([column.values for column in data.y])
    np.testing.assert_array_equal(found, np.array(rows, float))


@pytest.mark.parametrize("cell", [math.nan, math.inf, -math.inf])
def test_a_target_that_is_not_finite_is_not_taken_for_missing(client, cell):
    data = {"X": [[1], [2], [4]], "y": [[1, None], [2, cell], [3, 5]]}
    response = post(client, "fit", {"data": data, "family": "mgaussian", "lambda": 1})
    assert pointer_of(response) == "/data/y/1/1"


def test_nan_in_an_unused_column_leaves_text_as_it_is(client):
    columns = {"Infinity": ['"NaN\\', "NaNs", "a"] * 2, "y": COLUMNS["y"], "z": [math.nan] * 6}
    body = {"data": {"columns": columns, "target": "y", "exclude": ["z"]}, "lambda": 1}
    features = post(client, "fit", body).json()["model"]["features"]
    assert features == ['Infinity="NaN\\', "Infinity=NaNs", "Infinity=a"]


@pytest.mark.parametrize(
    "validation", [{}, {"method": "group", "groups": "a"}, {"method": "time_series"}]
)
def test_a_number_of_folds_must_fit_the_saved_request(client, validation):
    body = {"data": {"columns": COLUMNS, "target": "y"}, "save": True}
    assert post(client, "cv", body | {"validation": validation | {"k": 2**63 - 1}}).is_success
    response = post(client, "cv", body | {"validation": validation | {"k": 2**64}})
    assert pointer_of(response) == "/validation/k"


def test_a_penalty_factor_is_zero_or_of_a_usable_size(api):
    data, options = make("binomial", (30, 2)), {"family": "binomial", "max_squared_norm": 0.1}
    slopes = api.fit(data, penalty_factors=[1, 1e-60], **options)["model"]["coefficients"]
    unpenalised = api.fit(data, penalty_factors=[1, 0], **options)["model"]["coefficients"]
    assert slopes == pytest.approx(unpenalised, rel=1e-6)
    response = api.post("fit", data, penalty_factors=[1, 5e-324], **options)
    assert pointer_of(response) == "/penalty_factors/1"


@pytest.mark.parametrize(
    ("family", "place", "value"),
    [
        pytest.param("gaussian", "provenance/request/data/target", -(10**400), id="400 digits"),
        ("gaussian", "provenance/metrics/training/mse", math.inf),
        ("gaussian", "provenance/warnings/0/count", 2**64),
        ("gaussian", "uncertainty/undetermined", 2**64),
        ("gaussian", "scales", [0]),
        ("binomial", "classes", [0, "1"]),
        ("binomial", "classes", [False, 1]),
        ("multinomial", "classes", [0.5, 1, 2**60 + 1]),
        ("mgaussian", "targets", ["y", "y"]),
    ],
)
def test_a_document_that_could_not_be_served_is_refused(api, client, family, place, value):
    target = {"gaussian": "y", "binomial": "b", "multinomial": "c", "mgaussian": ["y", "b"]}[family]
    columns = COLUMNS | {"a": [1, None, 4, 7, 3, 5]}
    data = {"columns": columns, "target": target, "features": ["a"]}
    model = api.fit(data, 1, family=family, save=True)["model"]
    part = document = client.get(f"/v1/models/{model['id']}").json()
    assert post(client, "models", document).status_code == 201
    *steps, last = place.split("/")
    for step in steps:
        part = part[int(step) if step.isdigit() else step]
    part[last] = value
    assert pointer_of(post(client, "models", document)) == f"/{place}"


def test_a_large_number_may_be_imported_as_javascript_writes_it(client):
    document = client.get("/v1/models/mod_example_regression").json()
    document["provenance"]["metrics"]["training"]["mse"] = 10**20
    assert (
        post(client, "models", document).json()["provenance"]["metrics"]["training"]["mse"] == 1e20
    )


def test_features_of_one_name_each_get_a_column(api, client):
    columns = {"b": list("uvuvuv"), "b=v": COLUMNS["a"], "y": COLUMNS["y"]}
    model = api.fit({"columns": columns, "target": "y"}, 1, save=True)["model"]["id"]
    body = {"data": {"columns": columns}, "include": ["contributions"]}
    headers = {"accept": "application/vnd.apache.arrow.stream"}
    response = client.post(f"/v1/models/{model}/predict", json=body, headers=headers)
    names = pa.ipc.open_stream(response.content).schema.names
    assert names == ["prediction", "contribution_b=v", "contribution_b=v"]
