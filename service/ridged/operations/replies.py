"""An answer as it goes out."""

from collections.abc import Mapping
from typing import NamedTuple

JSON = "application/json"


class Reply(NamedTuple):
    body: bytes | memoryview
    media_type: str = JSON
    headers: Mapping[str, str] = {}
