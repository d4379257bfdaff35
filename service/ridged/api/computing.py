"""A route for each operation. Parsing and computing both happen in a worker."""

from inspect import getdoc

from fastapi import APIRouter, Request, Response

from ridged.api import problems
from ridged.api.bodies import json_chunks, while_connected
from ridged.api.openapi import json_body
from ridged.jobs.frames import Call
from ridged.operations import OPERATIONS, Operation

router = APIRouter(prefix="/v1", tags=["Computing"])


def _add_route(name: str, operation: Operation) -> None:
    @router.post(
        f"/{name}",
        operation_id=name,
        summary=operation.summary,
        description=getdoc(operation.run),
        response_model=operation.answer,
        response_description="The answer",
        responses=problems.documented(400, 403, 413, 415, 422, 503),
        openapi_extra=json_body(operation.request, operation.examples),
    )
    async def compute(request: Request) -> Response:
        chunks = await json_chunks(request, request.state.limits)
        call = Call(name, idempotency_key=request.headers.get("idempotency-key"))
        answer = await while_connected(request, request.state.pool.run(call, chunks))
        return Response(answer, media_type="application/json")


for _name, _operation in OPERATIONS.items():
    _add_route(_name, _operation)
