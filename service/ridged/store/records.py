"""What the store takes and gives."""

import re
import secrets
import sys
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ridged.tables.table import Table

DEFAULT_OWNER = "local"  # of everything, on a service without keys


@dataclass(frozen=True)
class Location:
    home: str
    database_url: str | None = field(default=None, repr=False)  # by default, SQLite under `home`
    blob_url: str | None = field(default=None, repr=False)  # by default, a folder under `home`
    blob_cache_bytes: int = sys.maxsize  # for copies of what is at `blob_url`
    dask_scheduler: str | None = None  # of a cluster whose workers can read the blobs


class Idempotency(NamedTuple):
    """A creating call's `Idempotency-Key`, and a digest of what the call asked for."""

    key: str
    digest: str


class ModelRef(NamedTuple):
    id: str
    name: str | None
    version: int | None


@dataclass(frozen=True)
class Dataset:
    id: str
    table: Table
    sha256: str  # of the uploaded bytes
    read_as: dict[str, Any]


def new_id(prefix: str) -> str:
    """Ids sort by the time of their making, so the last id on a page is a cursor."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(6)}"


def is_id(prefix: str, text: str) -> bool:
    return re.fullmatch(prefix + "_[0-9a-f]{26}", text) is not None
