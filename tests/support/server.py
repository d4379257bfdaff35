"""The service: in this process, or as a real server on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
from fastapi.testclient import TestClient

from ridged.api.app import create_app
from ridged.schemas.limits import Limits
from ridged.store.records import Location

COMMAND = Path(sys.executable).with_name("ridged")


def in_process(home, limits=None, **options):
    app = create_app(limits or Limits(), Location(str(home)), **options)
    return TestClient(app, "http://localhost")


def environment(**settings):
    return os.environ | {f"RIDGED_{name.upper()}": str(value) for name, value in settings.items()}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def workers_of(server):
    """They are forked by a child of the server."""
    children = psutil.Process(server.pid).children()
    return [worker for child in children for worker in child.children()]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


@contextmanager
def live_server(*arguments, launcher=(), log=subprocess.DEVNULL, **settings):
    """The server's process, and a client for it. `launcher` is a command that runs the server's."""
    port = free_port()
    command = [*launcher, COMMAND, "serve", "--port", str(port), *arguments]
    with (
        TemporaryDirectory() as home,
        subprocess.Popen(
            command, env=environment(**{"home": home} | settings), stdout=log
        ) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):

        def listening():
            assert process.poll() is None, "the server exited"
            return is_listening(port)

        try:
            eventually(listening, 120)
            yield process, client
        finally:
            process.terminate()
