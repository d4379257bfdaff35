"""Measure an Arrow file before it is read, since pyarrow unpacks a whole batch at once.

Each compressed buffer starts with its unpacked length. Where the buffers lie is in a message's
metadata, a flatbuffer that pyarrow does not expose. The slots are those of Arrow's Message.fbs.
"""

from contextlib import suppress
from struct import error as StructError
from struct import unpack_from

import pyarrow as pa

from ridged.tables.files.limits import Limits

FILE_MAGIC = b"ARROW1\0\0"
_MESSAGE_HEADER, _DICTIONARY_DATA, _BATCH_BUFFERS, _BATCH_COMPRESSION = 2, 1, 2, 3


def check_unpacked_size(content: pa.Buffer, limits: Limits) -> None:
    start = len(FILE_MAGIC) if content[:8].to_pybytes() == FILE_MAGIC else 0
    size = 0
    # Whether the file is damaged is for the reader to say, which may go by the footer instead.
    with suppress(pa.ArrowException, OSError, StructError):
        for message in pa.ipc.MessageReader.open_stream(content[start:]):
            if message.type != "schema":
                limits.check_bytes(size := size + _unpacked_size(message))


def _unpacked_size(message: pa.Message) -> int:
    metadata, body = message.metadata.to_pybytes(), message.body
    batch = _child(metadata, _followed(metadata, 0), _MESSAGE_HEADER)
    if message.type == "dictionary":
        batch = _child(metadata, batch, _DICTIONARY_DATA)
    if body is None or not _child(metadata, batch, _BATCH_COMPRESSION):
        return 0
    vector = _child(metadata, batch, _BATCH_BUFFERS)
    (count,) = unpack_from("<I", metadata, vector)
    buffers = (unpack_from("<qq", metadata, vector + 4 + 16 * index) for index in range(count))
    return sum(max(0, unpack_from("<q", body, offset)[0]) for offset, length in buffers if length)


def _child(metadata: bytes, table: int, slot: int) -> int:
    """Where a table's slot points, or 0 if it is not set."""
    slots, entry = table - unpack_from("<i", metadata, table)[0], 4 + 2 * slot
    if entry >= unpack_from("<H", metadata, slots)[0]:
        return 0
    (offset,) = unpack_from("<H", metadata, slots + entry)
    return _followed(metadata, table + offset) if offset else 0


def _followed(metadata: bytes, position: int) -> int:
    return position + int(unpack_from("<I", metadata, position)[0])
