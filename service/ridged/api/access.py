"""Who is calling, and whether they may.

Without keys, web pages must be kept from driving the service. A page can send requests to loopback,
but its browser then names it in `Origin`. It can also point its own domain at loopback to read the
answers, but then that domain is the `Host`. With keys neither helps it, since it has no key.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from hashlib import sha256

from ridged.errors import ForeignOrigin, Unauthorized, quoted
from ridged.store.records import DEFAULT_OWNER

Headers = dict[bytes, bytes]

GUARDED = ("/v1/", "/metrics")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PORT = re.compile(r":\d*$")


class ByKey:
    def __init__(self, owners_by_key: Mapping[str, str]) -> None:
        # Looking up a digest takes a time that says nothing about the key.
        self._owners = {sha256(key.encode()).digest(): own for key, own in owners_by_key.items()}

    def owner(self, path: str, headers: Headers) -> str | None:
        if not path.startswith(GUARDED):
            return None
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise Unauthorized(
                "This call needs a key. Send the header Authorization: Bearer <key>."
            )
        if owner := self._owners.get(sha256(key.strip()).digest()):
            return owner
        raise Unauthorized("This key is not known. Send one of those in RIDGED_API_KEYS.")


class ByOrigin:
    def __init__(self, hosts: Iterable[str]) -> None:
        names = map(str.lower, [*_LOOPBACK, *hosts])
        self._hosts = {f"[{host}]" if ":" in host else host for host in names}
        self._check = lru_cache(64)(self._check_afresh)

    def owner(self, path: str, headers: Headers) -> str | None:
        self._check(headers.get(b"host", b""), headers.get(b"origin"))
        return DEFAULT_OWNER

    def _check_afresh(self, host: bytes, origin: bytes | None) -> None:
        host = host.lower()
        if (name := _PORT.sub("", host.decode("latin-1"))) not in self._hosts:
            raise ForeignOrigin(
                f"This service does not answer to the host {quoted(name)}. Call it as localhost, "
                "or add the name to RIDGED_ALLOWED_HOSTS."
            )
        if origin is not None and origin.lower() not in (b"http://" + host, b"https://" + host):
            raise ForeignOrigin(
                "Pages from other origins may not call this service. Call it from a program."
            )
