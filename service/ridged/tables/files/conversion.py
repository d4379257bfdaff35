"""Store a grid as a typed table, in bounded memory and nearly always in one pass.

The first block suggests a plan, which is followed while every cell is tallied. If the whole tally
calls for another plan, as after a late typo, the grid is read again under that one.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ridged.errors import UnreadableFile
from ridged.tables.files.cells import Cells, blank_out, judge
from ridged.tables.files.grid import Block, Grid, Shortcut, blank_blocks
from ridged.tables.files.limits import Limits
from ridged.tables.files.options import ReadOptions
from ridged.tables.files.plan import Plan, decide
from ridged.tables.files.tally import Tally
from ridged.tables.files.typed import TypedColumns
from ridged.tables.stored import appending


@dataclass(frozen=True)
class Conversion:
    grid: Grid
    options: ReadOptions
    tally: Tally
    plan: Plan
    typed: TypedColumns
    empty_rows: int  # left out, with data below them


def convert(grid: Grid, folder: Path, options: ReadOptions, limits: Limits) -> Conversion:
    """Write the rows into the folder."""
    plan = None
    # Only through the shortcut can a plan sway the tally, so two passes without it must agree.
    for hurried in (True, True, False, False):
        reading = _Pass(grid, options, limits, hurried=hurried)
        typed = reading.write(folder, plan)
        plan = decide(grid, reading.tally, options)
        if plan.columns == typed.plan.columns:
            return Conversion(grid, options, reading.tally, plan, typed, reading.empty_rows)
    raise AssertionError("the plan did not settle")


class _Pass:
    """One reading of all the rows."""

    def __init__(self, grid: Grid, options: ReadOptions, limits: Limits, *, hurried: bool) -> None:
        self.grid, self.options, self.limits, self.hurried = grid, options, limits, hurried
        self.tally = Tally(len(grid.names))
        self.empty_rows = 0
        self._plan: Plan | None = None

    def write(self, folder: Path, plan: Plan | None) -> TypedColumns:
        self._plan, typed = plan, None
        with ExitStack() as files:
            for cells in self._tallied_cells():
                if typed is None:
                    self._plan = plan or decide(self.grid, self.tally, self.options)
                    typed = TypedColumns(self._plan, len(self.grid.names))
                    text_names = [column.name for column in typed.with_text]
                    append = files.enter_context(appending(folder, text_names))
                append(*typed.convert(cells))
        if typed is None:
            raise UnreadableFile(
                "The file has column names and no rows of data. Send one with both; "
                "if its only line is data, set header_row=0."
            )
        return typed

    def _tallied_cells(self) -> Iterator[Cells]:
        for cells in self._filled_rows():
            if self.options.missing_markers:
                blank_out(cells, self.options.missing_markers)
            self.tally.add(cells)
            width = int(np.count_nonzero(self.tally.counts[:, 1:].any(axis=1)))
            self.limits.check_shape(self.tally.rows, max(width, sum(map(bool, self.grid.names))))
            yield cells

    def _filled_rows(self) -> Iterator[Cells]:
        """Empty rows are left out, except above data to predict for, whose rows must line up."""
        waiting = 0  # empty rows with nothing below them so far
        for block in self.grid.blocks(self._shortcut):
            cells = self._judge(block)
            kept = ~(cells.empty_rows() & self.grid.laid_out)
            if not kept.any():
                waiting += cells.rows
                continue
            end = int(np.flatnonzero(kept)[-1]) + 1
            if self.options.expected_types is None:
                self.empty_rows += waiting + end - int(kept.sum())
            else:
                kept[:end] = True
                yield from map(self._judge, blank_blocks(waiting, len(self.grid.names)))
            waiting = cells.rows - end
            yield cells if kept.all() else cells.take(kept)

    def _judge(self, block: Block) -> Cells:
        return judge(block, usual_markers=self.options.missing_markers is None)

    def _shortcut(self) -> Shortcut:
        plan = self._plan
        if plan is None or not self.hurried:
            return Shortcut()
        decimal = plan.decimal or ("." if self.grid.separator == "," else None)
        plain = [
            column.position
            for column in plan.columns
            if not column.keeps_text
            and column.decimal == (decimal or ".")
            and column.position not in self.tally.symbols
        ]
        # A marker must be tallied once, since text columns go by those that numbers use.
        markers = self.options.missing_markers or self.tally.markers_in(
            np.isin(np.arange(len(self.grid.names)), plain)
        )
        return Shortcut(plain, decimal, markers)
