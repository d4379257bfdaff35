"""Routes about the service itself."""

from typing import Literal

from fastapi import APIRouter, Request

from ridged.api import problems
from ridged.schemas.base import Answer
from ridged.schemas.limits import Limits

router = APIRouter(tags=["Service"], responses=problems.documented(403))


class Health(Answer):
    status: Literal["ok"] = "ok"


@router.get("/healthz", operation_id="health", summary="Check that the service is up")
async def health() -> Health:
    """Answers at once, also while large fits run."""
    return Health()


@router.get("/v1/limits", operation_id="limits", summary="Show the limits on a request")
async def limits(request: Request) -> Limits:
    """A request past any of these is refused with `too_large` before it is computed."""
    current: Limits = request.state.limits
    return current
