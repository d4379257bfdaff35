"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from ridged.errors import Fault, InvalidRequest, NotFound, Relayed, RidgedError, pointer
from ridged.schemas import wire
from ridged.schemas.problems import Problem

MEDIA_TYPE = "application/problem+json"
_MOST_BYTES = 4000

_STATUSES = {
    "malformed_json": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "job_abandoned": 409,
    "too_large": 413,
    "unsupported_media_type": 415,
    "invalid_request": 422,
    "not_converged": 422,
    "overflow": 422,
    "separation": 422,
    "unreadable_file": 422,
    "too_many_jobs": 429,
    "internal_error": 500,
    "not_ready": 503,
    "overloaded": 503,
    "worker_lost": 503,
    "quota_exceeded": 507,
    "storage_full": 507,
}


def respond(error: RidgedError, headers: Mapping[str, str] | None = None) -> Response:
    status = _STATUSES[error.code]
    problem = Problem.model_validate(
        {
            "type": f"urn:ridged:problem:{error.code}",
            "title": HTTPStatus(status).phrase,
            "status": status,
            **error.described(),
        }
    )
    while len(body := wire.encode(problem)) > _MOST_BYTES and problem.errors:
        problem.errors.pop()
    response = Response(body, status, headers, MEDIA_TYPE)
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    if status in (429, 503):
        response.headers["retry-after"] = str(getattr(error, "retry_after", 1))
    return response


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

    @app.exception_handler(Exception)
    async def failed(_: Request, error: Exception) -> Response:
        raise error  # the gate answers, in place of Starlette's plain text

    @app.exception_handler(404)
    async def not_found(_: Request, __: HTTPException) -> Response:
        return respond(NotFound("Nothing is at this path. /docs lists the paths."))

    @app.exception_handler(405)
    async def wrong_method(request: Request, _: HTTPException) -> Response:
        allowed = ", ".join(_allowed_methods(request))
        error = Relayed("method_not_allowed", f"This path takes {allowed}.", [])
        return respond(error, {"Allow": allowed})

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        faults = [_parameter_fault(details) for details in error.errors()]
        return respond(InvalidRequest(f"{faults[0].pointer}: {faults[0].message}", faults=faults))


def _allowed_methods(request: Request) -> list[str]:
    """The router itself names only those of the first route that has this path."""

    def is_routed(method: str) -> bool:
        scope = {"type": "http", "path": request.scope["path"], "method": method, "headers": []}
        return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)

    methods = [method for method in ("GET", "POST", "PUT", "DELETE") if is_routed(method)]
    return [*methods, "HEAD"] if "GET" in methods else methods


def _parameter_fault(details: Mapping[str, Any]) -> Fault:
    """Parameters are pointed at as /query/limit and /path/name."""
    return Fault(pointer(*details["loc"]), details["msg"].removesuffix(".") + ".")
