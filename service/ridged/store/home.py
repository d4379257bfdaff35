"""The service's folder, which several servers may share.

Who is still at work in it is told by `flock`, which the kernel releases however a process ends.
"""

import errno
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from ridged.errors import StorageFull
from ridged.store.records import is_id, new_id

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PRIVATE = 0o700
_RESERVE_BYTES = 2**18


class Home:
    def __init__(self, path: str) -> None:
        self.path = Path(path)
        self.database = self.path / "ridged.db"
        self.datasets = self.path / "datasets"
        self.copies = self.path / "copies"
        self._scratch = self.path / "scratch"
        self._reserve = self.path / "reserve"

    def create(self) -> None:
        """A folder that was there keeps its permissions, so each thing in it is private too."""
        for folder in (self.path, self.datasets, self.copies, self._scratch):
            folder.mkdir(_PRIVATE, parents=True, exist_ok=True)
        sync(self.path.parent, self.path)

    def alone(self, *, wait: bool = True) -> AbstractContextManager[None]:
        """Wait until nothing is `unswept` and no other server is starting, and keep it so."""
        return _locked(self._scratch, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))

    def unswept(self) -> AbstractContextManager[None]:
        """For a step that, halfway through, looks like a leftover to a server that is starting."""
        return _locked(self._scratch, fcntl.LOCK_SH)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        folder = self._scratch / new_id("tmp")
        with needing_room(), ExitStack() as stack:
            with self.unswept():
                folder.mkdir(_PRIVATE)
                stack.enter_context(_locked(folder, fcntl.LOCK_EX))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            yield folder

    def hold_reserve(self) -> None:
        """Set some room aside, since even a deletion has to be written down."""
        with suppress(OSError):
            self._reserve.touch(0o600)
            if self._reserve.stat().st_size < _RESERVE_BYTES:
                self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))  # zeros may take no room

    def release_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)

    def sweep(self) -> None:
        """Remove the scratch folders of processes that died. The caller is `alone`."""
        for folder in self._scratch.iterdir():
            if is_id("tmp", folder.name):
                in_use_or_gone = suppress(BlockingIOError, FileNotFoundError)
                with in_use_or_gone, _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(folder, ignore_errors=True)


def sync(*paths: Path) -> None:
    """Have files' contents, or folders' entries, survive a loss of power."""
    for path in paths:
        with _opened(path) as descriptor:
            os.fsync(descriptor)


@contextmanager
def needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise no_room() from error
        raise


def no_room() -> StorageFull:
    return StorageFull(
        "The server's disk has no room for this, and nothing was stored. "
        "Delete datasets that you no longer need, or give RIDGED_HOME more space."
    )


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, mode)
        yield


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
