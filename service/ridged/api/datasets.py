"""Upload, list, show and delete datasets."""

from hashlib import sha256
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from ridged.api import problems
from ridged.api.bodies import media_type
from ridged.api.openapi import file_body
from ridged.api.parameters import STRICT_QUERY, IdempotencyKey, Owner, TheStore
from ridged.api.uploads import Spool, spooled
from ridged.api.workers import in_worker
from ridged.errors import UnsupportedMediaType
from ridged.jobs.frames import Call
from ridged.schemas.catalogue import PageQuery
from ridged.schemas.datasets import Conversion, DatasetPage, DatasetSummary, UploadedFile
from ridged.schemas.reading import ReadQuery
from ridged.store import Store
from ridged.store.examples import EXAMPLES
from ridged.store.records import Idempotency

router = APIRouter(
    prefix="/v1/datasets",
    tags=["Datasets"],
    dependencies=[STRICT_QUERY],
    responses=problems.documented(403, 422, 503),
)

_RENTS = """\
area,rooms,district,rent
42.5,2,centre,1020
67,3,north,1130
55,NA,centre,1190
91.2,4,harbour,1540
38,1,north,760
74.5,3,harbour,1310
"""
_LOCATION = {"Location": {"description": "The dataset's path.", "schema": {"type": "string"}}}
_ID = "The id that the upload gave."
_EXAMPLE_ID = Path(
    description=_ID, openapi_examples={name: {"summary": name, "value": name} for name in EXAMPLES}
)


@router.post(
    "",
    operation_id="upload_dataset",
    summary="Upload a file",
    status_code=201,
    response_description="The dataset",
    responses={201: {"headers": _LOCATION}} | problems.documented(409, 413, 415, 503, 507),
    openapi_extra=file_body({"Six flats": _RENTS}),
)
async def upload(
    request: Request,
    response: Response,
    store: TheStore,
    owner: Owner,
    query: Annotated[ReadQuery, Query()],
    key: IdempotencyKey = None,
) -> DatasetSummary:
    """Send CSV in any dialect, xlsx, Parquet or Arrow, plain or in gzip, as the raw body or as the
    form field `file`. The answer says how the file was read and what each column became; the query
    overrides any of those choices. Then fit on `{"dataset": id, "target": …}`."""
    if media_type(request) == "application/json":
        raise UnsupportedMediaType("Send a file: CSV, xlsx, Parquet or Arrow. A fit takes JSON.")
    async with spooled(request) as spool:
        dataset_id = await _keep(request, owner, spool, query.model_dump_json().encode(), key)
    response.headers["location"] = f"{router.prefix}/{dataset_id}"
    return await run_in_threadpool(store.datasets.summary, owner, dataset_id)


async def _keep(request: Request, owner: str, spool: Spool, options: bytes, key: str | None) -> str:
    """A worker converts, but the server stores: a worker that is killed then leaves nothing."""
    store: Store = request.state.store
    digest = sha256(spool.sha256.encode() + options).hexdigest()
    once = Idempotency(key, digest) if key else None
    if once and (earlier := await run_in_threadpool(store.datasets.added_before, owner, once)):
        return earlier
    (folder := spool.path.with_name("table")).mkdir()
    call = Call("upload", {"file": str(spool.path), "folder": str(folder)}, owner=owner)
    answer = await in_worker(request, call, [options])
    conversion = Conversion.model_validate_json(bytes(answer.body))
    file = UploadedFile.model_validate(spool)
    return await run_in_threadpool(store.datasets.add, owner, folder, file, conversion, once)


@router.get("", operation_id="list_datasets", summary="List datasets")
def page(store: TheStore, owner: Owner, query: Annotated[PageQuery, Query()]) -> DatasetPage:
    """Your datasets, the newest first, and after them the two built-in examples."""
    return store.datasets.page(owner, query)


@router.get(
    "/{id}",
    operation_id="get_dataset",
    summary="Show a dataset",
    responses=problems.documented(404),
)
def show(store: TheStore, owner: Owner, id: Annotated[str, _EXAMPLE_ID]) -> DatasetSummary:
    """Its columns, how its file was read, and its first rows."""
    return store.datasets.summary(owner, id)


@router.delete(
    "/{id}",
    operation_id="delete_dataset",
    summary="Delete a dataset",
    status_code=204,
    responses=problems.documented(404, 409, 507),
)
def delete(store: TheStore, owner: Owner, id: Annotated[str, Path(description=_ID)]) -> None:
    """A fit that is running on it finishes, and models that were fitted on it stay. The built-in
    examples cannot be deleted."""
    store.datasets.delete(owner, id)
