"""A route for each operation. Parsing and computing both happen in a worker."""

from fastapi import APIRouter, Request, Response

from ridged.api import problems
from ridged.api.bodies import header, json_chunks
from ridged.api.negotiation import accepted
from ridged.api.openapi import described
from ridged.api.parameters import STRICT_QUERY, IdempotencyKey
from ridged.api.workers import ask_worker, respond
from ridged.jobs.frames import Call
from ridged.operations import OPERATIONS, Operation
from ridged.operations.replies import Reply

router = APIRouter(
    prefix="/v1",
    tags=["Computing"],
    dependencies=[STRICT_QUERY],
    responses=problems.documented(400, 403, 404, 409, 413, 415, 422, 503, 507),
)


async def compute(request: Request, name: str) -> Reply:
    arguments = {"accept": accepted(request, OPERATIONS[name].renderers)}
    key, owner = header(request, b"idempotency-key"), request.scope["state"]["owner"]
    return await ask_worker(request, Call(name, arguments, key, owner), await json_chunks(request))


def _add_route(name: str, operation: Operation) -> None:
    @router.post(f"/{name}", **described(name, operation))
    async def route(request: Request, documented_key: IdempotencyKey = None) -> Response:
        return respond(await compute(request, name))


for _name, _operation in OPERATIONS.items():
    _add_route(_name, _operation)
