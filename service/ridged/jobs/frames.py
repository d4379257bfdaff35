"""A message between the server and a worker: a prefix of two lengths, a JSON head, and a body.

The server sends a `Call`. The worker may send `Need`s and `Progress`, and ends with an `Outcome`.
"""

import struct
from collections.abc import Sequence
from typing import Any

import msgspec

from ridged.store.records import DEFAULT_OWNER

PREFIX = struct.Struct("!IQ")
GO_AHEAD = b"!"  # the server's answer to a `Need`
SHORT_BYTES = 2**17  # up to here, copying a message costs less than another system call
FREE_BYTES = 2**25  # what a call may use without asking

Bytes = bytes | memoryview


class Call(msgspec.Struct):
    operation: str
    arguments: dict[str, Any] = {}
    idempotency_key: str | None = None
    owner: str = DEFAULT_OWNER
    request_id: str = ""


class Need(msgspec.Struct, tag=True):
    """What the call is estimated to take."""

    memory: int
    flops: float


class Progress(msgspec.Struct, tag=True):
    share: float


class Outcome(msgspec.Struct, tag=True):
    media_type: str = ""
    headers: dict[str, str] = {}
    failure: dict[str, Any] | None = None  # an error, as it describes itself


from_worker = msgspec.json.Decoder(Need | Progress | Outcome).decode


def message(head: object, body: Sequence[Bytes] = ()) -> list[Bytes]:
    """The pieces to send."""
    encoded, length = msgspec.json.encode(head), sum(map(len, body))
    pieces = [PREFIX.pack(len(encoded), length) + encoded, *body]
    return [b"".join(pieces)] if length <= SHORT_BYTES else pieces
