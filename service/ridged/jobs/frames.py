"""A message between the server and a worker: a prefix of two lengths, a JSON head, and a body."""

import struct
from typing import Any

import msgspec

from ridged.errors import Fault
from ridged.store.records import DEFAULT_OWNER

PREFIX = struct.Struct("!IQ")


class Call(msgspec.Struct):
    """The head of a request."""

    operation: str
    arguments: dict[str, Any] = {}
    idempotency_key: str | None = None
    owner: str = DEFAULT_OWNER


class Outcome(msgspec.Struct):
    """The head of an answer."""

    media_type: str = ""
    headers: dict[str, str] = {}
    failure: tuple[str, str, list[Fault]] | None = None  # an error's code, detail and faults


def opening(head: object, body_length: int) -> bytes:
    """All of a message but its body."""
    encoded = msgspec.json.encode(head)
    return PREFIX.pack(len(encoded), body_length) + encoded
