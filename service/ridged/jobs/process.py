"""The server's side of one worker process."""

import asyncio
import socket
from collections.abc import Iterable
from contextlib import suppress

from ridged.errors import RidgedError
from ridged.jobs import frames, nursery
from ridged.jobs.worker import serve
from ridged.schemas.limits import Limits
from ridged.store.records import Location

_BUFFER_BYTES = 2**22


class Worker:
    def __init__(self, limits: Limits, location: Location) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            for end in (self._channel, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
            self._process = nursery.CONTEXT.Process(target=serve, args=(theirs, limits, location))
            self._process.start()
        self._channel.setblocking(False)
        self.pid = self._process.pid
        self.stopped_for: RidgedError | None = None
        self.busy_until = 0.0  # an estimate, on the event loop's clock

    @property
    def alive(self) -> bool:
        """An idle worker sends nothing, and the kernel closes a dead one's end."""
        try:
            self._channel.recv(1)
        except BlockingIOError:
            return self.stopped_for is None
        except ConnectionError:
            pass
        return False

    async def send(self, pieces: Iterable[frames.Bytes]) -> None:
        for piece in pieces:
            await asyncio.get_running_loop().sock_sendall(self._channel, piece)

    async def receive(self) -> tuple[frames.Need | frames.Progress | frames.Outcome, memoryview]:
        head_length, body_length = frames.PREFIX.unpack(await self._read(frames.PREFIX.size))
        rest = await self._read(head_length + body_length)
        return frames.from_worker(rest[:head_length]), rest[head_length:]

    def stop(self, reason: RidgedError) -> None:
        """Whoever waits for its answer gets `reason`."""
        self.stopped_for = reason
        self._process.kill()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self._channel.close()

    async def _read(self, length: int) -> memoryview:
        rest = received = memoryview(bytearray(length))
        if length <= frames.SHORT_BYTES:
            with suppress(BlockingIOError):
                rest = rest[self._channel.recv_into(rest) :]
        while rest:
            if not (count := await asyncio.get_running_loop().sock_recv_into(self._channel, rest)):
                raise ConnectionResetError
            rest = rest[count:]
        return received
