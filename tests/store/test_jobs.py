from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from ridged.errors import TooLarge
from ridged.schemas.catalogue import PageQuery
from ridged.store import jobs
from ridged.store.records import Idempotency


def add(store):
    return store.jobs.add("ana", "fit", b"request", None, most=100).id


def test_rivals_claim_each_job_once(store, new_store):
    added = [add(store) for _ in range(20)]
    rivals = [new_store() for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        claims = threads.map(lambda rival: list(iter(rival.jobs.claim, None)), rivals)
        assert sorted(lease.job_id for own in claims for lease in own) == added


def test_a_lapsed_lease_changes_nothing(store, monkeypatch):
    job_id = add(store)
    monkeypatch.setattr(jobs, "LEASE", timedelta(0))
    lapsed, current = store.jobs.claim(), store.jobs.claim()
    assert not store.jobs.renew(lapsed, 0.5)
    store.jobs.succeed(lapsed, b"late")
    store.jobs.release(lapsed, counted=False)
    assert store.jobs.find("ana", job_id).status == "running"
    store.jobs.succeed(current, b"answer")
    assert store.jobs.body(job_id, "answer") == b"answer"
    assert store.jobs.claim() is None


def test_a_postponed_job_lets_others_go_first(store, monkeypatch):
    monkeypatch.setattr(jobs, "_POSTPONEMENT", timedelta(hours=1))
    first, second = add(store), add(store)
    store.jobs.postpone(store.jobs.claim())
    job = store.jobs.find("ana", first)
    assert (job.status, job.attempts, store.jobs.claim().job_id) == ("queued", 0, second)


def test_a_repeat_is_answered_even_if_its_rival_filled_the_queue(store, new_store):
    def add_once(own, key):
        return own.jobs.add(key, "fit", b"request", Idempotency(key, "digest"), most=1).id

    rivals = [new_store() for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        for key in "abcde":
            assert len(set(threads.map(add_once, rivals, key * 4))) == 1


def test_times_are_in_utc_and_old_jobs_expire(store):
    before = datetime.now(UTC)
    job = store.jobs.cancel("ana", add(store))
    assert before <= job.created_at <= job.finished_at <= datetime.now(UTC)
    assert job.created_at.utcoffset() == timedelta(0)
    store.jobs.expire(600)
    assert store.jobs.counts() == {"cancelled": 1}
    store.jobs.expire(0)
    assert store.jobs.counts() == {}


def test_ids_are_in_order_of_time_in_any_language(store, monkeypatch):
    ids = [f"job_{start:0<26}" for start in ("09", "aa", "ab", "ff")]
    unused = iter(ids)
    monkeypatch.setattr(jobs, "new_id", lambda _: next(unused))
    assert [add(store) for _ in ids] == ids
    page = store.jobs.page("ana", PageQuery(cursor=ids[3]))
    assert [job.id for job in page.items] == ids[2::-1]
    assert [lease.job_id for lease in iter(store.jobs.claim, None)] == ids


def test_more_than_the_database_can_give_back_is_refused(store):
    with pytest.raises(TooLarge, match="as a dataset"):
        store.jobs.add("ana", "fit", bytes(10**9), None, most=1)  # zeros take no memory
