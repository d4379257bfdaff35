"""Choose an answer's media type."""

import re
from collections.abc import Iterable

from fastapi import Request

from ridged.api.bodies import header
from ridged.operations.replies import JSON

_QUALITY = re.compile(r";\s*q=([01](?:\.\d*)?)")


def accepted(request: Request, offered: Iterable[str]) -> str:
    """Of JSON and the `offered` types, the one that the caller names and likes best. Else JSON."""
    if (wishes := header(request, b"accept")) in ("", "*/*", JSON):
        return JSON
    best, liking = JSON, 0.0
    for wish in wishes.lower().split(","):
        media_type = wish.partition(";")[0].strip()
        if media_type == JSON or media_type in offered:
            quality = float(found[1]) if (found := _QUALITY.search(wish)) else 1.0
            if quality > liking:
                best, liking = media_type, quality
    return best
