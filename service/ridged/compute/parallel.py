"""One pool of threads, with BLAS held at one thread beneath it.

NumPy and SciPy each bring an OpenBLAS, and their own pools fight for the cores. Work is cut up
without regard to the number of threads and combined in order, so answers do not depend on it.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context

import scipy.linalg  # noqa: F401  (loads the second OpenBLAS, so that it is limited too)
from threadpoolctl import threadpool_limits

from ridged.compute.progress import counted

_THREADS = os.cpu_count() or 1
# Below this many floating-point operations a task, waiting for the GIL costs what threads gain.
_WORTH_A_THREAD = 4e6

_pool = ThreadPoolExecutor(_THREADS, thread_name_prefix="ridged-compute")
_serial = ContextVar("serial", default=False)
threadpool_limits(1, user_api="blas")


def serially[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    """For a thread that is already one of many: whatever it would spread, it does itself."""
    outer = _serial.set(True)
    try:
        return function(item)
    finally:
        _serial.reset(outer)


def spread[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], *, flops: float
) -> Iterator[Result]:
    """`map` over the pool, in order. `flops` is roughly the cost of one item."""
    function = counted(function, flops)
    if _serial.get() or len(items) < 2 or flops < _WORTH_A_THREAD:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            # The context carries NumPy's error state.
            pending.append(_pool.submit(copy_context().run, serially, function, item))
            if len(pending) > 4 * _THREADS:  # bounds the results held at once
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
