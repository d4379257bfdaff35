"""From a file as someone saved it to a stored table of typed columns."""

from ridged.tables.files.options import Reading, ReadOptions
from ridged.tables.files.reader import read_file

__all__ = ["ReadOptions", "Reading", "read_file"]
