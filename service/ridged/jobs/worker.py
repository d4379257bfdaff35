"""A worker process. It runs one operation at a time, for as long as the server lives."""

import logging
import os
import socket
import sys
import threading

import orjson

from ridged.errors import RidgedError, TooLarge
from ridged.jobs import frames
from ridged.operations import OPERATIONS
from ridged.operations.context import Context
from ridged.schemas.limits import Limits

_NICENESS = 5  # the server's own process wins the CPU


def serve(channel: socket.socket, context: Context) -> None:
    incoming = channel.makefile("rb")
    while prefix := incoming.read(frames.PREFIX.size):
        head_length, body_length = frames.PREFIX.unpack(prefix)
        operation = orjson.loads(incoming.read(head_length))
        _answer(channel, operation, incoming.read(body_length), context)


def _answer(channel: socket.socket, operation: str, body: bytes, context: Context) -> None:
    answer, failure = b"", None
    try:
        answer = OPERATIONS[operation](body, context)
    except RidgedError as error:
        failure = error
    except MemoryError:
        failure = TooLarge("The server lacks the memory for this. Send fewer rows, columns or λ.")
    except Exception:
        logging.exception("The %s operation failed", operation)
        failure = RidgedError("This is a fault in ridged. The server's log has the details.")
    head = failure and [failure.code, failure.detail, [list(fault) for fault in failure.faults]]
    channel.sendall(frames.opening(orjson.dumps(head), len(answer)))
    channel.sendall(answer)


def _exit_with_server() -> None:
    """The server never writes to standard input, which closes when it dies, however it dies."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    os.nice(_NICENESS)
    threading.Thread(target=_exit_with_server, daemon=True).start()
    serve(socket.socket(fileno=int(sys.argv[1])), Context(Limits.model_validate_json(sys.argv[2])))
