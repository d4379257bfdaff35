"""Predict and evaluate with a saved model."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from ridged.api import problems
from ridged.api.bodies import json_chunks, media_type
from ridged.api.models import Ref
from ridged.api.negotiation import accepted
from ridged.api.openapi import described, file_body
from ridged.api.parameters import STRICT_QUERY, Owner
from ridged.api.uploads import spooled
from ridged.api.workers import ask_worker, in_worker, respond
from ridged.errors import InvalidRequest, TooLarge, pointer
from ridged.jobs.frames import Call
from ridged.operations import ON_A_MODEL, Operation, library
from ridged.operations.context import Context
from ridged.operations.replies import JSON, Reply

router = APIRouter(
    prefix="/v1/models",
    tags=["Models"],
    dependencies=[STRICT_QUERY],
    responses=problems.documented(400, 403, 404, 413, 415, 422, 503, 507),
)

_SMALL_BYTES = 2**15


async def on_json(request: Request, name: str, ref: str, owner: str) -> Reply:
    """A small call is answered at once, so that it never waits behind a fit."""
    operation, chunks = ON_A_MODEL[name], await json_chunks(request)
    arguments = {"ref": ref, "accept": accepted(request, operation.renderers)}
    if sum(map(len, chunks)) <= _SMALL_BYTES and b'"dataset"' not in (body := b"".join(chunks)):
        state = request.scope["state"]
        context = Context(state["small"], state["store"], owner, None, arguments)
        try:
            if context.store.is_remote:
                return await run_in_threadpool(operation, body, context)
            return operation(body, context)
        except TooLarge:
            pass
    return await ask_worker(request, Call(name, arguments, owner=owner), chunks)


async def _on_file(request: Request, name: str, ref: str, owner: str, query: BaseModel) -> Response:
    # Before a large file is received in vain.
    await run_in_threadpool(library.find, request.state.store, owner, ref)
    accept = accepted(request, ON_A_MODEL[name].renderers)
    async with spooled(request) as spool:
        call = Call(name, {"ref": ref, "accept": accept, "file": str(spool.path)}, owner=owner)
        return await in_worker(request, call, [query.model_dump_json().encode()])


def _add_route(name: str, operation: Operation) -> None:
    async def use(request: Request, ref: Ref, owner: Owner, query: BaseModel) -> Response:
        if media_type(request) != JSON:
            return await _on_file(request, name, ref, owner, query)
        for parameter in request.query_params:
            message = "The query is for a file. With JSON, options go in the body."
            raise InvalidRequest(message, pointer("query", parameter))
        return respond(await on_json(request, name, ref, owner))

    use.__annotations__["query"] = Annotated[operation.file_query, Query()]
    description: dict[str, Any] = described(name, operation)
    bodies = description["openapi_extra"]["requestBody"]["content"]
    bodies |= file_body({})["requestBody"]["content"]
    router.post(f"/{{ref}}/{name}", **description)(use)


for _name, _operation in ON_A_MODEL.items():
    _add_route(_name, _operation)
