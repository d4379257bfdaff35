"""Turn the bytes of a text file into UTF-8 with line feeds."""

import codecs
import re
import shutil
from pathlib import Path

import chardet

from ridged.errors import UnreadableFile, quoted
from ridged.notices import Notice
from ridged.tables.files.formats import unsupported

_SAMPLE = 1 << 16
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What spreadsheets write. A table has too few words to choose well among more.
_CANDIDATES = (*_UNICODE, "ascii", "cp1252", "cp1251", "cp932", "cp949", "gb18030")
_LONE_RETURN = re.compile(rb"\r[^\n]")


def encoding_of(path: Path) -> str:
    found = chardet.detect(_telling_part(path), include_encodings=_CANDIDATES, compat_names=False)
    if found["encoding"] is None:
        raise unsupported("binary data, or text in an encoding that needs the option `encoding`")
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def guess_notices(encoding: str) -> list[Notice]:
    message = (
        f"The file is not in Unicode, and was read as {encoding}. "
        "If names or levels look wrong, set encoding."
    )
    return [] if encoding in _UNICODE else [Notice("encoding_guessed", message)]


def as_utf8(path: Path, encoding: str, copy: Path) -> Path:
    """The file itself if it will do."""
    try:
        with path.open("rb") as file:
            old_mac = _LONE_RETURN.search(file.read(_SAMPLE))
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig") and not old_mac:
            return path
        with path.open(encoding=encoding) as text, copy.open("w", encoding="utf-8") as target:
            shutil.copyfileobj(text, target, 1 << 20)
    except UnicodeError as error:
        raise undecodable(encoding) from error
    except (LookupError, ValueError) as error:
        raise UnreadableFile(
            f"{quoted(encoding)} is not a known encoding. Use one such as utf-8, cp1252 or utf-16."
        ) from error
    return copy


def undecodable(encoding: str) -> UnreadableFile:
    return UnreadableFile(
        f"The file is not all valid {quoted(encoding)}. "
        "Set encoding to the one it was saved in, or save it again as UTF-8."
    )


def _telling_part(path: Path) -> bytes:
    """The first stretch with anything but ASCII in it, since the only accent may come late."""
    with path.open("rb") as file:
        first = part = file.read(_SAMPLE)
        while part and part.isascii():
            part = file.read(_SAMPLE)
        return part + file.read(_SAMPLE) if part else first
