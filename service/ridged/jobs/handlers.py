"""What workers do for jobs: accept one, run it, and draw its answer."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import msgspec
import orjson
from pydantic import Field, create_model

from ridged.errors import Fault, InvalidRequest, Relayed, RidgedError
from ridged.operations import OPERATIONS
from ridged.operations.context import Context
from ridged.operations.replies import Reply
from ridged.schemas import wire
from ridged.schemas.base import Request
from ridged.store.jobs import Lease
from ridged.store.records import Idempotency

_NAME: Any = Literal[tuple(OPERATIONS)]
JobRequest = create_model(
    "JobRequest",
    __base__=Request,
    operation=(_NAME, Field(description="The direct call's path, after `/v1/`.")),
    request=(dict[str, Any], Field(description="The direct call's body.")),
)


class _Envelope(msgspec.Struct, forbid_unknown_fields=True):
    operation: str
    request: msgspec.Raw


class _Admitted(Exception):
    """The request has passed its checks, and the computing would begin."""


def submit(body: bytes, context: Context) -> Reply:
    jobs, owner, once = context.store.jobs, context.owner, context.idempotency
    if not (job := jobs.added_before(owner, once)):
        name, request = _open(body, context)
        _check(name, request, context)
        job = jobs.add(owner, name, request, once, context.limits.max_queued_jobs)
    return Reply(wire.encode(job), headers={"location": f"/v1/jobs/{job.id}"})


def run(_: bytes, context: Context) -> Reply:
    """Every attempt saves under one key, so a job that is run twice keeps one model."""
    jobs, lease = context.store.jobs, Lease(**context.arguments)
    context = replace(context, arguments={}, idempotency=Idempotency(lease.job_id, lease.job_id))
    reply = OPERATIONS[lease.operation](jobs.body(lease.job_id, "request"), context)
    jobs.succeed(lease, bytes(reply.body))
    return Reply(b"")


def render(_: bytes, context: Context) -> Reply:
    operation, media_type = OPERATIONS[context.arguments["operation"]], context.arguments["accept"]
    part = partial(context.store.jobs.body, context.arguments["id"])
    request = wire.decode(operation.request, part("request"), context.limits)
    answer = operation.answer.model_validate(orjson.loads(part("answer")))
    return operation.renderers[media_type](answer, media_type, request)


def _open(body: bytes, context: Context) -> tuple[str, bytes]:
    """The request is left unparsed. Only a bad envelope is read the slow way, for the message."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        envelope = msgspec.json.decode(body.decode(json.detect_encoding(body)), type=_Envelope)
        if envelope.operation in OPERATIONS:
            return envelope.operation, bytes(envelope.request)
    wire.decode(JobRequest, body, context.limits)
    raise InvalidRequest("The request holds NaN or Infinity. Send null if missing.", "/request")


def _check(name: str, request: bytes, context: Context) -> None:
    """Go as far as the direct call does before it computes."""

    def reserve(memory: int, flops: float | None) -> None:
        if flops is not None:
            raise _Admitted
        context.reserve(memory, None)

    try:
        OPERATIONS[name](request, replace(context, reserve=reserve, idempotency=None))
    except _Admitted:
        pass
    except RidgedError as error:
        faults = [Fault(f"/request{at}", message) for at, message in error.faults]
        detail = f"/request{error.detail}" if error.detail.startswith("/") else error.detail
        raise Relayed(error.code, detail, faults) from None


HANDLERS = {"submit job": submit, "run job": run, "render job": render}
