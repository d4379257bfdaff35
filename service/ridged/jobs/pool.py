"""The server's side of the worker processes."""

import asyncio
import socket
from collections.abc import Sequence
from functools import partial

import msgspec

from ridged.errors import Relayed, WorkerLost
from ridged.jobs import frames, nursery
from ridged.jobs.worker import serve
from ridged.operations.replies import Reply
from ridged.schemas.limits import Limits
from ridged.store.records import Location

_BUFFER_BYTES = 2**22


class _Worker:
    def __init__(self, limits: Limits, location: Location) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            for end in (self._channel, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
            self._process = nursery.CONTEXT.Process(target=serve, args=(theirs, limits, location))
            self._process.start()
        self._channel.setblocking(False)

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    async def ask(self, call: frames.Call, chunks: Sequence[bytes]) -> tuple[bytearray, bytearray]:
        send = asyncio.get_running_loop().sock_sendall
        await send(self._channel, frames.opening(call, sum(map(len, chunks))))
        for chunk in chunks:
            await send(self._channel, chunk)
        head_length, body_length = frames.PREFIX.unpack(await self._receive(frames.PREFIX.size))
        return await self._receive(head_length), await self._receive(body_length)

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self._channel.close()

    async def _receive(self, length: int) -> bytearray:
        received = bytearray(length)
        rest = memoryview(received)
        while rest:
            if not (count := await asyncio.get_running_loop().sock_recv_into(self._channel, rest)):
                raise ConnectionResetError
            rest = rest[count:]
        return received


class Pool:
    """Long-lived workers. Cancelling a call kills its worker, and a new one takes its place."""

    def __init__(self, size: int, limits: Limits, location: Location) -> None:
        nursery.start()
        self._start = partial(_Worker, limits, location)
        self._workers = {self._start() for _ in range(size)}
        self._idle: asyncio.LifoQueue[_Worker] = asyncio.LifoQueue()  # the warmest first
        for worker in self._workers:
            self._idle.put_nowait(worker)

    async def run(self, call: frames.Call, chunks: Sequence[bytes] = ()) -> Reply:
        worker = await self._idle.get()
        try:
            worker = worker if worker.alive else self._replace(worker)
            head, answer = await worker.ask(call, chunks)
        except asyncio.CancelledError:
            worker = self._replace(worker)
            raise
        except ConnectionError:
            worker = self._replace(worker)
            raise WorkerLost(
                "The process that ran this request died, perhaps for want of memory. "
                "Try again; if that fails too, send fewer rows, columns or λ."
            ) from None
        finally:
            self._idle.put_nowait(worker)
        outcome = msgspec.json.decode(head, type=frames.Outcome)
        if outcome.failure:
            raise Relayed(*outcome.failure)
        return Reply(memoryview(answer), outcome.media_type, outcome.headers)

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()

    def _replace(self, worker: _Worker) -> _Worker:
        worker.kill()
        replacement = self._start()
        self._workers ^= {worker, replacement}
        return replacement
