import re
import subprocess
from datetime import timedelta

import pytest

from ridged.operations import OPERATIONS
from ridged.schemas.limits import Limits
from ridged.store import jobs
from tests.support.calls import JSON, dumps, problem_of
from tests.support.datasets import make
from tests.support.jobs import ENDLESS, busy_worker, post_job, submit, until
from tests.support.server import COMMAND, environment, eventually, in_process, live_server

FIT = {"data": make(), "lambda": 1}
SEPARATED = {"data": {"X": [[0], [1], [2], [3]], "y": [0, 0, 1, 1]}, "family": "binomial"}


def unnumbered(response):
    """The SVG renderer numbers its definitions on from one picture to the next."""
    return re.sub(rb"(clip|gradient_)\d+", b"", response.content)


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_job_answers_as_the_direct_call_does(client, name):
    request = dict(next(iter(OPERATIONS[name].examples.values())))
    request.pop("save", None)
    job = until(client, path := submit(client, name, request), status="succeeded")
    assert (job["progress"], job["attempts"], job["error"]) == (1, 1, None)
    for media_type in ["application/json", *OPERATIONS[name].renderers]:
        accept = {"accept": media_type}
        direct = client.post(f"/v1/{name}", content=dumps(request), headers=JSON | accept)
        result = client.get(f"{path}/result", headers=accept)
        assert result.headers["content-type"] == direct.headers["content-type"]
        assert unnumbered(result) == unnumbered(direct)


@pytest.mark.parametrize(
    ("operation", "request_", "status", "at"),
    [
        ("fits", FIT, 422, "/operation"),
        ("fit", [], 422, "/request"),
        ("fit", FIT | {"lambda": -1}, 422, "/request/lambda"),
        ("fit", FIT | {"penalty_factors": {"nobody": 1}}, 422, "/request/penalty_factors/nobody"),
        ("cv", {"data": {"dataset": "ds_gone", "target": "y"}}, 404, "/request/data/dataset"),
    ],
)
def test_a_job_is_checked_when_it_is_submitted(client, operation, request_, status, at):
    assert problem_of(post_job(client, operation, request_), status)["errors"][0]["pointer"] == at


@pytest.mark.parametrize(
    "body", [b"", b"\xff{", b"[]", b"[" * 9999, b'{"operation": "fit", "request": {"lambda": NaN}}']
)
def test_a_bad_envelope_is_refused(client, body):
    assert client.post("/v1/jobs", content=body, headers=JSON).status_code in (400, 413, 422)


def test_a_job_that_fails_says_why(client):
    path = submit(client, "fit", SEPARATED | {"lambda": 0})
    assert until(client, path, status="failed")["error"]["code"] == "separation"
    problem_of(client.get(f"{path}/result"), 422, "separation")


def test_a_key_makes_one_job_and_one_model(client):
    request, key = FIT | {"save": {"name": "by-job"}}, {"idempotency-key": "a job"}
    until(client, path := submit(client, "fit", request, **key), status="succeeded")
    assert submit(client, "fit", request, **key) == path
    problem_of(post_job(client, "fit", FIT, **key), 409)
    assert len(client.get("/v1/models?name=by-job").json()["items"]) == 1
    assert client.post(f"{path}/cancel").json()["status"] == "succeeded"
    assert client.delete(path).status_code == 204
    problem_of(client.get(path), 404)


def test_a_job_that_died_after_saving_saves_no_second_model(tmp_path, monkeypatch):
    with in_process(tmp_path, job_workers=0) as client:
        path = submit(client, "fit", FIT | {"save": {"name": "once"}})
        store = client.app_state["store"]
        monkeypatch.setattr(jobs, "LEASE", timedelta(0))
        lease = store.jobs.claim()
        monkeypatch.undo()
        once = jobs.Idempotency(lease.job_id, lease.job_id)
        options = {"family": "gaussian", "name": "once", "promote": False, "idempotency": once}
        saved = store.models.save("local", b"{}", **options)
    with in_process(tmp_path) as client:
        assert until(client, path, status="succeeded")["attempts"] == 2
        assert client.get(f"{path}/result").json()["model"]["id"] == saved.id
        assert len(client.get("/v1/models").json()["items"]) == 1


def test_a_job_shows_progress_and_cancelling_stops_its_worker(tmp_path):
    with in_process(tmp_path, Limits(max_work=1e18, max_queued_jobs=2)) as client:
        first, second = submit(client, "cv", ENDLESS), submit(client, "fit", FIT)
        assert problem_of(refused := post_job(client, "fit", FIT), 429, "too_many_jobs")
        assert refused.headers["retry-after"]
        worker = busy_worker()
        eventually(lambda: 0 < client.get(first).json()["progress"] < 1)
        problem_of(client.get(f"{first}/result"), 409)
        assert client.post(f"{first}/cancel").json()["status"] == "cancelled"
        until(client, second, status="succeeded")
        assert not worker.is_running()


def test_a_job_that_keeps_losing_its_worker_fails(tmp_path):
    with in_process(tmp_path, Limits(max_work=1e18, max_job_attempts=2)) as client:
        path = submit(client, "cv", ENDLESS)
        for attempt in (1, 2):
            until(client, path, status="running", attempts=attempt)
            busy_worker().kill()
        assert until(client, path, status="failed")["attempts"] == 2
        problem_of(client.get(f"{path}/result"), 409, "job_abandoned")


def test_old_jobs_expire(tmp_path):
    with in_process(tmp_path, Limits(max_job_age_seconds=0.1)) as client:
        path = submit(client, "fit", FIT)
        eventually(lambda: client.get(path).status_code == 404)


def test_a_job_survives_a_kill_and_is_handed_back_by_a_worker_that_is_stopped(tmp_path):
    settings = {"home": tmp_path, "max_work": 1e18}
    with live_server(**settings) as (process, client):
        until(client, path := submit(client, "cv", ENDLESS), status="running")
        process.kill()
    command, quiet = [COMMAND, "worker"], subprocess.DEVNULL
    with (
        in_process(tmp_path, job_workers=0) as client,
        subprocess.Popen(command, env=environment(**settings), stdout=quiet) as worker,
    ):
        try:
            until(client, path, status="running", attempts=2)
            busy_worker(worker.pid)
        finally:
            worker.terminate()
        assert worker.wait() == 0
        until(client, path, status="queued", attempts=1)
