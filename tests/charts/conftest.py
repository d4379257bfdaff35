import pytest

from tests.support.server import live_server


@pytest.fixture(scope="session")
def address():
    with live_server("--workers", "1") as (_, client):
        yield str(client.base_url)
