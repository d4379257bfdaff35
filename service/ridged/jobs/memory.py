"""Share one budget of memory among the workers.

Calls wait until their estimates fit. Estimates can be wrong, so what the workers really use is
watched too, and the largest is stopped before the kernel would choose a victim of its own.
"""

import asyncio
from contextlib import suppress
from typing import Protocol

from ridged.errors import Overloaded, RidgedError, TooLarge, WorkerLost

_WATCH_SECONDS = 0.1


class Holder(Protocol):
    @property
    def pid(self) -> int | None: ...

    def stop(self, reason: RidgedError) -> None: ...


class Memory:
    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._claims: dict[Holder, int] = {}
        self._waiting: set[Holder] = set()
        self._freed = asyncio.Event()

    @property
    def claimed(self) -> int:
        return sum(self._claims.values())

    def enter(self, holder: Holder) -> None:
        self._claims[holder] = 0

    def leave(self, holder: Holder) -> None:
        if self._claims.pop(holder, 0):
            self._freed.set()

    async def claim(self, holder: Holder, size: int) -> None:
        """Wait until the holder can have `size` in all. One past the budget runs alone."""
        held = self._claims[holder]
        size = max(held, min(size, self._budget))
        self._waiting.add(holder)
        try:
            while self.claimed - held + size > self._budget:
                if held and all(each in self._waiting for each, own in self._claims.items() if own):
                    raise Overloaded("Other calls have the memory that this one needs.")  # deadlock
                self._freed.clear()
                await self._freed.wait()
        finally:
            self._waiting.remove(holder)
        self._claims[holder] = size

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            used = {holder: resident_bytes(holder.pid) for holder in self._claims}
            if sum(used.values()) > self._budget:
                largest = max(used, key=used.__getitem__)
                largest.stop(self._verdict(used[largest]))

    def _verdict(self, used: int) -> RidgedError:
        if used <= self._budget:
            return WorkerLost("The server ran short of memory, and stopped this call. Try again.")
        return TooLarge(
            f"The request needs more than the {self._budget:,} bytes of memory allowed. Send fewer "
            "rows, columns or λ. The server's setting is RIDGED_MAX_MEMORY_BYTES."
        )


def resident_bytes(pid: int | None) -> int:
    """Mapped files are left out, since the kernel can take their pages back."""
    import psutil

    with suppress(psutil.Error):
        memory = psutil.Process(pid).memory_info()
        return int(memory.rss - getattr(memory, "shared", 0))
    return 0
