import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from ridged.schemas.limits import Limits
from tests.support.calls import JSON, Api, dumps, problem_of
from tests.support.datasets import make
from tests.support.jobs import ENDLESS, busy_worker, submit, until
from tests.support.server import eventually, in_process, live_server


def assert_overloaded(response):
    problem_of(response, 503, "overloaded")
    assert int(response.headers["retry-after"]) >= 1


def test_a_burst_queues(api):
    with ThreadPoolExecutor(32) as threads:
        assert len(list(threads.map(lambda _: api.fit(make(), 1), range(32)))) == 32


@pytest.mark.parametrize("limit", [{"max_queued_requests": 0}, {"max_wait_seconds": 0.01}])
def test_past_the_queue_a_call_is_refused_and_a_job_is_not(tmp_path, limit):
    with (
        in_process(tmp_path, Limits(max_work=1e18, **limit)) as client,
        ThreadPoolExecutor() as thread,
    ):
        thread.submit(client.post, "/v1/cv", content=dumps(ENDLESS), headers=JSON)
        worker = busy_worker()
        try:
            assert_overloaded(Api(client).post("fit", make(), lambda_=1))
            until(client, submit(client, "fit", {"data": make(), "lambda": 1}), status="succeeded")
        finally:
            worker.kill()


def test_a_call_past_the_memory_is_stopped(tmp_path):
    with in_process(tmp_path, Limits(max_work=1e18, max_memory_bytes=2**20)) as client:
        response = client.post("/v1/cv", content=dumps(ENDLESS), headers=JSON)
        assert "RIDGED_MAX_MEMORY_BYTES" in problem_of(response, 413, "too_large")["detail"]


def begin_fit(client, body):
    """Sends all but the last byte."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port))
    head = "POST /v1/fit HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body[:-1])
    held = f'ridged_reserved_bytes{{use="bodies"}} {len(body) - 1}'
    eventually(lambda: held in client.get("/metrics").text)
    return connection


def test_bodies_are_bounded_and_sigterm_drains():
    body = dumps({"data": make(), "lambda": 1}).ljust(200_000)
    with live_server(max_buffered_bytes=300_000, drain_seconds=3) as (process, client):
        with begin_fit(client, body):
            assert_overloaded(client.post("/v1/fit", content=body, headers=JSON))
            Api(client).fit(make(), 1)
        eventually(lambda: client.post("/v1/fit", content=body, headers=JSON).is_success)
        address = (client.base_url.host, client.base_url.port)
        with socket.create_connection(address) as stalled:
            stalled.sendall(b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\n")
            stalled.sendall(b"Content-Length: 9\r\n\r\n")
            with begin_fit(client, body) as prompt:
                process.terminate()
                prompt.sendall(body[-1:])
                assert prompt.recv(12) == b"HTTP/1.1 200"
            assert stalled.recv(12) == b"HTTP/1.1 503"
