"""A message between the server and a worker: a prefix of two lengths, a JSON head, and a body."""

import struct

PREFIX = struct.Struct("!IQ")


def opening(head: bytes, body_length: int) -> bytes:
    """All of a message but its body."""
    return PREFIX.pack(len(head), body_length) + head
