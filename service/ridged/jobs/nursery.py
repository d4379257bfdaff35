"""The process that imports the numerical code once, and forks each worker in milliseconds."""

import multiprocessing
import os
from multiprocessing import forkserver

CONTEXT = multiprocessing.get_context("forkserver")

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # compute.parallel brings its own threads
    # glibc would give each block's arrays back to the kernel, and fault them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}


def start() -> None:
    """Returns at once. The sooner it is called, the more of its importing overlaps the server's."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    CONTEXT.set_forkserver_preload(["ridged.jobs.preload"])
    forkserver.ensure_running()
