"""Read a clean CSV file."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from ridged.errors import TooLarge, UnreadableFile
from ridged.tables.files.options import Reading, ReadOptions
from ridged.tables.stored import write_table
from ridged.tables.table import ColumnType, Field, Table


def read_file(
    source: Path, folder: Path, options: ReadOptions, *, max_bytes: int, max_cells: int
) -> Reading:
    from pyarrow import compute, csv

    separator, wanted = options.separator or ",", {**(options.expected_types or {})}
    wanted |= options.types or {}
    as_text = {name: pa.string() for name, kind in wanted.items() if kind == "categorical"}
    try:
        cells = csv.read_csv(
            source,
            parse_options=csv.ParseOptions(delimiter=separator),
            convert_options=csv.ConvertOptions(column_types=as_text),
        )
    except ValueError as error:
        raise UnreadableFile("The file is not a table. Save it as CSV.") from error
    if not cells.num_rows:
        raise UnreadableFile("The file has no rows below its header. Send a file with data.")
    if cells.num_rows * cells.num_columns > max_cells:
        raise TooLarge(f"The table has over {max_cells:,} cells. Raise RIDGED_MAX_CELLS.")
    fields, numbers, texts = [], [], {}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        whole = pa.types.is_integer(column.type)
        if name and (whole or pa.types.is_floating(column.type)):
            numbers.append(column.to_numpy().astype(float))
            fields.append(Field(name, "numeric", column.null_count, whole))
            continue
        kind: ColumnType = "boolean" if pa.types.is_boolean(column.type) else "categorical"
        text = compute.utf8_trim_whitespace(column.cast(pa.string()))
        texts[name or "row"] = text = compute.if_else(compute.equal(text, ""), None, text)
        fields.append(Field(name or "row", kind if name else "row_name", text.null_count))
    matrix = np.array(numbers).reshape(len(numbers), cells.num_rows).T
    write_table(Table(fields, matrix, pa.table(texts)), folder)
    return Reading("csv", False, cells.num_rows, fields, [], separator, ".", "utf-8", 1)
