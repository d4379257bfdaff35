"""Workbooks, Parquet and Arrow, and the files that are refused."""

import errno
import gzip
import io
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ridged.errors import RidgedError, TooLarge
from ridged.tables.files import ReadOptions, read_file
from ridged.tables.stored import NUMBERS, TEXTS
from ridged.tables.table import Typo

COLUMNS = {
    "x": [1.234, None, -2.5],
    "n": [1, 2, 3],
    "t": ["a", " a", None],
    "b": [True, False, None],
    "d": [date(2024, 1, 2), None, date(2024, 2, 1)],
}
READ = COLUMNS | {"t": ["a", "a", None], "d": ["2024-01-02", None, "2024-02-01"]}


def workbook(cells=(), **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for place in cells:
            sheet[place] = 1
    book.save(file)
    return file.getvalue()


def xlsx(columns):
    return workbook(data=[list(columns), *zip(*columns.values(), strict=True)])


def written_by(open_writer, **settings):
    def write(columns):
        table, file = pa.table(columns), io.BytesIO()
        with open_writer(file, table.schema, **settings) as writer:
            writer.write_table(table)
        return file.getvalue()

    return write


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


parquet = written_by(pq.ParquetWriter)
COLUMNAR = {
    "parquet": parquet,
    "arrow file": written_by(pa.ipc.new_file),
    "arrow stream": written_by(pa.ipc.new_stream),
    "arrow in zstd": written_by(
        pa.ipc.new_file, options=pa.ipc.IpcWriteOptions(compression="zstd")
    ),
}
WRITERS = COLUMNAR | {"xlsx": xlsx}


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_table(read, name, compressed):
    content = WRITERS[name](COLUMNS)
    result = read(gzip.compress(content) if compressed else content)
    assert (result.columns, result.notices) == (READ, {})
    assert result.types == ["numeric", "numeric", "categorical", "boolean", "datetime"]
    assert (result.how.format, result.how.compressed) == (name.split()[0], compressed)


@pytest.mark.parametrize("name", WRITERS)
def test_a_decimal_comma_does_not_touch_stored_numbers(read, name):
    content = WRITERS[name]({"x": [1.234, 2.345], "y": ["1,5", "2,5"]})
    assert read(content).columns == {"x": [1.234, 2.345], "y": [1.5, 2.5]}


@pytest.mark.parametrize("name", COLUMNAR)
def test_late_oddities_in_stored_numbers(read, name):
    x, ids = np.arange(250_000.0), np.arange(250_000)
    x[[5, -2]], ids[-1] = [np.nan, np.inf], 2**53 + 1
    result = read(COLUMNAR[name]({"x": x, "id": ids, "y": -np.arange(250_000)}))
    assert (result.fields["x"].typo, result.fields["x"].missing) == (Typo(249_998, "inf"), 1)
    assert result.table.texts["id"][-1].as_py() == "9007199254740993"
    np.testing.assert_array_equal(result.table.numbers[:, 1], -np.arange(250_000))


@pytest.mark.parametrize("name", COLUMNAR)
def test_arrow_types(read, name):
    columns = {
        "price": [Decimal("0.10")],
        "half": pa.array(np.array([1.5], np.float16)),
        "wait": [timedelta(minutes=1)],
        "at": [datetime(2024, 1, 1, 0, 30, tzinfo=ZoneInfo("Europe/Oslo"))],
        "zip": pa.array(["020"]).dictionary_encode(),
        "nothing": [None],
        "list": [[1, 2]],
        "__index_level_0__": [7],
    }
    result = read(COLUMNAR[name](columns))
    values = [0.1, 1.5, 60, "2023-12-31T23:30:00+00:00", "020", None, "7"]
    assert [value for (value,) in result.columns.values()] == values
    assert '"list"' in result.notices["column_skipped"]


def test_a_sheet_with_a_title_a_margin_and_a_total(read):
    rows = [[], [None, "Sales"], [], [None, "shop", 2024], [None, "A", 1.5], [None, "B", "#N/A"]]
    result = read(workbook(data=[*rows, [None, "Total", 1.5]]))
    assert result.columns == {"shop": ["A", "B"], "2024": [1.5, None]}
    assert (result.how.header_row, result.how.footer_rows) == (4, 1)


def test_an_error_cell_is_a_typo(read):
    assert read(xlsx({"x": [1, "#DIV/0!", 2]})).fields["x"].typo == Typo(1, "#DIV/0!")


def test_the_first_sheet_with_a_table_is_read(read, refusal):
    content = workbook(empty=[], cover=[["Hello"]], one=[["a", "b"], [1, 2]], two=[["c"], [3]])
    first = read(content)
    assert (first.how.sheet, '"two"' in first.notices["other_sheets"]) == ("one", True)
    assert read(content, sheet="two").columns == {"c": [3]}
    assert '"two"' in refusal(content, sheet="three")


REFUSED = {
    "empty": (b"", "empty"),
    "blank": (b" \n\n", "empty"),
    "header only": (b"a,b\n", "no rows"),
    "empty workbook": (workbook(data=[]), "empty"),
    "parquet without rows": (parquet({"a": pa.array([], pa.int8())}), "no rows"),
    "zip": (zipped(data="a,b\n1,2\n"), "zip"),
    "pdf": (b"%PDF-1.7\n", "PDF"),
    "xls": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "xls workbook"),
    "json": (b'[{"a": 1},\n{"a": 2}]', "JSON"),
    "json lines": (b'{"a": 1}\n{"a": 2}\n', "JSON"),
    "html": (b"<!DOCTYPE html>\n<html>", "HTML"),
    "binary": (np.random.default_rng(0).bytes(4000), "binary"),
    "gzip twice": (gzip.compress(gzip.compress(b"a\n1\n")), "twice"),
    "cut gzip": (gzip.compress(b"a,b\n1,2\n")[:-6], "cut short"),
    "open quote": (b'a,b\n1,"x\n2,y\n', "line 2"),
    "stray quotes": (b'a,b\n1,"x\n2,y\n3,"z\n', "line 2"),
    "long row": (b"a,b\n1,2\n3,4,5\n6,7\n", "line 3"),
} | {f"cut {name}": (write(COLUMNS)[:-30], "cut short") for name, write in WRITERS.items()}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause(refusal, content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize(
    "option",
    [
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"encoding": "ascii"},
        {"separator": "ab"},
        {"separator": '"'},
        {"header_row": 9},
        {"footer_rows": 9},
    ],
)
def test_an_option_that_cannot_hold_is_named(refusal, option):
    assert next(iter(option)) in refusal("é,b\n1,2\n", **option)


@pytest.mark.parametrize("name", [*WRITERS, "csv"])
def test_damage_raises_nothing_unexpected(read, name):
    content = WRITERS[name](COLUMNS) if name in WRITERS else b'a,b\n1.5,"x"\n2,y\n'
    random = np.random.default_rng(0)
    for _ in range(40):
        damaged = bytearray(content)
        damaged[random.integers(len(content))] = random.integers(256)
        with suppress(RidgedError):
            read(bytes(damaged), max_bytes=10**6, max_cells=10**6)


@pytest.mark.parametrize("name", [*WRITERS, "csv"])
def test_the_limit_on_cells_is_exact(read, refusal, name):
    columns = {"a": [1, 2, 3], "b": [4, 5, 6]}
    content = WRITERS[name](columns) if name in WRITERS else "a,b\n1,4\n2,5\n3,6\n"
    assert read(content, max_cells=6).columns == columns
    assert "RIDGED_MAX_CELLS" in refusal(content, TooLarge, max_cells=5)


BOMBS = {
    "gzip": lambda: gzip.compress(b"a\n" + b"1\n" * 10**6),
    "xlsx": lambda: xlsx({"t": ["a" * 30_000] * 100}),
    "parquet": lambda: parquet({"t": ["a" * 30_000] * 100}),
    "arrow": lambda: COLUMNAR["arrow in zstd"]({"x": np.zeros(10**6)}),
}


@pytest.mark.parametrize("make", BOMBS.values(), ids=BOMBS)
def test_a_small_file_may_not_unpack_past_the_limit(refusal, make):
    content = make()
    assert len(content) < 10**5
    assert "RIDGED_MAX_FILE_BYTES" in refusal(content, TooLarge, max_bytes=10**6)


@pytest.mark.parametrize("far", ["XFD1048576", "ZZ1000000"])
def test_a_far_away_cell_is_refused_before_loading(refusal, far):
    assert "RIDGED_MAX_CELLS" in refusal(workbook([far], data=[["a"], [1]]), TooLarge)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.parametrize("file", [NUMBERS, TEXTS])
def test_a_full_disk_is_not_blamed_on_the_file(tmp_path, file):
    source, folder = tmp_path / "upload", tmp_path / "table"
    source.write_bytes(parquet({"x": np.arange(9999.0), "t": ["a"] * 9999}))
    folder.mkdir()
    (folder / file).symlink_to("/dev/full")
    with pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
        read_file(source, folder, ReadOptions(), max_bytes=10**9, max_cells=10**9)


def test_the_parsers_are_not_imported_at_start():
    script = "import sys, ridged.schemas.reading, ridged.tables.stored; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    parsers = {"chardet", "clevercsv", "python_calamine"}
    parsers |= {"pyarrow.csv", "pyarrow.compute", "pyarrow.parquet"}
    assert parsers.isdisjoint(loaded)


@pytest.mark.parametrize("margin", [0, 2])
def test_a_cell_merged_downwards_holds_for_all_its_rows(read, margin):
    book, file = openpyxl.Workbook(), io.BytesIO()
    rows = [["shop", "rent", "n"], ["A", 5, 1], [None, None, 2], [None, 6, 3], [None, 7, 4]]
    for row in [[], *rows, ["B", None, 5]]:
        book.active.append([None] * margin + row)
    for column, top, bottom in [(1, 3, 5), (2, 3, 4), (1, 7, 9), (9, 3, 4)]:
        book.active.merge_cells(None, top, column + margin, bottom, column + margin)
    book.save(file)
    columns = read(file.getvalue()).columns
    assert columns["shop"] == ["A", "A", "A", None, "B"]
    assert columns["rent"] == [5, 5, 6, 7, None]
