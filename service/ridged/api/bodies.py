"""Read a request's body."""

from collections.abc import AsyncIterator, Callable

from fastapi import Request

from ridged.errors import TooLarge, UnsupportedMediaType
from ridged.schemas import wire
from ridged.schemas.limits import Limits

_SMALL_BYTES = 2**16


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def content_encoding(request: Request) -> str:
    return request.headers.get("content-encoding", "identity").lower()


async def json_chunks(request: Request) -> list[bytes]:
    """The body, unparsed and unjoined: either would stall other callers."""
    limits: Limits = request.state.limits

    def check(size: int) -> None:
        limits.check("max_body_bytes", size, "bytes", "Send fewer rows, columns or digits.")

    return await _json_chunks(request, check)


async def small_json(request: Request, model: type[wire.Model]) -> wire.Model:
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
    return [chunk async for chunk in limited(request, check_size)]


async def limited(request: Request, check_size: Callable[[int], None]) -> AsyncIterator[bytes]:
    """The body's chunks. Its size is checked as it is announced, and again as it grows."""
    check_size(int(request.headers.get("content-length", 0)))
    received = 0
    async for chunk in request.stream():
        check_size(received := received + len(chunk))
        yield chunk
