"""What the store takes and gives."""

from dataclasses import dataclass
from typing import NamedTuple

DEFAULT_OWNER = "local"  # of everything, on a service without keys


@dataclass(frozen=True)
class Location:
    home: str
    database_url: str | None = None  # by default, SQLite under `home`
    blob_url: str | None = None  # by default, a folder under `home`


class Idempotency(NamedTuple):
    """A creating call's `Idempotency-Key`, and a digest of what the call asked for."""

    key: str
    digest: str


class ModelRef(NamedTuple):
    id: str
    name: str | None
    version: int | None
