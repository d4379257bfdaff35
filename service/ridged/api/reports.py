"""A saved model's report."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from ridged.api import problems
from ridged.api.models import Ref
from ridged.api.parameters import STRICT_QUERY, Owner
from ridged.api.workers import in_worker
from ridged.jobs.frames import Call

router = APIRouter(prefix="/v1/models", tags=["Models"], dependencies=[STRICT_QUERY])


@router.get(
    "/{ref}/report",
    operation_id="get_report",
    summary="Report on a model",
    response_class=HTMLResponse,
    response_description="The page",
    responses=problems.documented(403, 404, 422, 503),
)
async def report(request: Request, owner: Owner, ref: Ref) -> Response:
    """One HTML page to read in a browser or to send on: the data, the choice of λ, the
    coefficients, the errors, the warnings and the request. It needs no network and no script."""
    return await in_worker(request, Call("report", {"ref": ref}, owner=owner))
