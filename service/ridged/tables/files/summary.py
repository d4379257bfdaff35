"""Report how a file was read."""

from collections import Counter

from ridged.tables.files.conversion import Conversion
from ridged.tables.files.findings import findings
from ridged.tables.files.kinds import MARKERS, Kind
from ridged.tables.files.options import DecimalMark, Format, Reading
from ridged.tables.files.plan import check_names_exist


def summarise(done: Conversion, file_format: Format, *, compressed: bool) -> Reading:
    grid, options = done.grid, done.options
    check_names_exist(done.plan, options)
    markers = MARKERS if options.missing_markers is None else options.missing_markers
    return Reading(
        file_format,
        compressed,
        done.tally.rows,
        done.typed.fields(),
        [*grid.notices, *grid.late_notices, *findings(done)],
        separator=grid.separator,
        decimal=_decimal(done) if file_format == "csv" else done.plan.decimal,
        encoding=grid.encoding,
        header_row=grid.header_row,
        footer_rows=grid.footer_rows,
        sheet=grid.sheet,
        day_first=_day_first(done),
        missing_markers=list(markers),
        types=dict(options.types) if options.types else None,
    )


def _decimal(done: Conversion) -> DecimalMark:
    """That of most columns, if they disagree."""
    marks = Counter(column.decimal for column in done.plan.of_type("numeric"))
    return done.plan.decimal or ("," if marks[","] > marks["."] else ".")


def _day_first(done: Conversion) -> bool | None:
    """That of the first column in which it matters."""
    ordered = [Kind.DAY_FIRST, Kind.MONTH_FIRST, Kind.AMBIGUOUS_DATE]
    for column in done.plan.of_type("datetime"):
        if done.tally.counts[column.position, ordered].any():
            return column.order == "day"
    return done.options.day_first
