"""List, fetch, import, promote and delete saved models."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from ridged.api import problems
from ridged.api.bodies import json_chunks, small_json
from ridged.api.openapi import json_body
from ridged.api.parameters import STRICT_QUERY, IdempotencyKey, Owner, TheStore
from ridged.api.workers import in_worker, respond
from ridged.errors import Conflict
from ridged.jobs.frames import Call
from ridged.operations import library
from ridged.operations.saving import identified
from ridged.schemas import examples
from ridged.schemas.catalogue import (
    ImportQuery,
    ModelEntry,
    ModelName,
    ModelPage,
    ModelQuery,
    Promotion,
)
from ridged.schemas.document import ModelDocument

router = APIRouter(
    prefix="/v1/models",
    tags=["Models"],
    dependencies=[STRICT_QUERY],
    responses=problems.documented(403, 422, 503),
)

Ref = Annotated[
    str,
    Path(
        description="An id, a name (its live version), or `name@version`.",
        openapi_examples={"example": {"summary": "Built in", "value": library.EXAMPLE.id}},
    ),
]
Name = Annotated[
    ModelName,
    Path(openapi_examples={"rents": {"summary": "Saved by /v1/cv's example", "value": "rents"}}),
]


@router.get("", operation_id="list_models", summary="List models")
def page(store: TheStore, owner: Owner, query: Annotated[ModelQuery, Query()]) -> ModelPage:
    """The models that a fit saved or that were imported, the newest first."""
    return store.models.page(owner, query)


@router.post(
    "",
    operation_id="import_model",
    summary="Import a model",
    status_code=201,
    response_model=ModelDocument,
    response_description="The model, under a new id",
    responses=problems.documented(400, 409, 413, 415, 503, 507),
    openapi_extra=json_body(ModelDocument, examples.IMPORT),
)
async def import_model(
    request: Request,
    owner: Owner,
    query: Annotated[ImportQuery, Query()],
    key: IdempotencyKey = None,
) -> Response:
    """Send a document as fetching a model gave it, here or on another ridged. It gets a new id and,
    if it has a name, that name's next version."""
    call = Call("import", query.model_dump(), key, owner)
    response = await in_worker(request, call, await json_chunks(request))
    response.status_code = 201
    return response


@router.get(
    "/{ref}",
    operation_id="get_model",
    summary="Fetch a model",
    response_model=ModelDocument,
    responses=problems.documented(404),
)
def export(store: TheStore, owner: Owner, ref: Ref) -> Response:
    """The whole model as plain JSON: all that prediction needs, and how it was made."""
    model = library.find(store, owner, ref)
    return respond(identified(library.stored_document(store, model), model))


@router.delete(
    "/{ref}",
    operation_id="delete_model",
    summary="Delete a model",
    status_code=204,
    responses=problems.documented(404, 409, 507),
)
def delete(store: TheStore, owner: Owner, ref: Ref) -> None:
    """Deletes one version, whose number is never given out again. A bare name means the live
    version, and that can be deleted only when it is the last one left."""
    if ref == library.EXAMPLE.id:
        raise Conflict("This model is built in, and stays. Delete one that you saved.")
    store.models.delete(owner, ref)


@router.put(
    "/{name}/live",
    operation_id="set_live_version",
    summary="Promote a version, or roll back",
    response_description="The version that is now live",
    responses=problems.documented(400, 404, 413, 415, 507),
    openapi_extra=json_body(Promotion, {"Back to the first version": {"version": 1}}),
)
async def promote(request: Request, store: TheStore, owner: Owner, name: Name) -> ModelEntry:
    """From the next call on, the bare name means this version."""
    promotion = await small_json(request, Promotion)
    return await run_in_threadpool(store.models.promote, owner, name, promotion.version)
