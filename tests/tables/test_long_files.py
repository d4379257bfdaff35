"""Files that are read in many pieces: a late cell counts as much as an early one."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ridged.tables.files import delimited, grid, layout
from ridged.tables.table import Typo

ROWS, LATE = 1000, 700


@pytest.fixture(autouse=True, scope="module")
def small_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "BLOCK_ROWS", 40)
        patch.setattr(delimited, "TAIL_BYTES", 64)
        patch.setattr(delimited, "HEAD_ROWS", layout.HEAD_ROWS // 20)
        yield


def with_late(line, usual="1,2,a", header="x,y,t"):
    return "\n".join([header, *[usual] * LATE, line, *[usual] * (ROWS - LATE - 1)]) + "\n"


def test_a_late_fraction(read):
    result = read(with_late("1.5,2,a"))
    assert (result.columns["x"][LATE], result.fields["x"].whole) == (1.5, False)


@pytest.mark.parametrize("typo", ["12..5", "inf", "1e999", "0x10", "nan(1)"])
def test_a_late_typo(read, typo):
    result = read(with_late(f"{typo},2,a"))
    assert result.fields["x"].typo == Typo(LATE, typo)
    assert result.table.texts["x"].to_pylist() == ["1"] * LATE + [typo] + ["1"] * (ROWS - LATE - 1)


def test_a_late_long_integer(read):
    assert read(with_late("9007199254740993,2,a")).columns["x"][LATE] == "9007199254740993"


def test_a_late_marker_among_numbers_settles_the_text_columns(read):
    assert read(with_late("NA,2,a", usual="1,2,NA")).fields["t"].missing == ROWS - 1


def test_a_late_decimal_comma_settles_earlier_thousands(read):
    result = read(with_late("1.234;0,5", usual="1.234;2", header="x;y"))
    assert set(result.columns["x"]) == {1234}


def test_a_late_ambiguous_number_is_refused(refusal):
    assert f"data row {LATE + 1}" in refusal(with_late("1.234;2", usual="1;2", header="x;y"))


def test_a_late_repeat_makes_names_levels(read):
    names = [f"n{row},1" for row in range(ROWS)]
    assert read("\n".join(["t,x", *names])).types[0] == "row_name"
    assert read("\n".join(["t,x", *names, "n0,1"])).types[0] == "categorical"


def test_a_column_that_starts_late(read):
    assert read(with_late("1,2,b", usual="1,2,")).columns["t"][LATE] == "b"


def test_a_row_of_markers_is_a_row_and_an_empty_one_is_not(read):
    content = "x,y\n1,NA\n" + "1,2\n" * 300 + "NA,NA\n" + "1,2\n" * 300 + ",\n" + "1,2\n" * 300
    assert read(content).how.rows == 902


def test_rows_to_predict_for_keep_their_places(read):
    content = "x\n" + "1\n" * 100 + "\n" * 200 + "2\n" * 100 + "\n" * 3
    result = read(content, expected_types={"x": "numeric"})
    assert result.columns["x"] == [1] * 100 + [None] * 200 + [2] * 100


def test_late_ragged_rows_are_named_by_line(read, refusal):
    assert f"Line {LATE + 2}" in read(with_late("1,2")).notices["short_rows"]
    assert f"line {LATE + 2}" in refusal(with_late("1,2,a,b"))
    assert f"line {LATE + 2}" in refusal(with_late('1,2,"a'))


def test_a_footer_after_many_pieces(read):
    result = read(with_late("1,2,a") + "\nSource: us\n")
    assert (result.how.rows, result.how.footer_rows) == (ROWS, 1)


def test_a_wide_file(read):
    matrix = np.random.default_rng(0).normal(size=(30, 3000))
    file = io.StringIO()
    header = ",".join(f"c{column}" for column in range(3000))
    np.savetxt(file, matrix, delimiter=",", header=header, comments="")
    np.testing.assert_array_equal(read(file.getvalue()).table.numbers, matrix)


NUMBERS = st.none() | st.floats(allow_nan=False, allow_infinity=False)
WORDS = st.text("abé ,;|\t\n\"'", max_size=6).map(lambda text: f"w{text}w")


@given(
    rows=st.lists(st.tuples(st.integers(-999, 999), NUMBERS, WORDS), min_size=1, max_size=12),
    repeats=st.sampled_from([1, 30]),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_python_writes_is_read_back(
    read, rows, repeats, separator, quoting, line_end, encoding
):
    file, rows = io.StringIO(), rows * repeats
    writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([("i", "x", "w"), *rows])
    result = read(file.getvalue().encode(encoding), decimal=".")
    assert result.columns == dict(zip("ixw", map(list, zip(*rows, strict=True)), strict=True))
