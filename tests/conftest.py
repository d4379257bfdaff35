import pytest
from hypothesis import HealthCheck, settings

from tests.support.calls import Api
from tests.support.server import in_process

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    with in_process(tmp_path_factory.mktemp("home")) as client:
        yield client


@pytest.fixture(scope="session")
def api(client):
    return Api(client)
