"""Read a file of any known format into a stored table.

Modules that load a parser are imported on first use, so that the server starts quickly.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from ridged.tables.files.formats import format_of, gunzip, is_gzip
from ridged.tables.files.grid import Grid
from ridged.tables.files.limits import Limits
from ridged.tables.files.options import Format, Reading, ReadOptions


def read_file(
    source: Path,
    folder: Path,
    options: ReadOptions,
    *,
    max_bytes: int,
    max_cells: int,
    max_dataset_cells: int | None = None,
) -> Reading:
    """Fill an empty folder. After an error, what it holds is of no use."""
    from ridged.tables.files.conversion import convert
    from ridged.tables.files.summary import summarise
    from ridged.tables.stored import write_fields

    limits, compressed = Limits(max_bytes, max_cells), is_gzip(source)
    with TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        path = gunzip(source, scratch / "unpacked", limits) if compressed else source
        limits.check_bytes(path.stat().st_size)
        file_format = format_of(path)
        if max_dataset_cells and file_format != "xlsx":  # a workbook is read into memory whole
            limits = Limits(max_bytes, max_dataset_cells, "RIDGED_MAX_DATASET_CELLS")
        done = convert(_open(path, file_format, scratch, options, limits), folder, options, limits)
    reading = summarise(done, file_format, compressed=compressed)
    write_fields(reading.fields, reading.rows, folder)
    return reading


def _open(
    path: Path, file_format: Format, scratch: Path, options: ReadOptions, limits: Limits
) -> Grid:
    if file_format == "csv":
        from ridged.tables.files.delimited import open_delimited

        return open_delimited(path, scratch, options, limits)
    if file_format == "xlsx":
        from ridged.tables.files.workbook import open_workbook

        return open_workbook(path, options, limits)
    from ridged.tables.files.columnar import open_arrow, open_parquet

    return open_parquet(path, limits) if file_format == "parquet" else open_arrow(path, limits)
