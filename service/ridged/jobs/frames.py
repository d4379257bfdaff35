"""A message between the server and a worker: a prefix of two lengths, a JSON head, and a body."""

import struct
from typing import Any

import msgspec

from ridged.store.records import DEFAULT_OWNER

PREFIX = struct.Struct("!IQ")
# The variable that tells a worker where the store is. Unlike arguments, it is not shown to others.
LOCATION = "RIDGED_WORKER_LOCATION"


class Call(msgspec.Struct):
    """The head of a request."""

    operation: str
    arguments: dict[str, Any] = {}
    idempotency_key: str | None = None
    owner: str = DEFAULT_OWNER


def opening(head: object, body_length: int) -> bytes:
    """All of a message but its body."""
    encoded = msgspec.json.encode(head)
    return PREFIX.pack(len(encoded), body_length) + encoded
