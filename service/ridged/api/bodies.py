"""Read a request's headers and body."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from fastapi import Request
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from ridged.errors import Overloaded, TooLarge, UnsupportedMediaType
from ridged.schemas import wire
from ridged.schemas.limits import Limits

_SMALL_BYTES = 2**16


@dataclass
class Buffers:
    """The bytes of all bodies in the server's memory."""

    held: int = 0


def header(request: Request, name: bytes, default: bytes = b"") -> str:
    value: bytes = request.scope["state"]["headers"].get(name, default)
    return value.decode("latin-1")


def media_type(request: Request) -> str:
    return header(request, b"content-type").partition(";")[0].strip().lower()


def content_encoding(request: Request) -> str:
    return header(request, b"content-encoding", b"identity").lower()


def hold(request: Request, size: int, announced: int = 0) -> None:
    """Count `size` bytes as the request's until it ends. A small or a lone body always fits."""
    if (needed := max(size, announced)) <= _SMALL_BYTES:
        return
    state = request.scope["state"]
    others = state["buffers"].held - state.get("held", 0)
    if others and others + needed > state["limits"].max_buffered_bytes:
        raise Overloaded("The server holds as many large bodies as it has room for.")
    state["buffers"].held, state["held"] = others + size, size


async def json_chunks(request: Request) -> list[bytes]:
    """The body, unparsed and unjoined: either would stall other callers."""
    limits: Limits = request.scope["state"]["limits"]

    def check(size: int) -> None:
        limits.check("max_body_bytes", size, "bytes", "Send fewer rows, columns or digits.")

    return await _json_chunks(request, check)


async def small_json[Model: BaseModel](request: Request, model: type[Model]) -> Model:
    """A body of a few fields, which is not worth a worker."""

    def check(size: int) -> None:
        if size > _SMALL_BYTES:
            raise TooLarge(f"Send at most {_SMALL_BYTES:,} bytes. This call takes no data.")

    return wire.decode(model, b"".join(await _json_chunks(request, check)), request.state.limits)


async def _json_chunks(request: Request, check_size: Callable[[int], None]) -> list[bytes]:
    if media_type(request) != "application/json":
        raise UnsupportedMediaType(
            "Send JSON with the header Content-Type: application/json. With curl, use --json."
        )
    if content_encoding(request) != "identity":
        raise UnsupportedMediaType("Send the JSON uncompressed, without Content-Encoding.")
    check_size(announced := _announced(request))
    hold(request, 0, announced)
    chunks, size, more = [], 0, True
    while more:  # `limited` would do, but its generators cost more than a small body does
        if (message := await request.receive())["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size, more = size + len(chunks[-1]), message.get("more_body", False)
        check_size(size)
        hold(request, size, announced)
    return chunks


async def limited(request: Request, check_size: Callable[[int], None]) -> AsyncIterator[bytes]:
    """The body's chunks. Its size is checked as it is announced, and again as it grows."""
    check_size(_announced(request))
    received = 0
    async for chunk in request.stream():
        check_size(received := received + len(chunk))
        yield chunk


def _announced(request: Request) -> int:
    return int(header(request, b"content-length", b"0"))
