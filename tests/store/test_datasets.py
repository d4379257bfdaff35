import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ridged.errors import NotFound
from ridged.schemas.catalogue import PageQuery
from ridged.store.records import DEFAULT_OWNER as ME
from ridged.store.records import Idempotency, new_id
from ridged.tables.stored import NUMBERS
from tests.support.kept import EXAMPLES, LOCAL, add, assert_is_rents, folders


@LOCAL
def test_a_table_is_mapped_where_it_lies(store, home):
    dataset = store.datasets.open(ME, add(store))
    with (home / "datasets" / dataset.id / NUMBERS).open("r+b") as file:
        file.write(np.float64(-1).tobytes())
    assert dataset.table.numbers[0, 0] == -1


def test_a_table_in_use_outlives_its_deletion(store, started, tables):
    dataset = started().datasets.open(ME, add(store))
    store.datasets.delete(ME, dataset.id)
    assert tables() == []
    assert_is_rents(dataset)


def test_another_owner_sees_only_the_examples(store):
    mine = add(store)
    for action in (store.datasets.open, store.datasets.summary, store.datasets.delete):
        with pytest.raises(NotFound):
            action("other", mine)
    assert [item.id for item in store.datasets.page("other", PageQuery()).items] == EXAMPLES


def test_rivals_with_one_key_leave_one_table(store, tables):
    with ThreadPoolExecutor(4) as threads:
        ids = set(threads.map(add, [store] * 4, [Idempotency("key", "digest")] * 4))
    assert tables() == list(ids)


@LOCAL
def test_a_start_sweeps_only_what_is_left_over(store, new_store, home):
    kept = add(store)
    shutil.copytree(home / "datasets" / kept, home / "datasets" / new_id("ds"))
    (home / "scratch" / new_id("tmp") / "table").mkdir(parents=True)
    (home / "scratch/notes").mkdir()
    (home / "datasets/photos").mkdir()
    with store.scratch() as in_use:
        new_store().start()
        assert folders(home) == sorted([kept, in_use.name, "notes", "photos"])


def test_starting_servers_spare_uploads_in_progress(store, new_store):
    with ThreadPoolExecutor(3) as threads:
        uploads, other = [threads.submit(add, store) for _ in range(20)], new_store()
        while not uploads[-1].done():
            other.start()
    for upload in uploads:
        assert_is_rents(store.datasets.open(ME, upload.result()))


@LOCAL
def test_a_shared_folder_can_stand_in_for_a_bucket(started, home, tmp_path):
    (bucket := tmp_path / "bucket").mkdir()
    store = started(blob_url=bucket.as_uri())
    dataset_id = add(store)
    shutil.rmtree(home / "copies" / dataset_id)  # as on another machine
    assert_is_rents(store.datasets.open(ME, dataset_id))
    store.datasets.delete(ME, dataset_id)
    assert not list(bucket.glob("*/*"))
