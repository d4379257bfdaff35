"""Run the passes over a stored table on a Dask cluster, whose workers read their own rows.

Dask is imported on first use, since it is an extra.
"""

import io
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from typing import Any

import numpy as np
import obstore.store
from obstore.exceptions import BaseError

from ridged.compute.arrays import Floats
from ridged.compute.parallel import serially
from ridged.compute.progress import counted
from ridged.compute.streamed import Read
from ridged.errors import NotReady
from ridged.tables.stored import NUMBER

_CONNECT_SECONDS = 3
_PATIENCE_SECONDS = 10  # with no worker at all
_READ_PATIENCE = timedelta(seconds=10)
_TASKS_PER_THREAD = 3  # sent ahead
_LEAST_PACKED = 64  # values

_clients: dict[str, Any] = {}
_connecting = threading.Lock()


@dataclass(frozen=True)
class StoredRows:
    """A table's numbers, by byte range."""

    store_url: str
    key: str
    columns: int

    def __call__(self, first: int, stop: int) -> Floats:
        size = self.columns * NUMBER.itemsize
        try:
            data = _objects(self.store_url).get_range(self.key, start=first * size, end=stop * size)
        except (OSError, BaseError) as error:  # its message may quote the URL
            raise NotReady(
                f"A Dask worker cannot read the dataset ({type(error).__name__}). Unless it was "
                "just deleted, give every worker the store: the bucket of RIDGED_BLOB_URL with its "
                "credentials, or else the folder RIDGED_HOME at the same path."
            ) from None
        return np.frombuffer(bytearray(data), NUMBER).reshape(stop - first, self.columns)


@dataclass(frozen=True)
class Cluster:
    address: str
    rows: StoredRows

    def __call__[Item, Result](
        self, task: Callable[[Item], Callable[[Read], Result]], items: Sequence[Item], flops: float
    ) -> Iterator[Result]:
        pending: deque[Any] = deque()  # Dask cancels a task when its future is dropped
        with _naming_failures():
            client = _client(self.address)
            ahead = _TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1)
            result: Callable[[Any], Result] = counted(partial(_result, client), flops)
            for item in items:
                packed = _packed(partial(_run, task(item), self.rows, np.geterr()))
                # The scheduler unpickles the function, and this one needs nothing of ours there.
                pending.append(client.submit(lambda own: pickle.loads(own)(), packed, pure=False))
                if len(pending) > ahead:
                    yield result(pending.popleft())
            while pending:
                yield result(pending.popleft())


@cache
def _objects(url: str) -> obstore.store.ObjectStore:
    return obstore.store.from_url(url, retry_config={"retry_timeout": _READ_PATIENCE})


def _run[Result](task: Callable[[Read], Result], read: Read, errors: Any) -> Result:
    with np.errstate(**errors):
        return serially(task, read)


def _client(address: str) -> Any:
    from distributed import Client

    with _connecting:
        if address not in _clients or _clients[address].status != "running":
            options = {"timeout": _CONNECT_SECONDS, "set_as_default": False}
            try:
                _clients[address] = Client(address, **options)  # type: ignore[no-untyped-call]
            except ValueError:
                raise NotReady("RIDGED_DASK_SCHEDULER must be as tcp://host:8786.") from None
        return _clients[address]


def _result(client: Any, future: Any) -> Any:
    """Dask itself runs a lost worker's tasks again, but would wait for ever for a first worker."""
    while True:
        try:
            return future.result(timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            if not client.nthreads():
                raise NotReady(
                    "The Dask cluster has no worker. Start one, and try again."
                ) from None


@contextmanager
def _naming_failures() -> Iterator[None]:
    try:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
    except ImportError:
        raise NotReady(
            "RIDGED_DASK_SCHEDULER is set, but Dask is not installed. Install ridged[cluster]."
        ) from None
    try:
        yield
    except KilledWorker, ImportError:
        raise NotReady(
            "The Dask workers fail on this work. See their logs: each needs this release of "
            "ridged, and memory for a few pieces of the table."
        ) from None
    except OSError, CancelledError, ClosedClientError:
        raise NotReady(
            "The Dask scheduler cannot be reached. Start it, or correct RIDGED_DASK_SCHEDULER. "
            "Without that setting, the service computes by itself."
        ) from None


def _packed(task: object) -> bytes:
    """Pickled, with each vector as short as its values allow: most are row numbers, ones, zeros,
    classes or folds."""
    from cloudpickle import Pickler

    class Packer(Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            return _shortened(value) or super().reducer_override(value)

    Packer(file := io.BytesIO()).dump(task)
    return file.getvalue()


def _shortened(value: Any) -> tuple[Callable[..., Any], tuple[Any, ...]] | None:
    if not (isinstance(value, np.ndarray) and value.ndim == 1 and len(value) >= _LEAST_PACKED):
        return None
    if (value == value[0]).all():
        return np.full, (len(value), value[0], value.dtype)
    if value.dtype == np.intp and (np.diff(value) == 1).all():
        return np.arange, (value[0], value[-1] + 1)
    if value.itemsize > 1 and ((small := value.astype(np.uint8)) == value).all():
        return np.asarray, (small, value.dtype)
    return None
