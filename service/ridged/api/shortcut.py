"""Take JSON predictions and computing calls straight to their handlers.

FastAPI's routing and dependencies would cost a one-row call five times what its prediction does.
The routes stay, for the OpenAPI document and for calls that are not this plain.
"""

import asyncio
import re
from typing import NamedTuple

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from ridged.api.bodies import media_type
from ridged.api.computing import compute
from ridged.api.predictions import on_json
from ridged.operations import OPERATIONS
from ridged.operations.replies import JSON, Reply


class _Route(NamedTuple):
    path: str
    operation: str


_PREDICT = _Route("/v1/models/{ref}/predict", "predict")
_PREDICT_PATH = re.compile(r"/v1/models/([^/]+)/predict")
_COMPUTING = {f"/v1/{name}": _Route(f"/v1/{name}", name) for name in OPERATIONS}


class Shortcut:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        plain = scope.get("method") == "POST" and not scope["query_string"]
        if not plain or media_type(request := Request(scope, receive)) != JSON:
            return await self._app(scope, receive, send)
        if path := _PREDICT_PATH.fullmatch(scope["path"]):
            scope["route"] = _PREDICT
            reply = await on_json(request, "predict", path[1], scope["state"]["owner"])
            # Waiting calls compute before any is sent: a socket's write evicts the CPU's caches.
            await asyncio.sleep(0)
        elif route := _COMPUTING.get(scope["path"]):
            scope["route"] = route
            reply = await compute(request, route.operation)
        else:
            return await self._app(scope, receive, send)
        await send({"type": "http.response.start", "status": 200, "headers": _headers(reply)})
        return await send({"type": "http.response.body", "body": reply.body})


def _headers(reply: Reply) -> list[tuple[bytes, bytes]]:
    kind = reply.media_type.encode()
    if kind.startswith(b"text/") and b"charset=" not in kind:
        kind += b"; charset=utf-8"
    headers = [(b"content-length", b"%d" % len(reply.body)), (b"content-type", kind)]
    if reply.headers:
        headers += [(name.lower().encode(), text.encode()) for name, text in reply.headers.items()]
    return headers
