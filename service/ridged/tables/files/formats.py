"""Tell what a file is by its first bytes, and take it out of gzip."""

import gzip
import re
import zlib
from pathlib import Path

from ridged.errors import UnreadableFile
from ridged.tables.files.limits import Limits
from ridged.tables.files.options import Format

_GZIP = b"\x1f\x8b"
_BLOCK = 1 << 20

_READ: dict[Format, bytes] = {
    "xlsx": rb"PK(\x03\x04|\x05\x06)",
    "parquet": rb"PAR1[\x00-\x08\x15-\x1f]",
    "arrow": rb"ARROW1\x00|\xff\xff\xff\xff",
}
_TEXT = rb"(?:\xef\xbb\xbf)?\s*"
_REFUSED = {
    "a PDF document": rb"%PDF-",
    "an xls workbook, or one with a password": rb"\xd0\xcf\x11\xe0",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "an SQLite database": rb"SQLite format 3",
    "a tar archive": rb"(?s).{257}ustar[\x00 ]",
    "compressed twice, or by something other than gzip": (
        _GZIP + rb"|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a"
    ),
    "JSON": _TEXT + rb'(\{\s*["}]|\[\s*[\[{\]]|\[\s*[-\d"][^\]]*(\]\s*)?\Z)',
    "HTML or XML": _TEXT + rb"(?i:<(\?xml|!doctype|!--|html|head|body|table|div|meta)[\s>])",
}


def unsupported(what: str) -> UnreadableFile:
    return UnreadableFile(
        f"The file is {what}. Send the table as CSV, xlsx, Parquet or Arrow IPC, plain or in gzip."
    )


def damaged(what: str) -> UnreadableFile:
    return UnreadableFile(f"The {what} is damaged or cut short. Save it again and send all of it.")


def format_of(path: Path) -> Format:
    start = _start(path)
    for name, signature in _READ.items():
        if re.match(signature, start):
            return name
    for what, signature in _REFUSED.items():
        if re.match(signature, start):
            raise unsupported(what)
    return "csv"


def is_gzip(path: Path) -> bool:
    return _start(path).startswith(_GZIP)


def gunzip(source: Path, target: Path, limits: Limits) -> Path:
    try:
        with gzip.open(source) as packed, target.open("wb") as unpacked:
            while block := packed.read(_BLOCK):
                limits.check_bytes(packed.tell())
                unpacked.write(block)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise damaged("gzip file") from error
    return target


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)
