"""Have a worker answer a request."""

import asyncio
from collections.abc import Sequence

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from ridged.jobs.frames import Call
from ridged.operations.replies import Reply

_UNWATCHED_SECONDS = 0.05  # a call that ends sooner is not worth a task that watches its caller


async def in_worker(
    request: Request, call: Call, chunks: Sequence[bytes] = (), pool: str = "calls"
) -> Response:
    return respond(await ask_worker(request, call, chunks, pool))


async def ask_worker(
    request: Request, call: Call, chunks: Sequence[bytes] = (), pool: str = "calls"
) -> Reply:
    """The worker is stopped if the caller hangs up. The request's body must have been read."""
    state, loop = request.scope["state"], asyncio.get_running_loop()
    call.request_id = state["request_id"]

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        deadline.reschedule(0)

    watchers: list[asyncio.Task[None] | asyncio.TimerHandle] = [
        loop.call_later(_UNWATCHED_SECONDS, lambda: watchers.append(loop.create_task(watch())))
    ]
    try:
        async with asyncio.timeout(None) as deadline:
            reply: Reply = await state["crew"].pools[pool].run(call, chunks)
    except TimeoutError:
        raise ClientDisconnect from None
    finally:
        while watchers:
            watchers.pop().cancel()
    return reply


def respond(reply: Reply) -> Response:
    return Response(reply.body, headers=reply.headers or None, media_type=reply.media_type)
