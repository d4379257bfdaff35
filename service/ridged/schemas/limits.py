"""The most that one request, one owner and all callers together may ask for."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from ridged.errors import TooLarge
from ridged.schemas.base import Answer

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def _memory() -> int:
    """The machine's, or the container's if that is less."""
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_text()))
    return min(sizes)


class Limits(Answer):
    """Each is set by the environment variable RIDGED_ and its name in capitals."""

    max_body_bytes: PositiveInt = 2**29
    """The size of a request's body."""
    max_file_bytes: PositiveInt = 2**33
    """The size of an uploaded file, also once it is unpacked."""
    max_nesting: PositiveInt = 16
    """How deeply its arrays and objects nest."""
    max_cells: PositiveInt = 100_000_000
    """Rows × columns that one call holds in memory."""
    max_dataset_cells: PositiveInt = 1_000_000_000
    """Rows × columns of an uploaded dataset."""
    max_mapped_bytes: PositiveInt = 2**28
    """The size from which a tall dataset is read in pieces, and not held in memory."""
    max_lambdas: PositiveInt = 10_000
    """The length of a λ grid."""
    max_answer_numbers: PositiveInt = 25_000_000
    """The numbers in an answer."""
    max_work: PositiveFloat = 3e13
    """The estimated floating-point operations. The default is several minutes on two cores."""
    max_memory_bytes: PositiveInt = Field(default_factory=lambda: _memory() * 6 // 10)
    """What all busy workers may use together. The default is 60% of the memory."""
    max_buffered_bytes: PositiveInt = Field(default_factory=lambda: _memory() // 10)
    """The bodies that the server holds at once. The default is 10% of the memory."""
    max_queued_requests: NonNegativeInt = 256
    """The calls that wait for a worker."""
    max_wait_seconds: PositiveFloat = 60.0
    """How long a call waits for a worker, or for memory."""
    max_stored_bytes: PositiveInt = 2**36
    """One owner's datasets, models and jobs."""
    max_queued_jobs: PositiveInt = 1000
    """One owner's unfinished jobs."""
    max_job_attempts: PositiveInt = 3
    """How often a job's process may die before the job fails."""
    max_job_age_seconds: float = Field(7 * 86_400.0, gt=0, le=1e10)
    """How long a job is kept once it has ended."""

    def small(self) -> Limits:
        """For work that is to take about a millisecond."""
        return self.model_copy(update={"max_cells": min(self.max_cells, 100_000)})

    def check(self, limit: str, amount: float, what: str, remedy: str) -> None:
        most = getattr(self, limit)
        if amount > most:
            form = ".2g" if isinstance(most, float) else ","
            raise TooLarge(
                f"The request reaches {amount:{form}} {what}, and the limit is {most:{form}}. "
                f"{remedy} The server's setting is RIDGED_{limit.upper()}."
            )
