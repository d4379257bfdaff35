"""Tables in an object store, as `<prefix>/<dataset id>/<file>`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import obstore.store
from obstore.exceptions import BaseError

from ridged.errors import NotReady, RidgedError
from ridged.store.blobs import LABEL
from ridged.store.copies import Copies
from ridged.store.home import Home
from ridged.tables.stored import FIELDS, NUMBERS, TEXTS, open_table
from ridged.tables.table import Table

if TYPE_CHECKING:
    from obstore.store import RetryConfig

# The client would ignore a password or a query, and look for other credentials.
_URL = re.compile(r"(s3://[\w.-]+|file://)(/[^?#]*)?")
_FILES = (FIELDS, NUMBERS, TEXTS)
# No lock reaches across machines, so only age tells a leftover from another server's upload.
_LONGEST_UPLOAD = timedelta(days=1)
_RETRIES: RetryConfig = {"max_retries": 4, "retry_timeout": timedelta(seconds=10)}
_PIECE_BYTES = 2**23  # the client allows a request 30 s, its body included
_MOST_PIECES = 10_000  # in one upload to S3


class Bucket:
    def __init__(self, home: Home, url: str, copies: Copies) -> None:
        if not _URL.fullmatch(url):
            raise RidgedError(
                "RIDGED_BLOB_URL must be as s3://bucket/prefix. The rest goes in "
                "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL."
            )
        self._home, self._copies = home, copies
        self._objects = obstore.store.from_url(url, retry_config=_RETRIES)

    def put(self, key: str, source: Path) -> None:
        for name in _FILES:
            piece = max(_PIECE_BYTES, (source / name).stat().st_size // _MOST_PIECES + 1)
            with _reaching(FileNotFoundError):
                self._objects.put(
                    f"{key}/{name}", source / name, chunk_size=piece, max_concurrency=4
                )
        self._copies.keep(key, source)

    def open(self, key: str) -> Table:
        if table := self._copies.open(key):
            return table
        with self._home.scratch() as scratch:
            (copy := scratch / key).mkdir()
            for name in _FILES:
                with (copy / name).open("wb") as file:
                    file.writelines(self._pieces(f"{key}/{name}"))
            table = open_table(copy)  # first, since a copy that is kept may go at any time
            self._copies.keep(key, copy)
        return table

    def delete(self, key: str) -> None:
        """If the bucket is away, the objects are left to a sweep."""
        self._copies.drop(key)
        with suppress(BaseError, FileNotFoundError):
            self._objects.delete([f"{key}/{name}" for name in _FILES])

    def settled(self) -> Iterable[str]:
        before = datetime.now(UTC) - _LONGEST_UPLOAD
        with _reaching(FileNotFoundError):
            items = (item for batch in self._objects.list() for item in batch)
            return {item["path"].split("/")[0] for item in items if item["last_modified"] < before}

    def label(self) -> str | None:
        with suppress(FileNotFoundError), _reaching():
            return bytes(self._objects.get(LABEL).bytes()).decode()
        return None

    def set_label(self, label: str) -> None:
        with _reaching(FileNotFoundError):
            self._objects.put(LABEL, label.encode())

    def _pieces(self, path: str) -> Iterator[memoryview]:
        with _reaching():
            size = self._objects.head(path)["size"]
            for start in range(0, size, _PIECE_BYTES):
                end = min(start + _PIECE_BYTES, size)
                yield memoryview(self._objects.get_range(path, start=start, end=end))


@contextmanager
def _reaching(*also: type[Exception]) -> Iterator[None]:
    """A missing bucket shows as a missing file. The client's messages may quote a key's id."""
    failures: tuple[type[Exception], ...] = (BaseError, *also)
    try:
        yield
    except failures:
        raise NotReady(
            "The object store does not answer, or refuses this server. Try again shortly. If it "
            "lasts, check the bucket and the server's settings RIDGED_BLOB_URL and AWS_*."
        ) from None
