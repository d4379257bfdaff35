"""Submit, follow and cancel jobs."""

from functools import reduce
from operator import or_
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from ridged.api import problems
from ridged.api.bodies import json_chunks
from ridged.api.negotiation import accepted
from ridged.api.openapi import files, json_body
from ridged.api.parameters import STRICT_QUERY, IdempotencyKey, Owner, TheStore
from ridged.api.workers import in_worker
from ridged.jobs.frames import Call
from ridged.jobs.handlers import JobRequest
from ridged.operations import OPERATIONS
from ridged.operations.replies import JSON
from ridged.schemas import examples
from ridged.schemas.catalogue import PageQuery
from ridged.schemas.jobs import Job, JobPage

router = APIRouter(
    prefix="/v1/jobs",
    tags=["Jobs"],
    dependencies=[STRICT_QUERY],
    responses=problems.documented(403, 422, 503),
)

JobId = Annotated[str, Path(description="The id that submitting gave.")]

_EXAMPLES = {"Cross-validate as a job": {"operation": "cv", "request": {"data": examples.RENTS}}}
_ANSWERS = reduce(or_, [operation.answer for operation in OPERATIONS.values()])
_PICTURES = [media_type for each in OPERATIONS.values() for media_type in each.renderers]


@router.post(
    "",
    operation_id="submit_job",
    summary="Submit a job",
    status_code=202,
    response_model=Job,
    response_description="The job, which is now stored",
    responses=problems.documented(400, 404, 409, 413, 415, 429, 503, 507),
    openapi_extra=json_body(JobRequest, _EXAMPLES),
)
async def submit(request: Request, owner: Owner, key: IdempotencyKey = None) -> Response:
    """Any computing call, checked at once and run when a worker is free. It survives a restart."""
    call = Call("submit job", {}, key, owner)
    response = await in_worker(request, call, await json_chunks(request), pool="submissions")
    request.state.crew.runner.wake()
    response.status_code = 202
    return response


@router.get("", operation_id="list_jobs", summary="List jobs")
def page(store: TheStore, owner: Owner, query: Annotated[PageQuery, Query()]) -> JobPage:
    """Your jobs that have not expired, the newest first."""
    return store.jobs.page(owner, query)


@router.get(
    "/{id}", operation_id="get_job", summary="Show a job", responses=problems.documented(404)
)
def show(store: TheStore, owner: Owner, id: JobId) -> Job:
    """Its status and progress, and why it failed if it did."""
    return store.jobs.find(owner, id)


@router.get(
    "/{id}/result",
    operation_id="get_job_result",
    summary="Fetch a job's result",
    response_model=_ANSWERS,
    responses=files(_PICTURES) | problems.documented(404, 409, 413, 503, 507),
)
async def result(request: Request, store: TheStore, owner: Owner, id: JobId) -> Response:
    """What the direct call would have answered, be it a refusal. Until the job ends, a 409."""
    name = (await run_in_threadpool(store.jobs.succeeded, owner, id)).operation
    if (accept := accepted(request, OPERATIONS[name].renderers)) == JSON:
        return Response(await run_in_threadpool(store.jobs.body, id, "answer"), media_type=JSON)
    arguments = {"id": id, "operation": name, "accept": accept}
    return await in_worker(request, Call("render job", arguments, owner=owner))


@router.post(
    "/{id}/cancel",
    operation_id="cancel_job",
    summary="Cancel a job",
    responses=problems.documented(404, 507),
)
def cancel(store: TheStore, owner: Owner, id: JobId) -> Job:
    """Its worker is stopped within two seconds. A job that has ended stays as it is."""
    return store.jobs.cancel(owner, id)


@router.delete(
    "/{id}",
    operation_id="delete_job",
    summary="Delete a job",
    status_code=204,
    responses=problems.documented(404, 507),
)
def delete(store: TheStore, owner: Owner, id: JobId) -> None:
    """Stops it, and frees the room that its request and its result take. A model stays."""
    store.jobs.delete(owner, id)
