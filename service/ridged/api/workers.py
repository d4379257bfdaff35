"""Have a worker answer a request."""

import asyncio
from collections.abc import Sequence

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from ridged.jobs.frames import Call
from ridged.operations.replies import Reply


async def in_worker(request: Request, call: Call, chunks: Sequence[bytes] = ()) -> Response:
    """The worker is stopped if the caller hangs up. The request's body must have been read."""
    working = asyncio.ensure_future(request.state.pool.run(call, chunks))
    leaving = asyncio.ensure_future(_until_gone(request))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return respond(working.result())
    finally:
        leaving.cancel()
        if working.cancel():
            await asyncio.wait([working])  # its files may be removed once it has stopped


def respond(reply: Reply) -> Response:
    return Response(reply.body, headers=reply.headers or None, media_type=reply.media_type)


async def _until_gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
