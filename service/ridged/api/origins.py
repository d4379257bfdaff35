"""Keep web pages from driving the service.

A page can send requests to loopback, but its browser then names it in `Origin`. It can also point
its own domain at loopback to read the answers, but then that domain is the `Host`.
"""

import re
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from ridged.api import problems
from ridged.errors import ForeignOrigin, quoted

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PORT = re.compile(r":\d*$")


class SameOriginOnly:
    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self._app = app
        self._hosts = {f"[{host}]" if ":" in host else host for host in map(str.lower, hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = self._objection(Headers(scope=scope)) if scope["type"] == "http" else None
        await (problems.respond(ForeignOrigin(reason)) if reason else self._app)(
            scope, receive, send
        )

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if (name := _PORT.sub("", host)) not in self._hosts:
            return (
                f"This service does not answer to the host {quoted(name)}. Call it as localhost, "
                "or add the name to RIDGED_ALLOWED_HOSTS."
            )
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return "Pages from other origins may not call this service. Call it from a program."
        return None
