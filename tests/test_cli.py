import psutil
from typer.testing import CliRunner

from ridged.cli import app
from tests.support.server import live_server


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
