"""Stores that releases wrote, which every later one must open. They are never rewritten.

To add one for a new format: python -m tests.store.test_released tests/store/released/<format>
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ridged.schemas.limits import Limits
from tests.support import oracle
from tests.support.calls import Api
from tests.support.jobs import submit, until
from tests.support.oracle import assert_close
from tests.support.server import in_process
from tests.support.tables import as_csv, by_hand, flats, roles

RELEASED = sorted(path for path in (Path(__file__).parent / "released").glob("*") if path.is_dir())
FITS = {
    "price": {"family": "gaussian", "target_transform": "log", "include": ["inference"]},
    "sold": {"family": "binomial", "costs": {"false_negative": 2}},
    "city": {"family": "multinomial", "basis": {"kind": "legendre", "degree": 2}},
    "both": {"family": "mgaussian"},
}


def write(folder):
    table = flats(24) | {"day": [f"2026-01-{day + 1:02}" for day in range(24)]}
    with in_process(folder / "home") as client:
        api, models = Api(client), {}
        dataset = client.post("/v1/datasets", content=as_csv(table)).json()
        for name, options in FITS.items():
            data = {
                "dataset": dataset["id"],
                "target": ["price", "area"] if name == "both" else name,
            }
            for lambdas in ([9, 3], [2, 1]):
                api.cv(data, lambdas, validation={"k": 3}, save={"name": name}, **options)
            client.put(f"/v1/models/{name}/live", json={"version": 2})
            models[name] = {
                "document": client.get(f"/v1/models/{name}").json(),
                "predicted": api.call(f"models/{name}/predict", {"columns": table}),
            }
        request = {"data": {"dataset": dataset["id"], **roles()}, "lambda": 2}
        path = submit(client, "fit", request)
        job = {
            "entry": until(client, path, status="succeeded"),
            "result": client.get(f"{path}/result").json(),
        }
    # Closing the last connection folds in the log, which killed workers may have left.
    with closing(sqlite3.connect(folder / "home/ridged.db")) as database:
        database.execute("VACUUM")
    (folder / "home/reserve").unlink()
    told = {"table": table, "dataset": dataset, "models": models, "job": job}
    (folder / "told.json").write_text(json.dumps(told))


@pytest.fixture(scope="module", params=RELEASED, ids=lambda folder: folder.name)
def released(request, tmp_path_factory):
    """A service on a copy of the store, and what the release that wrote it told its caller."""
    home = shutil.copytree(request.param / "home", tmp_path_factory.mktemp("store") / "home")
    with in_process(home, Limits(max_job_age_seconds=1e10)) as client:
        yield Api(client), json.loads((request.param / "told.json").read_text())


def test_its_dataset_is_whole(released):
    api, told = released
    dataset = told["dataset"]
    summary = api.client.get(f"/v1/datasets/{dataset['id']}").json()
    for part in ("rows", "columns", "preview", "file"):
        assert summary[part] == dataset[part]
    model = api.fit({"dataset": dataset["id"], **roles()}, 2)["model"]
    assert_close(model["coefficients"], oracle.fit(by_hand(told["table"]), 2).coefficients, 1e-9)


@pytest.mark.parametrize("name", FITS)
def test_its_models_predict_as_they_did_and_can_be_imported(released, name):
    api, told = released
    document, before = told["models"][name].values()
    part = "probabilities" if "classes" in document else "predictions"
    imported = api.client.post("/v1/models", json=document).json()
    assert imported["version"] == 3
    for ref in (name, imported["id"]):
        now = api.call(f"models/{ref}/predict", {"columns": told["table"]})
        assert_close(now[part], before[part], 1e-12)
    assert api.client.get(f"/v1/models/{name}").json()["id"] == document["id"]


def test_its_job_has_its_result(released):
    api, told = released
    entry, result = told["job"].values()
    path = f"/v1/jobs/{entry['id']}"
    assert entry.items() <= api.client.get(path).json().items()
    assert api.client.get(f"{path}/result").json() == result


def test_no_store_is_missing():
    assert [folder.name for folder in RELEASED][:1] == ["1"]


if __name__ == "__main__":
    write(Path(sys.argv[1]))
