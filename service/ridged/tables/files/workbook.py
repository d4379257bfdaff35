"""One sheet of an xlsx workbook as a grid."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum
from python_calamine import SheetVisibleEnum as Visibility

from ridged.errors import RidgedError, UnreadableFile, quoted
from ridged.notices import Notice
from ridged.tables.columns import listed
from ridged.tables.files.formats import damaged
from ridged.tables.files.grid import EXACT_INTEGERS, Block, Grid, in_batches
from ridged.tables.files.layout import HEAD_ROWS, Row, find_footer, find_layout, footer_notices
from ridged.tables.files.limits import Limits
from ridged.tables.files.options import ReadOptions
from ridged.tables.files.workbook_size import check_workbook

Record = tuple[int, Sequence[object]]  # a row's number, from 1, and its cells


def open_workbook(path: Path, options: ReadOptions, limits: Limits) -> Grid:
    with _refusing_damage():
        check_workbook(path, limits)
        # Given a path, calamine would go by the name's extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet, notices = _choose_sheet(workbook, options.sheet)
        first = max(1, options.header_row or 1)
        head = islice(filter(_holds_anything, _records(sheet, first)), HEAD_ROWS)
        layout = find_layout(list(map(_as_row, head)), options)
        tail = deque(_records(sheet, layout.first_line), HEAD_ROWS)
    footer = find_footer(list(map(_as_row, tail)), layout, options)
    end = footer[0].line if footer else math.inf

    def blocks(_: object) -> Iterator[Block]:
        records = _unmerged(_records(sheet, layout.first_line), sheet)
        rows = (cells for line, cells in records if line < end)
        for some in in_batches(rows, len(layout.names)):
            texts = Block.of_rows([list(map(_text, cells)) for cells in some]).texts
            yield Block(np.array([list(map(_number, cells)) for cells in some]), texts)

    return Grid(
        layout.names,
        blocks,
        [*notices, *layout.notices, *footer_notices(footer, options)],
        sheet=sheet.name,
        header_row=layout.header_row,
        footer_rows=len(footer),
    )


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except RidgedError, MemoryError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise damaged("workbook or zip archive") from error


def _choose_sheet(
    workbook: CalamineWorkbook, wanted: str | None
) -> tuple[CalamineSheet, list[Notice]]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sorted(sheets, key=lambda s: s.visible != Visibility.Visible)]
    if wanted is not None:
        if wanted not in names:
            raise UnreadableFile(
                f"The workbook has no sheet {quoted(wanted)}. Set sheet to one of {listed(names)}."
            )
        return _load(workbook, wanted), []
    filled = [sheet for name in names if (sheet := _load(workbook, name)).start]
    if not filled:
        raise UnreadableFile("The workbook is empty. Send one with column names and rows of data.")
    # A cover sheet has a single row or column, and is read only if no other has more.
    chosen = max(filled, key=lambda sheet: min(sheet.height, sheet.width, 2))
    others = [sheet.name for sheet in filled if sheet is not chosen]
    message = f"Sheet {quoted(chosen.name)} was read. For another, set sheet to {listed(others)}."
    return chosen, [Notice("other_sheets", message, count=len(others))] if others else []


def _load(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=True)


def _records(sheet: CalamineSheet, first: int) -> Iterator[Record]:
    rows = sheet.iter_rows(preserve_errors=True) if sheet.start else iter(())
    return islice(enumerate(rows, 1), first - 1, None)


def _unmerged(records: Iterator[Record], sheet: CalamineSheet) -> Iterator[Record]:
    """A cell that is merged downwards is stored in its first row alone, and holds for all."""
    starting = defaultdict[int, dict[int, int]](dict)  # by line and column, the last line
    margin = sheet.start[1] if sheet.start else 0
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if top < bottom and 0 <= left - margin < sheet.width:
            starting[top + 1][left - margin] = bottom + 1
    held: dict[int, tuple[int, object]] = {}  # by column, the last line and the cell
    for line, cells in records:
        if held := {column: own for column, own in held.items() if line <= own[0]}:
            cells = [held[at][1] if at in held else cell for at, cell in enumerate(cells)]
        held |= {column: (last, cells[column]) for column, last in starting.get(line, {}).items()}
        yield line, cells


def _holds_anything(record: Record) -> bool:
    return any(cell != "" for cell in record[1])


def _as_row(record: Record) -> Row:
    return Row(record[0], list(map(_text, record[1])))


def _number(cell: object) -> float:
    match cell:
        case timedelta():
            return cell.total_seconds()
        case float() | int() if not isinstance(cell, bool) and math.isfinite(cell):
            return float(cell)
    return math.nan


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).lower()
        case float() if cell.is_integer() and abs(cell) < EXACT_INTEGERS:
            return str(int(cell))
        case timedelta():
            return _text(cell.total_seconds())
        case CellError():
            return cell.value
    return str(cell)
