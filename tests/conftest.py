import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, settings

from ridged.api.app import create_app
from ridged.schemas.limits import Limits
from tests.support.calls import Api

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
def client():
    with TestClient(create_app(Limits()), base_url="http://localhost") as client:
        yield client


@pytest.fixture(scope="session")
def api(client):
    return Api(client)
