"""A route for each operation. Parsing and computing both happen in a worker."""

from fastapi import APIRouter, Request, Response

from ridged.api import problems
from ridged.api.bodies import json_chunks
from ridged.api.negotiation import accepted
from ridged.api.openapi import described
from ridged.api.parameters import STRICT_QUERY, IdempotencyKey, Owner
from ridged.api.workers import in_worker
from ridged.jobs.frames import Call
from ridged.operations import OPERATIONS, Operation

router = APIRouter(
    prefix="/v1",
    tags=["Computing"],
    dependencies=[STRICT_QUERY],
    responses=problems.documented(400, 403, 404, 409, 413, 415, 422, 503, 507),
)


def _add_route(name: str, operation: Operation) -> None:
    @router.post(f"/{name}", **described(name, operation))
    async def compute(request: Request, owner: Owner, key: IdempotencyKey = None) -> Response:
        call = Call(name, {"accept": accepted(request, operation.renderers)}, key, owner)
        return await in_worker(request, call, await json_chunks(request))


for _name, _operation in OPERATIONS.items():
    _add_route(_name, _operation)
