"""Read a request's body, and notice a caller who leaves."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from ridged.errors import UnsupportedMediaType
from ridged.schemas.limits import Limits

Result = TypeVar("Result")


async def json_chunks(request: Request, limits: Limits) -> list[bytes]:
    """The body, unparsed and unjoined: either would stall other callers."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json":
        raise UnsupportedMediaType(
            "Send JSON with the header Content-Type: application/json. With curl, use --json."
        )
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise UnsupportedMediaType("Send the JSON uncompressed, without Content-Encoding.")
    return [chunk async for chunk in _limited(request, limits)]


async def _limited(request: Request, limits: Limits) -> AsyncIterator[bytes]:
    def check(size: int) -> None:
        limits.check("max_body_bytes", size, "bytes", "Send fewer rows, columns or digits.")

    check(int(request.headers.get("content-length", 0)))
    received = 0
    async for chunk in request.stream():
        check(received := received + len(chunk))
        yield chunk


async def while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """Await `work`, cancelling it if the caller hangs up. The body must have been read."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
