"""Submit jobs and wait for them."""

import os

import psutil

from tests.support.calls import JSON, dumps
from tests.support.datasets import make
from tests.support.server import eventually

# Thousands of refits: far longer than any test waits. It needs a high `max_work`.
ENDLESS = {"data": make("binomial", (9000, 20)), "family": "binomial", "validation": {"k": 9000}}


def post_job(client, operation, request, **headers):
    body = dumps({"operation": operation, "request": request})
    return client.post("/v1/jobs", content=body, headers=JSON | headers)


def submit(client, operation, request, **headers):
    """The job's path."""
    response = post_job(client, operation, request, **headers)
    assert response.status_code == 202, response.text[:500]
    return response.headers["location"]


def until(client, path, **wanted):
    def reached():
        job = client.get(path).json()
        if wanted.items() <= job.items():
            return job
        assert not job["finished_at"], job
        return None

    return eventually(reached)


def busy_worker(pid=None):
    """The process below `pid` that is computing."""

    def spent():
        below = psutil.Process(pid or os.getpid()).children(recursive=True)
        return {each: each.cpu_times().user for each in below if not each.children()}

    before = spent()
    return eventually(
        lambda: next((each for each, now in spent().items() if now > before.get(each, 0) + 0.2), 0)
    )
