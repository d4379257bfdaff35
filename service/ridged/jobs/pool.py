"""Long-lived workers, and the bounded queue in front of them."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from ridged.errors import Overloaded, Relayed, WorkerLost
from ridged.jobs import frames
from ridged.jobs.memory import Memory
from ridged.jobs.process import Worker
from ridged.operations.replies import Reply
from ridged.schemas.limits import Limits
from ridged.store.records import Location

_FLOPS_PER_SECOND = 1e11  # on the fast side, so that a wrong estimate queues a call, not refuses it
_BYTES_PER_BODY_BYTE = 8  # to parse JSON


class Pool:
    """Cancelling a call kills its worker. Another is forked when one is next needed."""

    def __init__(self, size: int, limits: Limits, location: Location, memory: Memory) -> None:
        self.size, self.waiting = size, 0
        self.busy: set[Worker] = set()
        self._limits, self._location, self._memory = limits, location, memory
        self._idle: list[Worker] = []  # the warmest last
        self._places = asyncio.Semaphore(size)

    def fill(self) -> None:
        self._idle = [Worker(self._limits, self._location) for _ in range(self.size)]

    def close(self) -> None:
        for worker in (*self._idle, *self.busy):
            worker.close()
        self._idle.clear()
        self.busy.clear()

    async def run(
        self,
        call: frames.Call,
        chunks: Sequence[bytes] = (),
        *,
        size: int = 0,
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> Reply:
        """`size` is that of a body which the worker fetches for itself."""
        await (self._queue() if self._places.locked() else self._places.acquire())
        worker, sound = None, False
        try:
            worker = self._take()
            await self._reserve(worker, _BYTES_PER_BODY_BYTE * (size + sum(map(len, chunks))))
            await worker.send(frames.message(call, chunks))
            outcome, answer = await self._follow(worker, on_progress)
            sound = True
        except ConnectionError, EOFError:
            raise (worker and worker.stopped_for) or WorkerLost(
                "The process that ran this request died, perhaps for want of memory. "
                "Try again; if that fails too, send fewer rows, columns or λ."
            ) from None
        finally:
            self._places.release()
            if worker in self.busy:
                self._give_back(worker, sound)
        if outcome.failure:
            raise Relayed.of(outcome.failure)
        return Reply(answer, outcome.media_type, outcome.headers)

    async def _queue(self) -> None:
        now, patience = asyncio.get_running_loop().time(), self._limits.max_wait_seconds
        ends = [worker.busy_until for worker in self.busy]
        wait = min(ends) - now if len(ends) == self.size else 0
        if self.waiting < self._limits.max_queued_requests and wait <= patience:
            self.waiting += 1
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(patience):
                        await self._places.acquire()
                    return
            finally:
                self.waiting -= 1
        raise Overloaded("All workers are busy, and the queue for them is too long.", wait)

    def _take(self) -> Worker:
        while self._idle and not self._idle[-1].alive:
            self._idle.pop().close()
        worker = self._idle.pop() if self._idle else Worker(self._limits, self._location)
        worker.busy_until = 0
        self.busy.add(worker)
        self._memory.enter(worker)
        return worker

    def _give_back(self, worker: Worker, sound: bool) -> None:
        self.busy.remove(worker)
        self._memory.leave(worker)
        if sound:
            self._idle.append(worker)
        else:
            worker.close()

    async def _follow(
        self, worker: Worker, on_progress: Callable[[float], None]
    ) -> tuple[frames.Outcome, memoryview]:
        while True:
            match await worker.receive():
                case frames.Outcome() as outcome, answer:
                    return outcome, answer
                case frames.Progress(share), _:
                    on_progress(share)
                case frames.Need(memory, flops), _:
                    await self._reserve(worker, memory)
                    now = asyncio.get_running_loop().time()
                    worker.busy_until = now + flops / _FLOPS_PER_SECOND
                    await worker.send([frames.GO_AHEAD])

    async def _reserve(self, worker: Worker, memory: int) -> None:
        if memory > frames.FREE_BYTES:
            try:
                async with asyncio.timeout(self._limits.max_wait_seconds):
                    await self._memory.claim(worker, memory)
            except TimeoutError:
                raise Overloaded("Other calls have the memory that this one needs.") from None
