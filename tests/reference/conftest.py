import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference():
    if not (folder := os.environ.get("RIDGED_REFERENCE_DATA")):
        pytest.skip("RIDGED_REFERENCE_DATA does not name a folder of published data")
    return Path(folder)
