from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from ridged.store import jobs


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
