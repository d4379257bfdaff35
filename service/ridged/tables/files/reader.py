from pathlib import Path

from ridged.tables.files.options import Reading, ReadOptions


def read_file(
    source: Path, folder: Path, options: ReadOptions, *, max_bytes: int, max_cells: int
) -> Reading:
    raise NotImplementedError
