import pytest

from ridged.schemas.limits import Limits
from tests.support.calls import Api, problem_of
from tests.support.datasets import make
from tests.support.jobs import post_job, submit, until
from tests.support.kept import digits_csv, listed, post_file, upload, uploaded_ids
from tests.support.server import in_process


@pytest.fixture
def client(tmp_path):
    keys = {"first": "ana", "spare": "ana", "second": "ben"}
    with in_process(tmp_path, Limits(max_stored_bytes=100_000), owners_by_key=keys) as client:
        yield client


def use(client, key):
    client.headers["authorization"] = f"Bearer {key}"


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic first", "first"])
def test_a_missing_or_wrong_key_is_refused(client, authorization):
    client.headers["authorization"] = authorization
    for path in ("/v1/fit", "/v1/models/mod_example_regression/predict", "/v1/jobs", "/metrics"):
        problem_of(response := client.post(path, json={}), 401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"


def test_probes_and_the_explorer_need_no_key_under_any_name(client):
    for path in ("/healthz", "/readyz", "/docs", "/openapi.json"):
        assert (response := client.get(path, headers={"host": "models.example"})).is_success
    assert response.json()["components"]["securitySchemes"]["key"]["scheme"] == "bearer"


def test_an_owner_sees_only_their_own(client):
    use(client, "first")
    data = {"dataset": upload(client)["id"], "target": "rent"}
    job = submit(client, "fit", {"data": data, "lambda": 1, "save": {"name": "rent"}})
    until(client, job, status="succeeded")
    model = client.get("/v1/models/rent").json()["id"]
    paths = [f"/v1/datasets/{data['dataset']}", f"/v1/models/{model}", "/v1/models/rent", job]
    use(client, "second")
    assert uploaded_ids(client) == listed(client, "/v1/models") == listed(client, "/v1/jobs") == []
    for response in (
        *map(client.get, [*paths, f"{job}/result"]),
        *map(client.delete, paths),
        client.post(f"{job}/cancel"),
        post_job(client, "cv", {"data": data}),
        Api(client).post("cv", data),
        Api(client).post(f"models/{model}/predict", {"rows": [{"area": 1, "city": "Oslo"}]}),
    ):
        problem_of(response, 404)
    use(client, "spare")
    assert all(client.get(path).is_success for path in paths)


def test_each_owner_has_a_quota(client):
    use(client, "first")
    kept = upload(client, table := digits_csv(1000))["id"]
    problem_of(post_file(client, table), 507, "quota_exceeded")
    problem_of(post_job(client, "cv", {"data": make(shape=(500, 10))}), 507, "quota_exceeded")
    problem_of(Api(client).post("fit", make(shape=(5, 500)), lambda_=1, save=True), 507)
    use(client, "second")
    upload(client, table)
    use(client, "first")
    client.delete(f"/v1/datasets/{kept}")
    upload(client, table)
