import itertools
import os
from contextlib import ExitStack, closing

import pytest

from ridged.store import Store
from ridged.store.records import Location
from tests.support.backends import Postgres, Seaweed


@pytest.fixture(scope="session")
def _postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _seaweed():
    with Seaweed() as server, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        yield server


@pytest.fixture
def postgres(_postgres):
    """Running, even if the test before stopped it."""
    _postgres.start()
    return _postgres


@pytest.fixture
def seaweed(_seaweed):
    _seaweed.start()
    return _seaweed


@pytest.fixture(params=["local", "remote"])
def urls(request):
    """The settings of a new store: SQLite and a folder, or PostgreSQL and S3."""
    if request.param == "local":
        return {}
    postgres, seaweed = map(request.getfixturevalue, ("postgres", "seaweed"))
    return {"database_url": postgres.new_url(), "blob_url": seaweed.new_url()}


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def new_store(home, urls):
    """Stores as each process has one. Remote ones have their own homes, unless one is given."""
    others = (home.with_name(f"home-{number}") for number in itertools.count())

    def new_store(at=None, quota=2**40, **settings):
        location = Location(str(at or (next(others) if urls else home)), **urls | settings)
        return stack.enter_context(closing(Store(location, quota)))

    with ExitStack() as stack:
        yield new_store


@pytest.fixture
def started(new_store):
    def started(*arguments, **options):
        (store := new_store(*arguments, **options)).start()
        return store

    return started


@pytest.fixture
def store(started, home):
    return started(home)


@pytest.fixture
def tables(request, home, urls):
    """A function that names the tables among the blobs."""
    if urls:
        return lambda: request.getfixturevalue("seaweed").keys(urls["blob_url"])
    return lambda: sorted(path.name for path in home.glob("datasets/ds_*"))
