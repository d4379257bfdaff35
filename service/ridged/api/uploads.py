"""Stream an uploaded file to disk."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from fastapi import Request

from ridged.api.bodies import content_encoding, hold, limited, media_type
from ridged.api.multipart import FileField
from ridged.errors import UnsupportedMediaType
from ridged.schemas.limits import Limits
from ridged.store.home import needing_room

_FORM = "multipart/form-data"
_FORM_BYTES = 2**16  # room for a form's boundaries and headers
_BATCH_BYTES = 2**22  # to hand every chunk to a thread would cost more than to write it


@dataclass(frozen=True)
class Spool:
    path: Path  # alone in a scratch folder, where the caller may put more
    size: int
    sha256: str
    name: str | None


@asynccontextmanager
async def spooled(request: Request) -> AsyncIterator[Spool]:
    """The raw body, or the form's field `file`, in a file that lasts as long as the block."""
    # One thread takes the steps in order, so that clearing up comes last whatever goes wrong.
    thread, cleanup = ThreadPoolExecutor(1, "spool"), ExitStack()
    in_thread = partial(asyncio.get_running_loop().run_in_executor, thread)
    try:
        with needing_room():
            writer = await in_thread(_Writer, request, cleanup)
            await _receive(request, writer, partial(in_thread, writer.write))
            yield await in_thread(writer.finish)
    finally:
        cleared = in_thread(cleanup.close)
        thread.shutdown(wait=False)
        await asyncio.shield(cleared)


async def _receive(
    request: Request, writer: _Writer, write: Callable[[list[bytes]], asyncio.Future[None]]
) -> None:
    """Each batch is hashed and written while the next arrives."""
    batch: list[bytes] = []
    size, received, writing = 0, 0, write([])
    try:
        async for chunk in limited(request, writer.check_body):
            batch.append(chunk)
            hold(request, min(received := received + len(chunk), 3 * _BATCH_BYTES))
            if (size := size + len(chunk)) >= _BATCH_BYTES:
                await writing
                writing, batch, size = write(batch), [], 0
    finally:
        await writing
    await write(batch)


class _Writer:
    def __init__(self, request: Request, cleanup: ExitStack) -> None:
        is_form = media_type(request) == _FORM
        _check_encoding(request, is_form)
        self._form = FileField(request.headers["content-type"], self._keep) if is_form else None
        self._limits: Limits = request.state.limits
        self._size, self._digest = 0, hashlib.sha256()
        self._path: Path = cleanup.enter_context(request.state.store.scratch()) / "upload"
        self._file = self._path.open("wb")
        cleanup.callback(_abandon, self._file)

    def check_body(self, size: int) -> None:
        self._check_file(size - _FORM_BYTES if self._form else size)

    def write(self, chunks: list[bytes]) -> None:
        (self._form.write if self._form else self._keep)(b"".join(chunks))

    def finish(self) -> Spool:
        if self._form:
            self._form.finish()
        self._file.close()
        name = self._form.file_name if self._form else None
        return Spool(self._path, self._size, self._digest.hexdigest(), name)

    def _keep(self, data: bytes | memoryview) -> None:
        self._size += len(data)
        self._check_file(self._size)
        self._digest.update(data)
        self._file.write(data)

    def _check_file(self, size: int) -> None:
        self._limits.check("max_file_bytes", size, "bytes", "Send fewer rows or columns.")


def _check_encoding(request: Request, is_form: bool) -> None:
    """A file in gzip is known by its content, so the header is of no further use."""
    if content_encoding(request) not in (("identity",) if is_form else ("identity", "gzip")):
        raise UnsupportedMediaType(
            "Send the file as it is or in gzip. In a form, compress the file and not the form."
        )


def _abandon(file: BinaryIO) -> None:
    with suppress(OSError):  # closing tries once more to write what did not fit
        file.close()
