"""All the workers of one server, or of one `ridged worker`."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from ridged.jobs import nursery
from ridged.jobs.logs import log
from ridged.jobs.memory import Memory
from ridged.jobs.pool import Pool
from ridged.jobs.runner import Runner
from ridged.schemas.limits import Limits
from ridged.store import Store

_MINUTE, _HOUR = 60, 3600
_SECONDS_BETWEEN_LOOKS_AT_COPIES = 5


class Crew:
    """Each kind of work has its own pool, so that none waits behind another."""

    def __init__(self, store: Store, limits: Limits, workers: int, job_workers: int) -> None:
        self.memory = Memory(limits.max_memory_bytes)
        sizes = {"calls": workers, "submissions": 1, "jobs": job_workers}
        self.pools = {
            name: Pool(size, limits, store.location, self.memory) for name, size in sizes.items()
        }
        self.runner = Runner(store.jobs, self.pools["jobs"], limits)
        age = limits.max_job_age_seconds
        self._chores: list[tuple[float, Callable[[], None]]] = [
            (min(age, _MINUTE), partial(store.jobs.expire, age))
        ]
        if store.location.blob_url:
            self._chores.append((_SECONDS_BETWEEN_LOOKS_AT_COPIES, store.tidy_copies))
            self._chores.append((_HOUR, store.datasets.sweep))

    @asynccontextmanager
    async def at_work(self) -> AsyncIterator[None]:
        """On leaving, running jobs go back to the queue."""
        nursery.start()
        self.pools["calls"].fill()
        runs = [self.runner.run_jobs() for _ in range(self.pools["jobs"].size)]
        chores = [self.memory.watch(), *(_every(*chore) for chore in self._chores)]
        duties = [asyncio.create_task(duty) for duty in (*runs, *chores)]
        try:
            yield
        finally:
            for duty in duties:
                duty.cancel()
            await asyncio.wait(duties)
            for pool in self.pools.values():
                pool.close()


async def _every(seconds: float, chore: Callable[[], None]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await asyncio.to_thread(chore)
        except Exception:
            log("store unreachable", failed=True)


async def run_jobs_until_stopped(store: Store, limits: Limits, workers: int) -> None:
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with Crew(store, limits, 0, workers).at_work():
        log("waiting for jobs", workers=workers)
        await stopped.wait()
