"""Real PostgreSQL and SeaweedFS on loopback. `make backends` installs them."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import obstore.store
import psycopg
import pytest
from obstore.exceptions import BaseError

from tests.support.server import eventually, is_listening

_REQUIRED = os.environ.get("RIDGED_TEST_BACKENDS")
_PROGRAMS = Path(_REQUIRED or Path(__file__).parents[2] / ".tools/backends").resolve() / "bin"
# PostgreSQL refuses to run as root.
_UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


def program(name):
    if not (_PROGRAMS / name).exists():
        (pytest.fail if _REQUIRED else pytest.skip)(f"{name} is missing: run make backends")
    return _PROGRAMS / name


def free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


class _Server:
    """It can be stopped and started again, with its data and its port."""

    def __init__(self):
        self.secret, self._process = secrets.token_hex(12), None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp())  # pytest's own folders are closed to other users
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        if self._process:
            return
        with (log := self._folder / "log").open("w") as file:
            self._process = self._launch(cwd=self._folder, stdout=file, stderr=file)

        def ready():
            assert self._process.poll() is None, log.read_text()[-2000:]
            return is_listening(self.port) and self._answers()

        eventually(ready, 60)

    def stop(self):
        if self._process:
            self._process.send_signal(self._STOP)
            self._process.wait()
            self._process = None


class Postgres(_Server):
    """Its collation, time zone and isolation are as unhelpful as an operator's might be."""

    _STOP = signal.SIGINT

    def __init__(self):
        super().__init__()
        self._initdb, self._postgres = program("initdb"), program("postgres")
        (self.port,) = free_ports(1)

    @property
    def url(self):
        return f"postgresql://ridged:{self.secret}@127.0.0.1:{self.port}/postgres"

    def new_url(self):
        """Of an empty schema, which is far quicker to make than a database."""
        with psycopg.connect(self.url) as connection:
            connection.execute(f"CREATE SCHEMA {(name := 'test_' + secrets.token_hex(6))}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def _launch(self, **options):
        options |= _UNPRIVILEGED
        if not (self._folder / "data").exists():
            (self._folder / "password").write_text(self.secret)
            if _UNPRIVILEGED:
                for path in (self._folder, self._folder / "password"):
                    os.chown(path, options["user"], options["group"])
            access = ["--username=ridged", "--pwfile=password", "--auth=scram-sha-256"]
            danish = ["--locale=C", "--encoding=UTF8", "--locale-provider=icu", "--icu-locale=da"]
            command = [self._initdb, "--no-sync", *access, *danish, "data"]
            subprocess.run(command, check=True, **options)
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "off",
            "timezone": "Asia/Kathmandu",
            "default_transaction_isolation": "repeatable read",
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        return subprocess.Popen([self._postgres, "-D", "data", *flags], **options)

    def _answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False


class Seaweed(_Server):
    _STOP = signal.SIGKILL  # it would linger for ten seconds

    def __init__(self):
        super().__init__()
        self._weed, self._made = program("weed"), False
        parts = ("s3", "master", "volume", "filer")
        names = [f"{part}.{kind}" for part in parts for kind in ("port", "port.grpc")]
        self._ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port = self._ports["s3.port"]
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": "ridged",
            "AWS_SECRET_ACCESS_KEY": self.secret,
        }

    def stop(self):
        super().stop()
        for name, port in self._ports.items():  # it has no setting for where these lie
            Path(f"/tmp/seaweedfs-{name.split('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)

    def new_url(self):
        return f"s3://ridged/{secrets.token_hex(6)}"

    def objects(self, url):
        return obstore.store.from_url(
            url,
            endpoint=self.environment["AWS_ENDPOINT_URL"],
            access_key_id="ridged",
            secret_access_key=self.secret,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

    def keys(self, url):
        """The names of the tables under a prefix."""
        paths = [item["path"] for item in self.objects(url).list().collect()]
        return sorted({path.split("/")[0] for path in paths if "/" in path})

    def _launch(self, **options):
        flags = self._ports | {
            "dir": self._folder,
            "ip": "127.0.0.1",
            "master.telemetry": "false",
            "master.raftHashicorp": "true",  # which elects the only master sooner
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 256,
            "s3": "true",
            "s3.port.iceberg": 0,
            "s3.localSocket": self._folder / "s3.sock",
            "filer.localSocket": self._folder / "filer.sock",
        }
        command = [self._weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
        return subprocess.Popen(command, env=self.environment, **options)

    def _answers(self):
        """The first object makes the bucket. After a kill, it reads long before it writes."""
        objects = self.objects("s3://ridged")
        with suppress(BaseError, FileNotFoundError):
            self._made = self._made or objects.put("probe", b"probe")
            return objects.get("probe").bytes() == b"probe"
        return False
