"""Take jobs from the queue, and see each through a worker."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ridged.errors import JobAbandoned, NotReady, Overloaded, RidgedError, WorkerLost
from ridged.jobs.frames import Call
from ridged.jobs.logs import log
from ridged.jobs.pool import Pool
from ridged.schemas.limits import Limits
from ridged.store.jobs import Jobs, Lease

_BEAT_SECONDS = 0.5  # between looks at the queue, and between renewals, which notice a cancellation


class Runner:
    def __init__(self, jobs: Jobs, pool: Pool, limits: Limits) -> None:
        self._jobs, self._pool, self._limits = jobs, pool, limits
        self._submitted = asyncio.Event()

    def wake(self) -> None:
        self._submitted.set()

    async def run_jobs(self) -> None:
        """One at a time, until it is cancelled."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_BEAT_SECONDS):
                    await self._submitted.wait()
            self._submitted.clear()
            try:
                while lease := await asyncio.to_thread(self._jobs.claim):
                    await self._attempt(lease)
            except Exception:  # the store is away or full; the lease lapses, and nothing is lost
                log("job queue unreachable", failed=True)

    async def _attempt(self, lease: Lease) -> None:
        outcome = "ended"
        try:
            if lease.attempts > (most := self._limits.max_job_attempts):
                await asyncio.to_thread(
                    self._jobs.release, lease, counted=False, error=_abandoned(most)
                )
                outcome = JobAbandoned.code
            else:
                await self._hold(lease)
        except asyncio.CancelledError:  # the process is shutting down
            with suppress(RidgedError):  # if the store is away or full, the lease lapses instead
                await asyncio.to_thread(self._jobs.release, lease, counted=False)
            raise
        except RidgedError as error:
            await _record(self._after(error, lease))
            outcome = error.code
        log("job", job_id=lease.job_id, owner=lease.owner, attempt=lease.attempts, outcome=outcome)

    def _after(self, error: RidgedError, lease: Lease) -> Callable[[], None]:
        """What becomes of a job whose attempt ended in `error`."""
        if error.code == NotReady.code:
            return partial(self._jobs.postpone, lease)
        if isinstance(error, WorkerLost | Overloaded):
            return partial(self._jobs.release, lease, counted=isinstance(error, WorkerLost))
        return partial(self._jobs.release, lease, counted=True, error=error)

    async def _hold(self, lease: Lease) -> None:
        """Renew the lease while the worker runs, and stop the worker if it is lost."""
        progress = 0.0

        def note(share: float) -> None:
            nonlocal progress
            progress = max(progress, share)

        call = Call("run job", lease._asdict(), owner=lease.owner, request_id=lease.job_id)
        work = asyncio.create_task(self._pool.run(call, size=lease.size, on_progress=note))
        try:
            while not (await asyncio.wait([work], timeout=_BEAT_SECONDS))[0]:
                with suppress(NotReady):  # the lease may still be ours when the database is back
                    if not await asyncio.to_thread(self._jobs.renew, lease, progress):
                        return
            work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)


async def _record(change: Callable[[], None]) -> None:
    """Wait for the database if it is away, since a lease that lapses counts as a death."""
    while True:
        with suppress(NotReady):
            return await asyncio.to_thread(change)
        await asyncio.sleep(_BEAT_SECONDS)


def _abandoned(attempts: int) -> JobAbandoned:
    return JobAbandoned(
        f"The process that ran this job died on each of {attempts} attempts, perhaps for want of "
        "memory. Submit it with fewer rows, columns or λ."
    )
