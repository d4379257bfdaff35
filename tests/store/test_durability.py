"""A live server that is killed, hung up on, and short of room."""

import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

from ridged.errors import StorageFull
from ridged.store.records import DEFAULT_OWNER
from tests.support.calls import problem_of
from tests.support.kept import (
    CSV,
    LOCAL,
    digits_csv,
    folders,
    post_file,
    save,
    upload,
    uploaded_ids,
)
from tests.support.server import eventually, live_server, workers_of


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with live_server("--workers", "1", home=home) as (process, client):
        yield psutil.Process(process.pid), client, home


@pytest.fixture
def server(shared):
    """Whatever a test does to it, it must leave nothing behind and go on serving."""
    _, client, home = shared
    kept = [upload(client)["id"]]
    yield shared
    eventually(lambda: folders(home) == kept)
    kept.append(upload(client)["id"])
    assert uploaded_ids(client) == kept[::-1]
    for dataset_id in kept:
        client.delete(f"/v1/datasets/{dataset_id}")


def start_upload(client, content, *, withheld=0):
    connection = socket.create_connection((client.base_url.host, client.base_url.port))
    head = (
        f"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    connection.sendall(head.encode() + content[: len(content) - withheld])
    return connection


def until_scratch_has(home, name):
    eventually(lambda: list(home.glob(f"scratch/*/{name}")))


@contextmanager
def files_limited(process, size):
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, before)


@LOCAL
def test_what_was_acknowledged_survives_a_kill(home, new_store):
    acknowledged = []

    def keep_uploading(client):
        with suppress(httpx.TransportError):
            while True:
                acknowledged.append(upload(client))

    with live_server("--workers", "1", home=home) as (process, client):
        first = upload(client, key="key")
        with closing(new_store()) as store:
            save(store, "churn"), save(store, "churn")
        client.put("/v1/models/churn/live", json={"version": 2}).raise_for_status()
        with start_upload(client, CSV, withheld=5), ThreadPoolExecutor() as threads:
            uploading = threads.map(keep_uploading, [client] * 3)
            eventually(lambda: len(acknowledged) > 10)
            process.kill()
            list(uploading)
    assert any((home / "scratch").iterdir())
    with live_server("--workers", "1", home=home) as (_, client):
        for dataset in acknowledged:
            assert client.get(f"/v1/datasets/{dataset['id']}").json() == dataset
        assert upload(client, key="key") == first
        assert folders(home) == sorted(uploaded_ids(client))
        assert new_store().models.resolve(DEFAULT_OWNER, "churn").version == 2


def test_a_hang_up_in_the_middle_of_a_file(server):
    _, client, home = server
    with start_upload(client, digits_csv(300_000), withheld=20):
        until_scratch_has(home, "upload")


def test_a_hang_up_during_conversion(server):
    process, client, home = server
    (worker,) = workers_of(process)
    worker.suspend()
    with start_upload(client, CSV):
        until_scratch_has(home, "table")
    eventually(lambda: not worker.is_running())


def test_a_worker_killed_during_conversion(server):
    process, client, home = server
    (worker,) = workers_of(process)
    worker.suspend()
    with ThreadPoolExecutor() as thread:
        doomed = thread.submit(post_file, client)
        until_scratch_has(home, "table")
        client.get("/healthz")  # the server has now handed the call over
        worker.kill()
        problem_of(doomed.result(), 503, "worker_lost")


@pytest.mark.parametrize("rows", [100, 300_000])
def test_no_room_for_the_file(server, rows):
    process, client, _ = server
    with files_limited(process, 1500):
        problem_of(post_file(client, digits_csv(rows)), 507, "storage_full")


def test_no_room_for_the_table(server):
    process, client, _ = server
    with files_limited(*workers_of(process), 50_000):
        problem_of(post_file(client, digits_csv(1000)), 507, "storage_full")


def test_no_room_for_the_record(server):
    process, client, _ = server
    with files_limited(process, 1500):
        problem_of(post_file(client), 507, "storage_full")
        assert len(uploaded_ids(client)) == 1


def test_a_disk_that_is_really_full_can_be_freed(tmp_path):
    mount = 'mount -t tmpfs -o size=3m tmpfs "$0" && exec "$@"'
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*launcher, "true"], check=False).returncode:
        pytest.skip("this user may not mount a small disk")
    with live_server("--workers", "1", launcher=launcher, home=tmp_path) as (process, client):
        home = Path(f"/proc/{process.pid}/root{tmp_path}")
        kept = upload(client, digits_csv(10_000))["id"]
        for rows in (200_000, 40_000):  # too many for the file, and for the table
            problem_of(post_file(client, digits_csv(rows)), 507, "storage_full")
        with pytest.raises(OSError, match="No space"):
            (home / "filler").write_bytes(bytes(2**22))
        problem_of(post_file(client), 507, "storage_full")
        assert folders(home) == uploaded_ids(client) == [kept]
        assert client.delete(f"/v1/datasets/{kept}").status_code == 204
        upload(client)


@LOCAL
def test_no_room_for_a_model_uses_up_no_version(store):
    with files_limited(psutil.Process(), 2**22), pytest.raises(StorageFull):
        save(store, "churn", padding="x" * 2**23)
    assert save(store, "churn").version == 1
