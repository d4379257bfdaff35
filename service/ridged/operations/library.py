"""The models that a caller can use: those in the store, and one that is built in."""

from functools import lru_cache

from ridged.operations import cv, saving
from ridged.operations.context import Context
from ridged.schemas.examples import RENTS
from ridged.schemas.limits import Limits
from ridged.schemas.requests import CvRequest
from ridged.store import Store
from ridged.store.records import ModelRef

EXAMPLE = ModelRef("mod_example_regression", None, None)


def find(store: Store, owner: str, ref: str) -> ModelRef:
    return EXAMPLE if ref == EXAMPLE.id else store.models.resolve(owner, ref)


def stored_document(store: Store, model: ModelRef) -> bytes:
    return _example(store) if model == EXAMPLE else store.models.document(model.id)


@lru_cache(1)
def _example(store: Store) -> bytes:
    request = CvRequest.model_validate({"data": RENTS, "save": True})
    context = Context(Limits(), store)
    task, answer, evidence = cv.tuned(request, context)
    return saving.as_stored(saving.document_of(request, task, answer.root, evidence, context))
