import pytest

from tests.support.calls import problem_of


@pytest.mark.parametrize("host", ["localhost", "LocalHost:8000", "127.0.0.1:9", "[::1]:8000"])
def test_loopback_names_are_served(client, host):
    assert client.get("/healthz", headers={"host": host, "origin": f"http://{host}"}).is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example"},
        {"host": "localhost.rebound.example:8000"},
        {"host": "localhost:8000@rebound.example"},
        {"host": "0.0.0.0:8000"},
        {"origin": "https://page.example"},
        {"origin": "http://localhost:3000"},
        {"origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers):
    problem_of(client.post("/v1/fit", json={}, headers=headers), 403, "forbidden")
    problem_of(client.get("/docs", headers=headers), 403, "forbidden")
