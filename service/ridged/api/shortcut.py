"""Take JSON predictions straight to their handler.

FastAPI's routing and dependencies would cost a one-row call five times what its prediction does.
"""

import re

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from ridged.api import problems
from ridged.api.bodies import media_type
from ridged.api.parameters import owner_of
from ridged.api.predictions import on_json
from ridged.errors import RidgedError
from ridged.operations.replies import JSON

_PREDICT = re.compile(r"/v1/models/([^/]+)/predict")


class PredictionShortcut:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        plain = scope.get("method") == "POST" and not scope["query_string"]
        path = _PREDICT.fullmatch(scope["path"]) if plain else None
        if not path or media_type(request := Request(scope, receive)) != JSON:
            return await self._app(scope, receive, send)
        try:
            response = await on_json(request, "predict", path[1], await owner_of(request))
        except RidgedError as error:
            response = problems.respond(error)
        except ClientDisconnect:
            return None
        return await response(scope, receive, send)
