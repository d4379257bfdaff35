"""A worker process. It runs one operation at a time, for as long as the server lives."""

import gc
import logging
import multiprocessing
import os
import socket
import threading
from dataclasses import replace
from hashlib import sha256

import msgspec

from ridged.errors import RidgedError, TooLarge
from ridged.jobs import frames
from ridged.operations import HANDLERS
from ridged.operations.context import Context
from ridged.operations.replies import Reply
from ridged.schemas.limits import Limits
from ridged.store import Store
from ridged.store.records import Idempotency, Location

_NICENESS = 5  # the server's own process wins the CPU
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # a wide table has several for each column


def serve(channel: socket.socket, limits: Limits, location: Location) -> None:
    os.setsid()  # Ctrl-C reaches the server alone
    os.nice(_NICENESS)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_exit_with_server, daemon=True).start()
    context = Context(limits, Store(location))
    incoming = channel.makefile("rb")
    while prefix := incoming.read(frames.PREFIX.size):
        head_length, body_length = frames.PREFIX.unpack(prefix)
        call = msgspec.json.decode(incoming.read(head_length), type=frames.Call)
        _answer(channel, call, incoming.read(body_length), context)


def _answer(channel: socket.socket, call: frames.Call, body: bytes, context: Context) -> None:
    reply, failure, idempotency = Reply(b""), None, _idempotency(call, body)
    context = replace(context, owner=call.owner, arguments=call.arguments, idempotency=idempotency)
    try:
        reply = HANDLERS[call.operation](body, context)
    except RidgedError as error:
        failure = error
    except MemoryError:
        failure = TooLarge("The server lacks the memory for this. Send fewer rows, columns or λ.")
    except Exception:
        logging.exception("The %s operation failed", call.operation)
        failure = RidgedError("This is a fault in ridged. The server's log has the details.")
    outcome = frames.Outcome(reply.media_type, dict(reply.headers))
    if failure:
        outcome.failure = failure.code, failure.detail, failure.faults
    channel.sendall(frames.opening(outcome, len(reply.body)))
    channel.sendall(reply.body)


def _idempotency(call: frames.Call, body: bytes) -> Idempotency | None:
    if not call.idempotency_key:
        return None
    digest = sha256(msgspec.json.encode([call.operation, call.arguments]))
    digest.update(body)
    return Idempotency(call.idempotency_key, digest.hexdigest())


def _exit_with_server() -> None:
    """However the server dies."""
    server = multiprocessing.parent_process()
    assert server
    server.join()
    os._exit(0)
