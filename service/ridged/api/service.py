"""Routes about the service itself."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.concurrency import run_in_threadpool

from ridged.api import problems
from ridged.api.parameters import TheStore
from ridged.errors import NotReady
from ridged.jobs.logs import log
from ridged.schemas.base import Answer
from ridged.schemas.limits import Limits

router = APIRouter(tags=["Service"], responses=problems.documented(403))


class Health(Answer):
    status: Literal["ok"] = "ok"


@router.get("/healthz", operation_id="health", summary="Check that the service is up")
async def health() -> Health:
    """Answers at once, also while large fits run."""
    return Health()


@router.get(
    "/readyz",
    operation_id="readiness",
    summary="Check that the store works",
    responses=problems.documented(503),
)
def readiness(store: TheStore) -> Health:
    """Reads the database, reaches the blobs and writes to the disk."""
    try:
        store.check()
    except Exception:
        log("store unreachable", failed=True)
        raise NotReady("The store cannot be used. The server's log has the details.") from None
    return Health()


@router.get(
    "/metrics", operation_id="metrics", summary="Show metrics", response_class=PlainTextResponse
)
async def metrics(request: Request, store: TheStore) -> Response:
    """Requests, queues, memory and jobs, in Prometheus's text format."""
    from ridged.api.metrics import Metrics

    state, jobs = request.state, await run_in_threadpool(store.jobs.counts)
    text = Metrics(state.journal, state.crew, state.buffers.held, jobs).text()
    return Response(text, media_type="text/plain; version=0.0.4")


@router.get("/v1/limits", operation_id="limits", summary="Show the limits")
async def limits(request: Request) -> Limits:
    """What one request, one owner and all callers together may ask for."""
    current: Limits = request.state.limits
    return current
