"""List, promote and delete saved models."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from starlette.concurrency import run_in_threadpool

from ridged.api import problems
from ridged.api.bodies import small_json
from ridged.api.openapi import json_body
from ridged.api.parameters import STRICT_QUERY, Owner, TheStore
from ridged.schemas.catalogue import ModelEntry, ModelName, ModelPage, ModelQuery, Promotion

router = APIRouter(
    prefix="/v1/models",
    tags=["Models"],
    dependencies=[STRICT_QUERY],
    responses=problems.documented(403, 422),
)

Ref = Annotated[
    str,
    Path(
        description="An id, a name (its live version), or `name@version`.",
        examples=["churn", "churn@3"],
    ),
]


@router.get("", operation_id="list_models", summary="List models")
def page(store: TheStore, owner: Owner, query: Annotated[ModelQuery, Query()]) -> ModelPage:
    """The models that a fit saved or that were imported, the newest first."""
    return store.models.page(owner, query)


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
    store.models.delete(owner, ref)


@router.put(
    "/{name}/live",
    operation_id="set_live_version",
    summary="Promote a version, or roll back",
    response_description="The version that is now live",
    responses=problems.documented(400, 404, 413, 415, 507),
    openapi_extra=json_body(Promotion, {"Back to the first version": {"version": 1}}),
)
async def promote(request: Request, store: TheStore, owner: Owner, name: ModelName) -> ModelEntry:
    """From the next call on, the bare name means this version."""
    promotion = await small_json(request, Promotion)
    return await run_in_threadpool(store.models.promote, owner, name, promotion.version)
