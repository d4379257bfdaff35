"""Tell the caller what was doubtful about the columns, and refuse what cannot be guessed."""

from collections import defaultdict
from collections.abc import Iterator

from ridged.errors import UnreadableFile, quoted
from ridged.notices import Notice, per_column
from ridged.tables.files.conversion import Conversion
from ridged.tables.files.dates import as_iso
from ridged.tables.files.kinds import MARKERS, Kind
from ridged.tables.files.plan import Column
from ridged.tables.table import Typo

_ORDINARY_LEVELS = ("None", "nil", "missing", "-", "--", "–", "—")
_MISFITS = {
    "numeric": (
        "not_a_number",
        "is not a finite number. The column cannot be used as numbers until that is corrected "
        "or listed in missing_markers",
    ),
    "datetime": (
        "not_a_date",
        "is not a date like the others and was read as missing. Correct it, or set day_first "
        "or the column's type",
    ),
    "boolean": ("not_a_boolean", "is neither true nor false and was read as missing. Correct it"),
}


def findings(done: Conversion) -> list[Notice]:
    checks = (_misfits, _decimal_marks, _date_orders, _huge_integers, _symbols, _levels, _names)
    notices = [
        notice for check in checks for column in done.plan.columns for notice in check(done, column)
    ]
    return [*_empty_rows(done), *_first_few(notices), *_markers_as_levels(done)]


def _first_few(notices: list[Notice]) -> Iterator[Notice]:
    """Of each code, so that a wide table does not get thousands."""
    by_code = defaultdict[str, list[Notice]](list)
    for notice in notices:
        by_code[notice.code].append(notice)
    for code, alike in by_code.items():
        worded = per_column(code, [(n.column or "", n.count) for n in alike], str)
        # The last of these stands for all the other columns, and names none.
        yield from (own if cut.column else cut for own, cut in zip(alike, worded, strict=False))


def _cell(column: Column, cell: Typo) -> str:
    return f"{quoted(cell.text)} in data row {cell.row + 1:,} of column {quoted(column.name)}"


def _misfits(done: Conversion, column: Column) -> Iterator[Notice]:
    if first := done.typed.first_misfit.get(column.position):
        code, complaint = _MISFITS[column.type]
        count = done.typed.misfits[column.position]
        yield Notice(code, f"{_cell(column, first)} {complaint}.", column.name, count)


def _decimal_marks(done: Conversion, column: Column) -> Iterator[Notice]:
    """Where 1.234 or 1,234 was read on slender evidence."""
    if column.type != "numeric" or done.options.decimal:
        return
    counts, separator = done.tally.counts[column.position], done.grid.separator
    shown = counts[Kind.COMMA if column.decimal == "," else Kind.POINT]
    for kind, mark in ((Kind.AMBIGUOUS_POINT, "."), (Kind.AMBIGUOUS_COMMA, ",")):
        if not (cell := done.tally.first.get((column.position, kind))):
            continue
        settled, thousands = shown or done.plan.decimal, mark != column.decimal
        if not settled and (thousands or separator == ";"):
            raise UnreadableFile(
                f"{_cell(column, cell)} may be a fraction or thousands, and nothing in the file "
                'settles which. Set decimal to the file\'s decimal mark, "." or ",".'
            )
        slender = shown < counts[kind] if thousands else not settled and separator != ","
        if slender:
            other = "," if column.decimal == "." else "."
            message = (
                f"{_cell(column, cell)} was read as {'thousands' if thousands else 'a fraction'}. "
                f'If that is wrong, set decimal to "{other}".'
            )
            yield Notice("ambiguous_number", message, column.name, int(counts[kind]))


def _date_orders(done: Conversion, column: Column) -> Iterator[Notice]:
    cell = done.tally.first.get((column.position, Kind.AMBIGUOUS_DATE))
    if not cell or column.type != "datetime" or done.options.day_first is not None:
        return
    counts = done.tally.counts[column.position]
    if done.plan.day_first is None and counts[Kind.DAY_FIRST] == counts[Kind.MONTH_FIRST]:
        message = (
            f"{_cell(column, cell)} was read as {as_iso(cell.text, column.order)}, though nothing "
            "in the file shows whether days or months come first. If that is wrong, set "
            f"day_first={quoted(column.order != 'day')}."
        )
        yield Notice("ambiguous_date", message, column.name, int(counts[Kind.AMBIGUOUS_DATE]))


def _huge_integers(done: Conversion, column: Column) -> Iterator[Notice]:
    if not (cell := done.tally.first.get((column.position, Kind.HUGE))):
        return
    if column.type == "numeric":
        outcome = "such values were rounded. To keep them apart, set its type to categorical"
    elif column.type == "categorical" and not column.declared:
        outcome = "the column was kept as text. To round it instead, set its type to numeric"
    else:
        return
    message = f"{_cell(column, cell)} has more digits than a 64-bit float holds, so {outcome}."
    count = int(done.tally.counts[column.position, Kind.HUGE])
    yield Notice("large_integers", message, column.name, count)


def _symbols(done: Conversion, column: Column) -> Iterator[Notice]:
    symbols = sorted(done.tally.symbols.get(column.position, set()) - {""})
    if symbols and column.type == "numeric":
        message = (
            f"The numbers in column {quoted(column.name)} were read as they are written, without "
            f"their {' and '.join(symbols[:5])}. Nothing was converted or divided."
        )
        yield Notice("symbols_removed", message, column.name)


def _levels(done: Conversion, column: Column) -> Iterator[Notice]:
    if column.type != "categorical":
        return
    levels = done.typed.levels[column.position]
    if pair := levels.alike():
        message = (
            f"Column {quoted(column.name)} has both {quoted(pair[0])} and {quoted(pair[1])}, "
            "which are two levels. If they mean the same, spell them alike."
        )
        yield Notice("similar_levels", message, column.name)
    if label := levels.subtotal():
        message = (
            f"Column {quoted(column.name)} holds {quoted(label)}, and such rows were read as data. "
            "If they sum up other rows, delete them from the file."
        )
        yield Notice("possible_subtotals", message, column.name)
    if not column.declared and (measure := levels.with_units()):
        message = (
            f"Column {quoted(column.name)} was read as text, since it holds values such as "
            f"{quoted(measure)}. To use it as numbers, take the units out of its cells."
        )
        yield Notice("numbers_with_units", message, column.name)


def _names(done: Conversion, column: Column) -> Iterator[Notice]:
    written = done.grid.names[column.position]
    expected = done.grid.header_row == 0 or (not written and column.type == "row_name")
    if written != column.name and not expected:
        fault = f"repeats the name {quoted(written)}" if written else "has no name"
        message = f"Column {column.position + 1:,} {fault}, so it is called {quoted(column.name)}."
        yield Notice("column_renamed", message, column.name)


def _empty_rows(done: Conversion) -> Iterator[Notice]:
    if count := done.empty_rows:
        message = f"Empty rows among the data were left out: {count:,}."
        yield Notice("empty_rows_skipped", message, count=count)


def _markers_as_levels(done: Conversion) -> Iterator[Notice]:
    columns = [column for column in done.plan.of_type("categorical") if not column.declared]
    for code, marker in enumerate(MARKERS, Kind.MARKER):
        holding = [column for column in columns if done.tally.counts[column.position, code]]
        if holding and marker not in (*_ORDINARY_LEVELS, *holding[0].markers):
            message = (
                f"{quoted(marker)} is a level in text columns such as {quoted(holding[0].name)}, "
                "since no numeric column uses it for a missing value. If it is one, list it in "
                "missing_markers."
            )
            yield Notice("marker_kept_as_level", message, holding[0].name)
