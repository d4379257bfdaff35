from concurrent.futures import ThreadPoolExecutor

import pytest

from ridged.errors import Conflict, NotFound, QuotaExceeded, RidgedError
from ridged.schemas.catalogue import ModelQuery
from ridged.store.records import DEFAULT_OWNER as ME
from ridged.store.records import Idempotency
from tests.support.kept import save


def count(store, owner=ME):
    return len(store.models.page(owner, ModelQuery()).items)


def test_a_document_comes_back_as_it_was_saved(store):
    model = save(store, note="λ")
    assert (model.name, model.version) == (None, None)
    assert store.models.resolve(ME, model.id) == model
    assert store.models.document(model.id) == '{"note":"λ"}'.encode()
    store.models.delete(ME, model.id)
    with pytest.raises(NotFound):
        store.models.document(model.id)


def test_the_first_version_is_live_and_a_later_one_only_if_promoted(store):
    first, second = save(store, "churn"), save(store, "churn")
    assert store.models.resolve(ME, "churn") == first
    assert store.models.resolve(ME, "churn@2") == second
    third = save(store, "churn", promote=True)
    assert store.models.resolve(ME, "churn") == third == (third.id, "churn", 3)


def test_no_version_is_given_out_twice(store):
    save(store, "churn")
    save(store, "churn")
    for ref in ("churn@2", "churn"):
        store.models.delete(ME, ref)
    again = save(store, "churn")
    assert again.version == 3
    assert store.models.resolve(ME, "churn") == again


def test_concurrent_saves_get_distinct_versions(store, new_store):
    with ThreadPoolExecutor(8) as threads:
        saved = threads.map(lambda own: save(own, "churn"), [new_store() for _ in range(8)] * 4)
        assert sorted(model.version for model in saved) == list(range(1, 33))


def test_a_change_by_another_process_shows_at_once(store, new_store):
    other = new_store()
    save(other, "churn")
    assert store.models.resolve(ME, "churn").version == 1
    save(other, "churn", promote=True)
    assert store.models.resolve(ME, "churn").version == 2
    other.models.delete(ME, "churn@1")
    with pytest.raises(NotFound, match=r"no version 1\. Version 2 is live"):
        store.models.resolve(ME, "churn@1")


@pytest.mark.parametrize(
    "ref", ["", "Churn", "mod_0", "other@1", "churn@", "churn@0", "churn@" + "9" * 30, "\ud800\0"]
)
def test_a_reference_to_nothing_is_not_found(store, ref):
    save(store, "churn")
    with pytest.raises(NotFound):
        store.models.resolve(ME, ref)


def test_one_key_saves_one_model(store, new_store):
    once = Idempotency("key", "digest")
    with ThreadPoolExecutor(4) as threads:
        rivals = [new_store() for _ in range(4)]
        (model,) = set(threads.map(lambda own: save(own, "churn", once=once), rivals))
    with pytest.raises(Conflict, match=model.id):
        save(store, "churn", once=Idempotency("key", "another digest"))
    assert count(store) == 1
    assert save(store, "churn").version == 2


def outcomes(*calls):
    """Of calls made at once: the class of each one's error, or None."""
    with ThreadPoolExecutor(len(calls)) as threads:
        errors = [each.exception() for each in [threads.submit(*call) for call in calls]]
    assert all(error is None or isinstance(error, RidgedError) for error in errors), errors
    return [error and type(error) for error in errors]


def test_rivals_cannot_pass_the_quota_together(store, new_store):
    rivals = [new_store(quota=3 * len(b"{}")) for _ in range(8)]
    assert outcomes(*[(save, own) for own in rivals]).count(QuotaExceeded) == 5
    assert count(store) == 3


def test_a_version_is_either_promoted_or_deleted(store, new_store):
    other = new_store()
    for name in "abcdefghij":
        save(store, name), save(store, name)
        ends = outcomes((store.models.promote, ME, name, 2), (other.models.delete, ME, f"{name}@2"))
        live = store.models.resolve(ME, name).version
        assert (ends, live) in (([None, Conflict], 2), ([NotFound, None], 1))


def test_more_rivals_than_connections_delete_a_model_once(store):
    deletion = (store.models.delete, ME, save(store, "churn").id)
    assert outcomes(*[deletion] * 30).count(NotFound) == 29


def test_owners_share_nothing(store):
    once = Idempotency("key", "digest")
    mine = save(store, "churn", once=once)
    for ref in (mine.id, "churn", "churn@1"):
        with pytest.raises(NotFound):
            store.models.delete("other", ref)
    with pytest.raises(NotFound):
        store.models.promote("other", "churn", 1)
    assert count(store, "other") == 0
    theirs = save(store, "churn", owner="other", once=once)
    assert theirs.version == 1
    assert store.models.resolve("other", "churn") == theirs != mine
