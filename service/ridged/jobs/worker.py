"""A worker process. It runs one operation at a time, for as long as the server lives."""

import gc
import multiprocessing
import os
import socket
import threading
from hashlib import sha256

import msgspec

from ridged import operations
from ridged.compute import progress
from ridged.errors import RidgedError, TooLarge, internal_error
from ridged.jobs import frames, handlers, logs
from ridged.jobs.reporting import Reporter, send
from ridged.operations.context import Context
from ridged.operations.replies import Reply
from ridged.schemas.limits import Limits
from ridged.store import Store
from ridged.store.records import Idempotency, Location

_HANDLERS = operations.HANDLERS | handlers.HANDLERS
_NICENESS = 5  # the server's own process wins the CPU
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # a wide table has several for each column


def serve(channel: socket.socket, limits: Limits, location: Location) -> None:
    os.setsid()  # Ctrl-C reaches the server alone
    os.nice(_NICENESS)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_exit_with_server, daemon=True).start()
    logs.configure()
    context = Context(limits, Store(location, limits.max_stored_bytes))
    incoming = channel.makefile("rb")
    while prefix := incoming.read(frames.PREFIX.size):
        head_length, body_length = frames.PREFIX.unpack(prefix)
        call = msgspec.json.decode(incoming.read(head_length), type=frames.Call)
        _answer(channel, call, incoming.read(body_length), context)


def _answer(channel: socket.socket, call: frames.Call, body: bytes, base: Context) -> None:
    reply, failure, reporter = Reply(b""), None, Reporter(channel)
    context = Context(
        base.limits,
        base.store,
        call.owner,
        _idempotency(call, body),
        call.arguments,
        reporter.reserve,
    )
    progress.listener.set(reporter.advance if call.operation == "run job" else None)
    try:
        reply = _HANDLERS[call.operation](body, context)
    except RidgedError as error:
        failure = error
    except MemoryError:
        failure = TooLarge("The server lacks the memory for this. Send fewer rows, columns or λ.")
    except Exception:
        logs.log("operation failed", failed=True, request_id=call.request_id)
        failure = internal_error()
    outcome = frames.Outcome(reply.media_type, dict(reply.headers))
    if failure:
        outcome.failure = failure.described()
    send(channel, outcome, [reply.body])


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
