"""The worker processes of a live server."""

import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.calls import JSON, Api, dumps, problem_of
from tests.support.datasets import make
from tests.support.jobs import ENDLESS
from tests.support.server import eventually, live_server, workers_of

LONG_JOB = dumps(ENDLESS)


@pytest.fixture
def server():
    with live_server("--workers", "1", max_work=1e18, max_wait_seconds=1e6) as (process, client):
        assert_serves(client)
        (worker,) = workers_of(process)
        yield process, client, worker


def assert_serves(client):
    assert Api(client).fit(make(), 1)["training"]["n"] == 60


def until_busy(worker):
    idle = worker.cpu_times().user
    eventually(lambda: worker.cpu_times().user > idle + 0.3)


def is_gone(worker):
    try:
        return worker.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_long_job(client):
    connection = socket.create_connection((client.base_url.host, client.base_url.port))
    head = "POST /v1/cv HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    connection.sendall(f"{head}Content-Length: {len(LONG_JOB)}\r\n\r\n".encode() + LONG_JOB)
    return connection


def test_health_is_answered_during_a_fit_and_hanging_up_stops_the_fit(server):
    _, client, worker = server
    with start_long_job(client):
        until_busy(worker)
        assert client.get("/healthz").json() == {"status": "ok"}
        assert not is_gone(worker)
    eventually(lambda: is_gone(worker))
    assert_serves(client)


def test_a_caller_who_leaves_the_queue_disturbs_nobody(server):
    _, client, worker = server
    with start_long_job(client):
        until_busy(worker)
        with start_long_job(client):
            until_busy(worker)
        until_busy(worker)
    assert_serves(client)


def test_a_worker_that_dies_costs_one_request(server):
    _, client, worker = server
    with ThreadPoolExecutor() as thread:
        doomed = thread.submit(client.post, "/v1/cv", content=LONG_JOB, headers=JSON)
        until_busy(worker)
        worker.kill()
        problem_of(doomed.result(), 503, "worker_lost")
    assert_serves(client)


def test_a_worker_that_dies_while_idle_costs_none(server):
    _, client, worker = server
    worker.kill()
    eventually(lambda: not worker.is_running())
    assert_serves(client)


def test_a_busy_worker_does_not_outlive_the_server(server):
    process, client, worker = server
    with start_long_job(client):
        until_busy(worker)
        process.kill()
        eventually(lambda: is_gone(worker))
