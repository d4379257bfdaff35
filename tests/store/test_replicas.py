"""Two live servers that share PostgreSQL and S3, and nothing else."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple

import httpx
import psycopg
import pytest

from tests.support import oracle
from tests.support.calls import Api, problem_of
from tests.support.datasets import make
from tests.support.jobs import ENDLESS, busy_worker, submit, until
from tests.support.kept import copies, post_file, upload
from tests.support.oracle import assert_close
from tests.support.server import eventually, live_server
from tests.support.tables import as_csv, by_hand, flats, roles

LINE = {"X": [[0], [1], [2]], "y": [0, 1, 2]}


class Replica(NamedTuple):
    process: Popen
    client: httpx.Client
    home: Path

    def save(self, name, slope):
        data = LINE | {"y": [slope * y for y in LINE["y"]]}
        return Api(self.client).fit(data, 0, save={"name": name})["model"]["version"]

    def predict(self, ref):
        return Api(self.client).post(f"models/{ref}/predict", {"X": [[1]]})

    def slope(self, ref):
        return round(self.predict(ref).json()["predictions"][0], 9)


@pytest.fixture(scope="module")
def shared(_postgres, _seaweed):
    _postgres.start(), _seaweed.start()
    return {"database_url": _postgres.new_url(), "blob_url": _seaweed.new_url()}


@pytest.fixture(scope="module")
def launch(shared, tmp_path_factory):
    def launch(home):
        log = stack.enter_context((home / "log").open("w"))
        server = live_server(home=home, log=log, workers=1, max_work=1e20, **shared)
        return Replica(*stack.enter_context(server), home)

    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        yield lambda count: threads.map(
            launch, [tmp_path_factory.mktemp("home") for _ in range(count)]
        )


@pytest.fixture(scope="module")
def running():
    return []


@pytest.fixture
def replicas(running, launch, postgres, seaweed):
    """The first two start together on an empty database. Any that a test ends is replaced."""
    running[:] = [each for each in running if each.process.poll() is None]
    running += launch(2 - len(running))
    yield running
    for replica in running:
        text = (replica.home / "log").read_text()
        assert postgres.secret not in text
        assert seaweed.secret not in text
        assert 500 not in [json.loads(line).get("status") for line in text.split("\n")[:-1]]


def assert_unavailable(response):
    problem_of(response, 503, "not_ready")
    assert response.headers["retry-after"] == "1"


def endless_job(replicas):
    """Its path, the replica that runs it, and the other one."""
    path = submit(replicas[0].client, "cv", ENDLESS)
    worker = busy_worker()
    eventually(lambda: replicas[0].client.get(path).json()["progress"] > 0)
    above = [process.pid for process in worker.parents()]
    return path, *sorted(replicas, key=lambda each: each.process.pid not in above)


def test_a_dataset_uploaded_to_one_is_fitted_and_deleted_on_the_other(replicas):
    one, other = replicas
    dataset = upload(one.client, as_csv(table := flats(24)))
    data, path = {"dataset": dataset["id"], **roles()}, f"/v1/datasets/{dataset['id']}"
    model = Api(other.client).fit(data, 2)["model"]
    assert_close(model["coefficients"], oracle.fit(by_hand(table), 2).coefficients, 1e-9)
    assert other.client.get(path).json() == dataset
    assert copies(one.home) == copies(other.home) == [dataset["id"]]
    assert other.client.delete(path).status_code == 204
    problem_of(Api(one.client).post("fit", data, lambda_=2), 404)
    eventually(lambda: copies(one.home) == copies(other.home) == [])


def test_concurrent_saves_get_distinct_versions(replicas):
    with ThreadPoolExecutor(6) as threads:
        versions = list(threads.map(Replica.save, replicas * 10, ["rivals"] * 20, range(20)))
    assert sorted(versions) == list(range(1, 21))
    assert [replicas[0].slope(f"rivals@{version}") for version in versions] == list(range(20))


def test_promotion_rollback_and_deletion_hold_on_both(replicas):
    one, other = replicas
    one.save("line", 10), other.save("line", 20)
    assert [each.slope("line") for each in replicas] == [10, 10]
    for replica, version in ((one, 2), (other, 1)):
        replica.client.put("/v1/models/line/live", json={"version": version}).raise_for_status()
        assert [each.slope("line") for each in replicas] == [10 * version] * 2
    for replica, ref in ((one, "line@2"), (other, "line")):
        replica.client.delete(f"/v1/models/{ref}").raise_for_status()
        assert [each.predict(ref).status_code for each in replicas] == [404, 404]


def test_a_nul_character_never_reaches_the_database(replicas):
    client = replicas[0].client
    part = b'--B\r\nContent-Disposition: form-data; name="file"; filename="a\0b"\r\n\r\n'
    form = {"content-type": "multipart/form-data; boundary=B"}
    response = client.post("/v1/datasets", content=part + b"x\n1\n2\n\r\n--B--\r\n", headers=form)
    assert response.json()["file"]["name"] == "ab"
    client.delete(response.headers["location"])
    for kind in ("datasets", "models", "jobs"):
        problem_of(client.get(f"/v1/{kind}/%00"), 404)
    data = {"columns": {"a\0": [0, 1, 2], "y": [0, 1, 3]}, "target": "y"}
    job = submit(client, "fit", {"data": data, "lambda": 1, "save": {"name": "nul"}})
    until(client, job, status="succeeded")
    assert client.get("/v1/models/nul").json()["inputs"][0]["name"] == "a\0"


def test_a_slow_database_does_not_hold_up_other_requests(replicas, shared):
    one = replicas[0]
    one.save("slow", 3)
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor() as thread, psycopg.connect(shared["database_url"]) as database:
        database.execute("LOCK TABLE models")
        prediction = thread.submit(one.slope, "slow")
        eventually(lambda: database.execute(waiting).fetchone())
        assert one.client.get("/healthz", timeout=20).is_success
    assert prediction.result() == 3


def test_while_the_bucket_is_away_calls_are_refused_and_jobs_wait(replicas, seaweed):
    client = replicas[0].client
    data = {"dataset": upload(client)["id"], "target": "rent"}
    doomed = upload(client)["id"]
    endless = [submit(client, "cv", ENDLESS) for _ in replicas]
    job = submit(client, "fit", {"data": data, "lambda": 1})
    seaweed.stop()
    for file in replicas[0].home.glob("copies/*/*"):
        file.unlink()
    assert_unavailable(Api(client).post("fit", data, lambda_=1))
    assert_unavailable(post_file(client))
    assert_unavailable(client.get("/readyz"))
    assert client.delete(f"/v1/datasets/{doomed}").status_code == 204
    for path in endless:
        client.delete(path)
    eventually(lambda: any('"not_ready"' in (each.home / "log").read_text() for each in replicas))
    seaweed.start()
    assert until(client, job, status="succeeded")["attempts"] == 1


def test_while_the_database_is_away_calls_are_refused_and_jobs_go_on(replicas, postgres):
    replicas[0].save("kept", 7)
    job, runner, other = endless_job(replicas)
    worker = busy_worker(runner.process.pid)
    until(other.client, second := submit(other.client, "cv", ENDLESS), status="running")
    assert runner.slope("kept") == 7
    postgres.stop()
    assert_unavailable(runner.predict("kept"))
    assert_unavailable(post_file(other.client))
    assert_unavailable(Api(other.client).post("fit", LINE, lambda_=1, save=True))
    for path in ("/readyz", "/v1/datasets", "/v1/models/kept", job):
        assert_unavailable(runner.client.get(path))
    assert Api(other.client).post("fit", LINE, lambda_=1).is_success
    other.process.terminate(), other.process.wait(60)  # although it cannot hand back its job
    postgres.start()
    assert runner.slope("kept") == 7
    assert busy_worker(runner.process.pid) == worker
    assert runner.client.delete(second).status_code == 204
    assert runner.client.post(f"{job}/cancel").json()["attempts"] == 1


def test_killing_one_loses_no_job(replicas):
    interrupted, doomed, survivor = endless_job(replicas)
    requests = [{"data": make(), "lambda": each, "save": {"name": "job"}} for each in range(1, 7)]
    blocker = submit(survivor.client, "cv", ENDLESS)
    paths = [submit(doomed.client, "fit", request) for request in requests]
    doomed.process.kill(), doomed.process.wait()
    survivor.client.delete(blocker)
    until(survivor.client, interrupted, status="running", attempts=2)
    survivor.client.delete(interrupted)
    for path, request in zip(paths, requests, strict=True):
        until(survivor.client, path, status="succeeded")
        model = survivor.client.get(f"{path}/result").json()["model"]
        expected = oracle.fit(make(), request["lambda"]).coefficients
        assert_close(model["coefficients"], expected, 1e-9)
    assert len(survivor.client.get("/v1/models?name=job").json()["items"]) == 6
