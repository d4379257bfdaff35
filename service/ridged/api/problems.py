"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from ridged.errors import NotFound, Relayed, RidgedError
from ridged.schemas import wire
from ridged.schemas.problems import Problem

MEDIA_TYPE = "application/problem+json"
_MOST_BYTES = 4000

_STATUSES = {
    "malformed_json": 400,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "too_large": 413,
    "unsupported_media_type": 415,
    "invalid_request": 422,
    "not_converged": 422,
    "overflow": 422,
    "separation": 422,
    "unreadable_file": 422,
    "internal_error": 500,
    "worker_lost": 503,
    "storage_full": 507,
}


def respond(error: RidgedError, headers: Mapping[str, str] | None = None) -> Response:
    status = _STATUSES[error.code]
    problem = Problem.model_validate(
        {
            "type": f"urn:ridged:problem:{error.code}",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": error.detail,
            "code": error.code,
            "errors": [fault._asdict() for fault in error.faults[:10]],
        }
    )
    while len(body := wire.encode(problem)) > _MOST_BYTES and problem.errors:
        problem.errors.pop()
    return Response(body, status, headers, MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI responses for these statuses."""
    return {
        status: {
            "description": "Code "
            + " or ".join(f"`{code}`" for code, own in _STATUSES.items() if own == status),
            "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
        }
        for status in statuses
    }


def install(app: FastAPI) -> None:
    @app.exception_handler(RidgedError)
    async def refused(_: Request, error: RidgedError) -> Response:
        return respond(error)

    @app.exception_handler(404)
    async def not_found(_: Request, __: HTTPException) -> Response:
        return respond(NotFound("Nothing is at this path. /docs lists the paths."))

    @app.exception_handler(405)
    async def wrong_method(_: Request, error: HTTPException) -> Response:
        detail = f"This path takes {(error.headers or {})['Allow']}."
        return respond(Relayed("method_not_allowed", detail, []), error.headers)
