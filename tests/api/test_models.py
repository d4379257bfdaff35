from uuid import uuid4

import pytest

from tests.support.calls import JSON, problem_of
from tests.support.kept import listed, save


@pytest.fixture
def store(client):
    return client.app_state["store"]


@pytest.fixture
def name(store):
    """A name of this test's own, with three versions."""
    name = f"churn-{uuid4()}"
    for _ in range(3):
        save(store, name)
    return name


def versions(client, name):
    items = listed(client, "/v1/models", name=name, limit=2)
    return [(item["version"], item["live"]) for item in items]


def test_models_are_listed_with_the_newest_first(client, store, name):
    unnamed = save(store)
    first, second = client.get("/v1/models?limit=2").json()["items"]
    assert first.pop("created_at") > second["created_at"]
    assert first == unnamed._asdict() | {"live": False, "family": "gaussian"}
    assert versions(client, name) == [(3, False), (2, False), (1, True)]
    assert client.get("/v1/models?name=unheard-of").json() == {"items": [], "next_cursor": None}


def test_promotion_and_rollback(client, name):
    for version in (3, 2):
        entry = client.put(f"/v1/models/{name}/live", json={"version": version}).json()
        assert (entry["name"], entry["version"], entry["live"]) == (name, version, True)
    missing = client.put(f"/v1/models/{name}/live", json={"version": 4})
    assert "no version 4" in problem_of(missing, 404)["detail"]
    problem_of(client.put("/v1/models/unheard-of/live", json={"version": 1}), 404)
    assert versions(client, name) == [(3, False), (2, True), (1, False)]


def test_the_live_version_is_deleted_last(client, name):
    third, _, first = listed(client, "/v1/models", name=name)
    for ref in (name, f"{name}@1", first["id"]):
        problem_of(client.delete(f"/v1/models/{ref}"), 409, "conflict")
    for ref in (third["id"], f"{name}@2", name):
        assert client.delete(f"/v1/models/{ref}").status_code == 204
        problem_of(client.delete(f"/v1/models/{ref}"), 404, "not_found")
    assert versions(client, name) == []


def test_a_query_is_not_ignored_by_a_deletion(client, store):
    model = save(store)
    problem_of(client.delete(f"/v1/models/{model.id}?version=2"), code="invalid_request")
    assert client.delete(f"/v1/models/{model.id}").status_code == 204


@pytest.mark.parametrize("bad", ["mod_1", "ds_x", "a@1", "-a", "a b", "é", "a%0A", "a" * 65])
def test_a_name_cannot_pass_for_anything_else(client, bad):
    in_path = problem_of(client.put(f"/v1/models/{bad}/live", json={"version": 1}))
    in_query = problem_of(client.get(f"/v1/models?name={bad}"))
    assert in_path["errors"][0]["pointer"] == "/path/name"
    assert in_query["errors"][0]["pointer"] == "/query/name"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{", 400),
        ("{}", 422),
        ('{"verison": 1}', 422),
        ('{"version": "1"}', 422),
        ('{"version": NaN}', 422),
        ('{"version": 100000000000000000000}', 422),
        pytest.param(" " * 100_000, 413, id="long"),
    ],
)
def test_a_bad_promotion_is_refused(client, body, status):
    problem_of(client.put("/v1/models/churn/live", content=body, headers=JSON), status)
