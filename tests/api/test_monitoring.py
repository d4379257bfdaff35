import json
import shutil

from prometheus_client.parser import text_string_to_metric_families

from ridged.store.models import Models
from tests.support.calls import Api, problem_of
from tests.support.datasets import make
from tests.support.server import in_process, live_server


def test_requests_are_counted_by_route(tmp_path):
    with in_process(tmp_path) as client:
        for name in ("a", "b"):
            client.get(f"/v1/models/{name}")
        Api(client).fit(make(), 1)
        families = text_string_to_metric_families(client.get("/metrics").text)
    (requests,) = [family.samples for family in families if family.name == "ridged_requests"]
    counts = {(each.labels["route"], each.labels["status"]): each.value for each in requests}
    assert counts == {("/v1/models/{ref}", "404"): 2, ("/v1/fit", "200"): 1}


def test_readiness_follows_the_store(tmp_path):
    with in_process(tmp_path) as client:
        assert client.get("/readyz").is_success
        shutil.rmtree(tmp_path / "scratch")
        problem_of(client.get("/readyz"), 503, "not_ready")
        assert client.get("/healthz").is_success


def test_a_fault_is_a_problem_document(client, monkeypatch):
    monkeypatch.setattr(Models, "page", lambda *_: 1 / 0)
    problem_of(response := client.get("/v1/models"), 500, "internal_error")
    assert response.headers["x-request-id"]


def test_the_log_is_json_with_ids_and_without_keys_or_data(tmp_path):
    with (
        (file := tmp_path / "log").open("w") as log,
        live_server(log=log, api_keys="ana:secret-key", home=tmp_path) as (_, client),
    ):
        client.get("/v1/models", headers={"authorization": "Bearer secret-guess"})
        client.headers["authorization"] = "Bearer secret-key"
        client.get("/v1/models/secret?secret=1", headers={"x-request-id": "mine-1"})
        refused = Api(client).post("cv", {"rows": [{"secret": "secret"}], "target": "secret"})
        shutil.rmtree(tmp_path / "scratch")
        client.get("/readyz")
    assert "secret" not in file.read_text()
    entries = [json.loads(line) for line in file.read_text().splitlines()]
    by_id = {entry["request_id"]: entry for entry in entries if entry["event"] == "request"}
    assert by_id["mine-1"]["owner"] == "ana"
    assert by_id[refused.headers["x-request-id"]]["status"] == 422
    assert "FileNotFoundError" in [entry.get("exception") for entry in entries]
