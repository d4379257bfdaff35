"""Passes on a real Dask cluster, on loopback."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from distributed import Client
from fastapi.testclient import TestClient

from ridged.api.app import create_app
from ridged.errors import NotReady
from ridged.operations import OPERATIONS
from ridged.operations.context import Context
from ridged.schemas.limits import Limits
from ridged.store import Store, cluster
from ridged.store.records import Location
from tests.support.calls import Api, dumps, problem_of
from tests.support.datasets import ACCURACY, FAMILIES, make
from tests.support.oracle import assert_close
from tests.support.server import eventually, free_port
from tests.support.stored import stored

DASK = Path(sys.executable).with_name("dask")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
LIMITS = Limits(max_mapped_bytes=2**22)
SHAPE = (12_000, 20)  # five pieces
LAMBDAS = [3000, 1500, 700]


@contextmanager
def dask(*arguments):
    command = [DASK, *arguments, *LOOPBACK]
    # By default the scheduler would try for 30 s to fetch a result from a dead worker.
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(address, name):
    return dask("worker", address, "--name", name, "--no-nanny", "--nthreads", "1")


@pytest.fixture(scope="module")
def scheduler():
    """A client of it. It starts with the workers `first` and `second`."""
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", "--port", str(port)))
        workers = [stack.enter_context(worker(address, name)) for name in ("first", "second")]
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        client.processes = workers
        yield client
        while cluster._clients:
            cluster._clients.popitem()[1].close()


@contextmanager
def service(home, address, blob_url=None):
    app = create_app(LIMITS, Location(str(home), blob_url=blob_url, dask_scheduler=address))
    with TestClient(app, "http://localhost") as client:
        yield Api(client)


def assert_as_in_memory(found, api, data, family):
    expected = api.cv(data, LAMBDAS, family=family)
    assert_close(found["mean"], expected["mean"], ACCURACY[family])
    for part in ("coefficients", "df"):
        assert_close(found["model"][part], expected["model"][part], ACCURACY[family])


@pytest.mark.parametrize("family", FAMILIES)
def test_workers_read_the_bucket_and_answer_as_in_memory(api, scheduler, tmp_path, family):
    data = make(family, SHAPE, weights=True, missing=True)
    (bucket := tmp_path / "bucket").mkdir()
    with service(tmp_path / "home", scheduler.scheduler.address, bucket.as_uri()) as served:
        sent = stored(served.client, data)
        assert_as_in_memory(served.cv(sent, LAMBDAS, family=family), api, data, family)
        (bucket / sent["dataset"] / "numbers.f64").unlink()
        problem = problem_of(served.post("cv", sent), 503, "not_ready")
        assert "worker cannot read the dataset" in problem["detail"]


def test_no_task_carries_a_value_for_every_row(scheduler, tmp_path, monkeypatch):
    address, data = scheduler.scheduler.address, make("binomial", SHAPE, weights=True)
    with service(tmp_path, address) as served:
        sent = stored(served.client, data, side=np.resize(["a", "b", "c"], SHAPE[0]))
    sizes, packed = [], cluster._packed

    def measured(task):
        sizes.append(len(found := packed(task)))
        return found

    monkeypatch.setattr(cluster, "_packed", measured)
    with closing(Store(Location(str(tmp_path), dask_scheduler=address))) as store:
        for options in ({"family": "binomial"}, {"validation": {"method": "holdout"}}):
            request = {"data": sent, "lambdas": [1e6], **options}
            OPERATIONS["cv"](dumps(request), Context(LIMITS, store))
    assert 0 < max(sizes) < data["weights"].nbytes


def test_a_worker_killed_midway_changes_nothing(api, scheduler, tmp_path):
    data, (_, victim) = make("binomial", SHAPE), scheduler.processes
    workers = scheduler.scheduler_info()["workers"]
    (address,) = (address for address, own in workers.items() if own["name"] == "second")
    with service(tmp_path, scheduler.scheduler.address) as served, ThreadPoolExecutor() as pool:
        call = pool.submit(served.cv, stored(served.client, data), LAMBDAS, family="binomial")
        eventually(lambda: scheduler.processing()[address])
        victim.kill()
        assert not call.done()
        assert_as_in_memory(call.result(), api, data, "binomial")


def test_a_cluster_without_workers_is_reported(scheduler, monkeypatch):
    for process in scheduler.processes:
        process.kill()
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.2)
    runner = cluster.Cluster(scheduler.scheduler.address, cluster.StoredRows("", "", 1))
    with pytest.raises(NotReady, match="no worker"):
        list(runner(lambda _: repr, [0], 1.0))


def test_an_unreachable_scheduler_is_a_503_for_large_tables_only(tmp_path):
    with service(tmp_path, f"tcp://127.0.0.1:{free_port()}") as served:
        assert served.cv(stored(served.client, make()))["training"]["n"] == 60
        refused = served.post("cv", stored(served.client, make(shape=SHAPE)))
        assert "RIDGED_DASK_SCHEDULER" in problem_of(refused, 503, "not_ready")["detail"]
