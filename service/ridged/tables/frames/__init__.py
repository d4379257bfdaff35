"""Named columns, read the same way whichever form they arrived in."""

from ridged.tables.frames.base import Frame, Site, View
from ridged.tables.frames.inline import ColumnsFrame, RowsFrame
from ridged.tables.frames.matrix import MatrixFrame
from ridged.tables.frames.sparse import SparseFrame
from ridged.tables.frames.stored import StoredFrame
from ridged.tables.frames.streamed import StreamedFrame

__all__ = [
    "ColumnsFrame",
    "Frame",
    "MatrixFrame",
    "RowsFrame",
    "Site",
    "SparseFrame",
    "StoredFrame",
    "StreamedFrame",
    "View",
]
