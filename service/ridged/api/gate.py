"""What happens around every request: its id, its owner, its errors and its record.

This is on a prediction's path, so it is plain ASGI and makes few objects. It leaves `headers`,
`owner` and `request_id` in the request's state.
"""

import asyncio
import itertools
import re
import secrets
from collections.abc import Awaitable
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ridged.api import problems
from ridged.api.access import ByKey, ByOrigin
from ridged.api.journal import Journal
from ridged.errors import Overloaded, RidgedError, internal_error
from ridged.jobs.logs import log

_CALLERS_ID = re.compile(rb"[\w.:-]{1,64}")
_CALLER_LEFT = 499


class Gate:
    def __init__(self, app: ASGIApp, access: ByKey | ByOrigin, journal: Journal) -> None:
        self._app, self._access, self._journal = app, access, journal
        self._id_format = f"req_{secrets.token_hex(6)}%08x".encode()
        self._numbers = itertools.count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status, owner, state = perf_counter(), 0, None, scope["state"]
        state["headers"] = headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not (request_id and _CALLERS_ID.fullmatch(request_id)):
            request_id = self._id_format % next(self._numbers)
        state["request_id"] = name = request_id.decode()

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            return send(message)

        self._journal.unfinished += 1
        try:
            state["owner"] = owner = self._access.owner(scope["path"], headers)
            await self._app(scope, receive, send_with_id)
        except (Exception, asyncio.CancelledError) as error:
            if (refusal := _refusal(error, name)) and not status:
                await problems.respond(refusal)(scope, receive, send_with_id)
        finally:
            if "held" in state:
                state["buffers"].held -= state["held"]
            seconds = perf_counter() - began
            self._journal.record(scope, status or _CALLER_LEFT, seconds, name, owner)


def _refusal(error: BaseException, request_id: str) -> RidgedError | None:
    if isinstance(error, RidgedError):
        return error
    if isinstance(error, asyncio.CancelledError):  # the time to drain has run out
        return Overloaded("The server is shutting down.")
    if isinstance(error, ClientDisconnect):
        return None
    log("request failed", failed=True, request_id=request_id)
    return internal_error()
