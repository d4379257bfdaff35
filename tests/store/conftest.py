from contextlib import ExitStack, closing

import pytest

from ridged.store import Store
from ridged.store.records import Location


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def new_store(home):
    """Stores on one home, as each process has one."""
    with ExitStack() as stack:
        yield lambda **urls: stack.enter_context(closing(Store(Location(str(home), **urls))))


@pytest.fixture
def store(new_store):
    store = new_store()
    store.start()
    return store
