"""Decide whether a stored table is read in pieces, and by whom."""

from functools import partial

from ridged.compute.streamed import Source, is_tall
from ridged.operations.context import Context
from ridged.store.cluster import Cluster, StoredRows
from ridged.tables.stored import NUMBER, read_rows
from ridged.tables.table import Table


def source_of(table: Table, context: Context) -> Source | None:
    """None for a table that is to be mapped whole."""
    (rows, columns), location = table.numbers.shape, context.store.location
    if not (table.file and columns and is_tall(rows, columns)):
        return None
    cluster = None
    if location.dask_scheduler:
        folder = table.file.parents[1]  # laid out as the bucket is
        key = table.file.relative_to(folder).as_posix()
        stored = StoredRows(location.blob_url or folder.absolute().as_uri(), key, columns)
        cluster = Cluster(location.dask_scheduler, stored)
    most_held = context.limits.max_mapped_bytes // NUMBER.itemsize
    source = Source(rows, columns, partial(read_rows, table), most_held, cluster)
    return None if source.holds(rows, columns) else source
