"""Things to keep in a store, and a look at what it holds."""

import numpy as np
import orjson
import pytest

from ridged.store.blobs import LABEL
from ridged.store.examples import example
from ridged.store.records import DEFAULT_OWNER
from ridged.tables.stored import write_table

CSV = b"area,city,rent\n40,Oslo,900\n55.5,Bergen,1100\n,Oslo,1250\n70,Bergen,1400\n"
EXAMPLES = ["ds_example_regression", "ds_example_classification"]
ENTRY, RENTS = example(EXAMPLES[0])

# For a test of the store that is about only one of its back ends.
LOCAL = pytest.mark.parametrize("urls", ["local"], indirect=True)
REMOTE = pytest.mark.parametrize("urls", ["remote"], indirect=True)


def digits_csv(rows, columns=10):
    """Two bytes for each cell, which takes eight once it is stored."""
    header = ",".join(f"c{column}" for column in range(columns))
    cells = np.random.default_rng(0).integers(0, 10, (100, columns))
    hundred = "".join(",".join(map(str, row)) + "\n" for row in cells)
    return f"{header}\n{hundred * (rows // 100)}".encode()


def post_file(client, content=CSV, *, key=None, **options):
    headers = {"idempotency-key": key} if key else {}
    return client.post("/v1/datasets", content=content, params=options, headers=headers)


def upload(client, content=CSV, **options):
    response = post_file(client, content, **options)
    assert response.status_code == 201, response.text[:500]
    return response.json()


def listed(client, path, **query):
    """The items of every page."""
    page = client.get(path, params=query).json()
    cursor = page["next_cursor"]
    return page["items"] + (listed(client, path, **query | {"cursor": cursor}) if cursor else [])


def uploaded_ids(client):
    return [item["id"] for item in listed(client, "/v1/datasets") if not item["read_only"]]


def save(store, name=None, *, owner=DEFAULT_OWNER, promote=False, once=None, **document):
    options = {"family": "gaussian", "name": name, "promote": promote, "idempotency": once}
    return store.models.save(owner, orjson.dumps(document), **options)


def add(store, once=None):
    with store.scratch() as scratch:
        (folder := scratch / "table").mkdir()
        write_table(RENTS.table, folder)
        return store.datasets.add(DEFAULT_OWNER, folder, ENTRY.file, ENTRY, once)


def assert_is_rents(dataset):
    np.testing.assert_array_equal(dataset.table.numbers, RENTS.table.numbers)
    assert (dataset.table.texts, dataset.table.fields) == (RENTS.table.texts, RENTS.table.fields)
    assert (dataset.sha256, dataset.read_as) == (RENTS.sha256, RENTS.read_as)


def folders(home):
    """The names of the tables and of the scratch folders."""
    paths = [path for kind in ("datasets", "scratch") for path in (home / kind).iterdir()]
    return sorted(path.name for path in paths if path.name != LABEL)


def copies(home):
    return sorted(path.name for path in (home / "copies").iterdir())
