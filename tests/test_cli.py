import re
from pathlib import Path

import psutil
import pytest
import yaml
from typer.testing import CliRunner

from ridged.cli import Settings, app
from tests.support.calls import Api
from tests.support.kept import upload
from tests.support.server import in_process, live_server

ROOT = Path(__file__).parents[1]


def test_another_address_takes_an_explicit_setting():
    result = CliRunner().invoke(app, ["serve", "--host", "0.0.0.0"])
    assert result.exit_code == 2
    assert "RIDGED_ALLOW_UNAUTHENTICATED" in result.output


def test_a_bad_setting_is_named():
    result = CliRunner().invoke(app, ["serve"], env={"RIDGED_MAX_CELLS": "many"})
    assert result.exit_code == 2
    assert "RIDGED_MAX_CELLS" in result.output


def test_the_server_listens_on_loopback_with_its_settings():
    with live_server(max_lambdas=7, allowed_hosts="models.internal, ridged") as (process, client):
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        limits = client.get("/v1/limits", headers={"host": "ridged:8000"}).json()
        assert limits["max_lambdas"] == 7


@pytest.mark.parametrize("keys", ["secret", "ana:", ":secret", "ana:secret,ben:secret", " ", ","])
def test_bad_keys_are_refused_and_not_shown(keys):
    result = CliRunner().invoke(app, ["serve"], env={"RIDGED_API_KEYS": keys})
    assert result.exit_code == 2
    assert "RIDGED_API_KEYS" in result.output
    assert "secret" not in result.output


def test_every_setting_is_documented():
    manual = (ROOT / "docs/deployment.md").read_text()
    documented = set(re.findall(r"^\| `RIDGED_(\w+)`", manual, re.MULTILINE))
    assert documented == {name.upper() for name in Settings.model_fields}


def test_the_compose_file_publishes_on_loopback_alone():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"].values()
    ports = [port for service in services for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


def test_a_backup_of_a_running_service_restores(tmp_path):
    def run(command, home, file="backup.tar"):
        env = {"RIDGED_HOME": str(tmp_path / home)}
        return CliRunner().invoke(app, [command, str(tmp_path / file)], env=env).exit_code

    assert run("backup", "old") == 2
    with in_process(tmp_path / "old") as client:
        data = {"dataset": upload(client)["id"], "target": "rent"}
        fitted = Api(client).fit(data, 1, save={"name": "rent"})
        model = client.get("/v1/models/rent").json()
        assert [run("backup", "old"), run("backup", "old"), run("restore", "old")] == [0, 2, 2]
    (tmp_path / "cut.tar").write_bytes((tmp_path / "backup.tar").read_bytes()[:20_000])
    assert [run("restore", "new", "cut.tar"), run("restore", "new")] == [2, 0]
    with in_process(tmp_path / "new") as client:
        assert client.get("/v1/models/rent").json() == model
        assert Api(client).fit(data, 1)["training"] == fitted["training"]
