"""What every format is read as: named columns, whose cells come in blocks of rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ridged.compute.arrays import Floats
from ridged.notices import Notice
from ridged.tables.files.options import DecimalMark

BLOCK_CELLS, BLOCK_ROWS = 2_000_000, 200_000
EXACT_INTEGERS = 2**53  # beyond it, neighbouring integers share a float


@dataclass(frozen=True)
class Block:
    """A cell is its number if it has one, or else its text, or else blank."""

    numbers: Floats  # rows × columns: finite, or NaN
    texts: dict[int, pa.ChunkedArray]  # by column, in rising order

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]]) -> Block:
        columns = [pa.chunked_array([cells], pa.string()) for cells in zip(*rows, strict=True)]
        return cls(np.full((len(rows), len(columns)), np.nan), dict(enumerate(columns)))

    @classmethod
    def of_columns(
        cls, known: Floats, columns: Sequence[int], texts: dict[int, pa.ChunkedArray], width: int
    ) -> Block:
        """From the numbers of only some columns."""
        if len(columns) == width:
            return cls(known, texts)
        numbers = np.full((len(known), width), np.nan)
        numbers[:, columns] = known
        return cls(numbers, texts)


class Shortcut(NamedTuple):
    """The columns whose text is not needed, as long as it is plain numbers and these markers."""

    columns: Sequence[int] = ()
    decimal: DecimalMark | None = None  # None allows only integers
    markers: Sequence[str] = ()


@dataclass
class Grid:
    """A file that is open for reading. Its blocks can be read more than once."""

    names: list[str]  # as the file has them: some may be blank or repeated
    blocks: Callable[[Callable[[], Shortcut]], Iterator[Block]]
    notices: list[Notice] = field(default_factory=list)
    late_notices: list[Notice] = field(default_factory=list)  # set by reading the blocks
    categorical: Collection[int] = ()  # the columns that the file itself calls so
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    footer_rows: int | None = None

    @property
    def laid_out(self) -> bool:
        """Whether people arrange such files, so that an empty row is spacing and not a record."""
        return self.header_row is not None


def rows_per_block(width: int) -> int:
    """Each column of a block has a fixed cost, so wide tables get larger blocks."""
    rows = max(BLOCK_CELLS // width, min(256, 3 * BLOCK_CELLS // width))
    return max(1, min(BLOCK_ROWS, rows))


def in_batches[Item](rows: Iterable[Item], width: int) -> Iterator[Sequence[Item]]:
    """For rows of Python objects, which take several times the memory of a block."""
    return batched(rows, rows_per_block(width) // 4 + 1, strict=False)


def blank_blocks(rows: int, width: int) -> Iterator[Block]:
    return map(Block.of_rows, in_batches(repeat([""] * width, rows), width))


def as_matrix(table: pa.Table) -> Floats:
    """Columns of floats in row-major order, with NaN for null."""
    parts = [batch.to_tensor(null_to_nan=True).to_numpy() for batch in table.to_batches()]
    return np.concatenate(parts)
