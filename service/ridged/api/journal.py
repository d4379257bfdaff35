"""The record of requests: counts for the metrics, and lines for the log."""

import asyncio
import sys
import time
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.types import Scope

from ridged.jobs import logs

BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 60, 300)

_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE"}
_FLUSH_SECONDS = 0.1
_SETTLE_SECONDS = 2
_MOST_LINES = 50_000  # if nobody reads the log, the oldest are dropped
_WHOLE_WRITE_BYTES = 4096  # what a pipe takes without letting a worker's line in between

Labels = tuple[str, str, int]  # method, route, status


class Timings:
    def __init__(self) -> None:
        self.counts, self.seconds = [0] * (len(BOUNDS) + 1), 0.0


class Journal:
    """A route's template stands for its path, so nothing that a caller named is recorded."""

    def __init__(self, *, logged: bool) -> None:
        self.timings: defaultdict[Labels, Timings] = defaultdict(Timings)
        self._lines: deque[bytes] = deque(maxlen=_MOST_LINES)
        self._logged = logged
        self.unfinished = 0

    def record(
        self, scope: Scope, status: int, seconds: float, request_id: str, owner: str | None
    ) -> None:
        self.unfinished -= 1
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = scope["route"].path if "route" in scope else "other"
        timings = self.timings[method, route, status]
        timings.counts[bisect_left(BOUNDS, seconds)] += 1
        timings.seconds += seconds
        if self._logged:
            fields = {
                "request_id": request_id,
                "owner": owner,
                "method": method,
                "route": route,
                "status": status,
                "seconds": int(seconds * 1e6) / 1e6,
            }
            self._lines.append(logs.line(time.time(), "info", "request", fields))

    async def settle(self) -> None:
        """Give requests that a shutdown has cancelled a moment to clear up and say so."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        while self.unfinished and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    @asynccontextmanager
    async def flushing(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._flush_often())
        try:
            yield
        finally:
            task.cancel()
            self._flush()

    async def _flush_often(self) -> None:
        while True:
            await asyncio.sleep(_FLUSH_SECONDS)
            if self._lines:
                await asyncio.to_thread(self._flush)

    def _flush(self) -> None:
        batch = b""
        with suppress(IndexError):
            while line := self._lines.popleft():
                if len(batch) + len(line) > _WHOLE_WRITE_BYTES:
                    _write(batch)
                    batch = b""
                batch += line
        if batch:
            _write(batch)


def _write(lines: bytes) -> None:
    with suppress(OSError):  # a log that is full or closed is no reason to stop serving
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()
