"""Tables in S3, and each machine's copies of them."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest

from ridged.errors import NotFound, NotReady
from ridged.store import bucket
from ridged.store.records import DEFAULT_OWNER as ME
from ridged.store.records import new_id
from ridged.tables.stored import NUMBERS
from tests.support.kept import REMOTE, add, assert_is_rents, copies

pytestmark = REMOTE


def test_a_table_is_fetched_in_pieces(store, started, monkeypatch):
    dataset_id = add(store)
    monkeypatch.setattr(bucket, "_PIECE_BYTES", 999)
    assert_is_rents(started().datasets.open(ME, dataset_id))


def test_the_copies_that_were_used_longest_ago_make_room(store, started, home, tmp_path):
    first, second, third = (add(store) for _ in range(3))
    size = sum(file.stat().st_size for file in (home / "copies" / first).iterdir())
    other = started(tmp_path / "other", blob_cache_bytes=2 * size)
    opened = [other.datasets.open(ME, each) for each in (first, second, first, third)]
    assert copies(tmp_path / "other") == [first, third]
    assert_is_rents(opened[1])


def test_rivals_get_whole_tables_however_little_room_there_is(store, started, tmp_path):
    ids, other = [add(store) for _ in range(3)], started(tmp_path / "other", blob_cache_bytes=0)
    with ThreadPoolExecutor(4) as threads:
        for dataset in threads.map(other.datasets.open, [ME] * 30, ids * 10):
            assert_is_rents(dataset)
    other.datasets.open(ME, last := add(store))
    assert copies(tmp_path / "other") == [last]


def test_a_copy_that_lacks_a_file_is_fetched_again(store, home):
    (file := home / "copies" / (dataset_id := add(store)) / NUMBERS).unlink()
    assert_is_rents(store.datasets.open(ME, dataset_id))
    assert np.fromfile(file).size == 300 * 4


def test_tidying_removes_deleted_datasets_and_abandoned_downloads(store, started, home):
    deleted, kept = add(store), add(store)
    started().datasets.delete(ME, deleted)
    with pytest.raises(NotFound):
        store.datasets.open(ME, deleted)
    (home / "scratch" / new_id("tmp")).mkdir()
    store.tidy_copies()
    assert (copies(home), list((home / "scratch").iterdir())) == ([kept], [])


def test_a_sweep_removes_only_old_tables_without_a_row(store, seaweed, urls, tables, monkeypatch):
    kept, unrecorded = add(store), new_id("ds")
    for key in (unrecorded, "photos"):
        seaweed.objects(urls["blob_url"]).put(f"{key}/{NUMBERS}", b"12345678")
    store.datasets.sweep()
    assert tables() == [kept, unrecorded, "photos"]
    monkeypatch.setattr(bucket, "_LONGEST_UPLOAD", timedelta(seconds=-5))
    store.datasets.sweep()
    assert tables() == [kept, "photos"]


def test_a_commit_that_was_not_confirmed_keeps_its_table(store, started, monkeypatch):
    write = store._database.write

    def unconfirmed(*arguments, **options):
        raise NotReady(write(*arguments, **options))

    monkeypatch.setattr(store._database, "write", unconfirmed)
    with pytest.raises(NotReady) as raised:
        add(store)
    assert_is_rents(started().datasets.open(ME, raised.value.detail))
