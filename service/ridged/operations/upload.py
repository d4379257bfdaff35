"""Convert an uploaded file to a table. The server, which owns both paths, then keeps the table."""

from pathlib import Path

from ridged.operations.context import Context
from ridged.operations.replies import Reply
from ridged.schemas import wire
from ridged.schemas.datasets import Conversion
from ridged.schemas.reading import ReadAs, ReadQuery
from ridged.store.home import needing_room
from ridged.tables.files import read_file


def run(query: bytes, context: Context) -> Reply:
    with needing_room():
        reading = read_file(
            Path(context.arguments["file"]),
            Path(context.arguments["folder"]),
            ReadQuery.model_validate_json(query).options(),
            max_bytes=context.limits.max_file_bytes,
            max_cells=context.limits.max_cells,
            max_dataset_cells=context.limits.max_dataset_cells,
        )
    conversion = {
        "rows": reading.rows,
        "column_count": len(reading.fields),
        "read_as": ReadAs.model_validate(reading),
        "warnings": reading.notices,
    }
    return Reply(wire.encode(Conversion.model_validate(conversion)))
