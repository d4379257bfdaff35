"""What a column becomes."""

import pytest

from ridged.tables.table import Field, Typo


def one_column(*cells, separator="\t"):
    return f"v{separator}n\n" + "".join(f"{cell}{separator}1\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["1.234,5", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1 234,5", "1\u202f000", "1'000"], [1234.5, 1000, 1000]),
        (["12,34,567", "1"], [1234567, 1]),
        (["−1.5", "+2", "3-", "(4)", "1E-3", ".5"], [-1.5, 2, -3, -4, 0.001, 0.5]),
        (["$1,200", "-$5", "($7.50)", "$-2", "$(3)"], [1200, -5, -7.5, -2, -3]),
        (["1,50 €", "2 €"], [1.5, 2]),
        (["12.5%", "7 %"], [12.5, 7]),
        (["１２", "020"], [12, 20]),
        (["1", "NA", "n/a", "#N/A", "nan", "NULL", "?", ""], [1, *[None] * 7]),
    ],
)
def test_numbers_as_people_write_them(read, cells, values):
    result = read(one_column(*cells))
    assert (result.columns["v"], result.fields["v"].typo) == (values, None)


def test_removed_symbols_are_named(read):
    assert "$ and €" in read(one_column("$5", "6 €")).notices["symbols_removed"]


@pytest.mark.parametrize("typo", ["12..5", "inf", "-Infinity", "1e999", "1,5", "#DIV/0!", "1,23,4"])
def test_a_typo_leaves_the_column_numeric_and_is_kept(read, typo):
    result = read(one_column("1.5", "NA", typo, "2.5"))
    assert result.fields["v"] == Field("v", "numeric", 1, False, Typo(2, typo))
    assert result.table.texts["v"].to_pylist() == ["1.5", None, typo, "2.5"]
    assert f'"{typo}" in data row 3 of column "v"' in result.notices["not_a_number"]


@pytest.mark.parametrize(("cell", "separator"), [("1,234", "\t"), ("1,234", ";"), ("1.234", ";")])
def test_a_fraction_or_thousands_is_not_guessed(read, refusal, cell, separator):
    content = one_column("7", cell, separator=separator)
    assert f'"{cell}" in data row 2' in refusal(content)
    assert "decimal" in refusal(content)
    values = {mark: read(content, decimal=mark).columns["v"][1] for mark in ".,"}
    assert values.pop(cell[1]) == 1.234
    assert [*values.values()] == [1234]


def test_other_columns_or_the_separator_settle_the_decimal_mark(read):
    assert read("a;b\n1.234;0,5\n").columns["a"] == [1234]
    assert read("a;b\n1.234;0.5\n").columns["a"] == [1.234]
    assert read("a,b\n1.234,5\n").notices == {}
    assert "ambiguous_number" in read("a\tb\n1.234\t5\n").notices


def test_one_slip_does_not_turn_fractions_into_thousands(read):
    result = read("a;b\n1.234;0.5\n2.345;0.5\n1,5;0.5\n")
    assert result.columns["a"] == [1.234, 2.345, "1,5"]


def test_long_integers_are_not_merged(read):
    cells = ["9007199254740992", "9007199254740993", "9007199254740993"]
    result = read(one_column(*cells))
    assert (result.columns["v"], list(result.notices)) == (cells, ["large_integers"])
    assert "rounded" in read(one_column(*cells), types={"v": "numeric"}).notices["large_integers"]


def test_whole_numbers_are_marked(read):
    assert [field.whole for field in read("a,b,c\n1,1.0,1.5\n,2,2\n").how.fields] == [1, 1, 0]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ([" Male", "Male ", "F"], "categorical", ["Male", "Male", "F"]),
        (["TRUE", "false", "NA"], "boolean", [True, False, None]),
        (["T", "F"], "boolean", [True, False]),
        (["F", "F"], "categorical", ["F", "F"]),
        (["Yes", "No", "No"], "categorical", ["Yes", "No", "No"]),
        (["1", "a", "a", "2"], "categorical", ["1", "a", "a", "2"]),
        (["Ann", "Bo"], "row_name", ["Ann", "Bo"]),
        (["1.2.10", "1.2.10"], "categorical", ["1.2.10", "1.2.10"]),
        (["", ""], "numeric", [None, None]),
    ],
)
def test_types(read, cells, kind, values):
    result = read(one_column(*cells))
    assert (result.types[0], result.columns["v"]) == (kind, values)


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "row.names"])
def test_an_index_column_names_the_rows(read, name):
    assert read(f"{name},a\n0,1.5\n1,2.5\n").types == ["row_name", "numeric"]


def test_levels_that_differ_in_case_are_noticed(read):
    assert "similar_levels" in read(one_column("Male", "male", "Male")).notices


def test_na_is_missing_in_text_only_if_numbers_use_it(read):
    assert read("t,n\nNA,NA\na,1\na,2\n").columns["t"] == [None, "a", "a"]
    kept = read("t,n\nNA,\na,1\na,2\n")
    assert kept.columns["t"] == ["NA", "a", "a"]
    assert "missing_markers" in kept.notices["marker_kept_as_level"]


def test_the_callers_markers_replace_the_usual_ones(read):
    result = read("t,n\nUnknown,-999.0\nNA,NA\nNA,1\nb,2\n", missing_markers=["unknown", "-999"])
    assert result.columns == {"t": [None, "NA", "NA", "b"], "n": [None, "NA", 1, 2]}


@pytest.mark.parametrize(
    ("cell", "iso"),
    [
        *[
            (cell, "2024-03-25")
            for cell in (
                *("2024-03-25", "2024/3/25", "25/03/2024", "3/25/24", "25.03.2024", "25.03.24"),
                *("25-Mar-24", "March 25, 2024", "Mon, 25 MAR 2024", "25th March 2024"),
            )
        ],
        ("2024-03", "2024-03-01"),
        ("3/25/2024 1:05 PM", "2024-03-25T13:05:00"),
        ("2024-03-25T00:30:00+01:00", "2024-03-24T23:30:00+00:00"),
        ("9:05", "09:05:00"),
        ("00:00", "00:00:00"),
        ("18.00.00", "18:00:00"),
    ],
)
def test_dates_are_stored_as_iso(read, cell, iso):
    result = read(one_column(cell))
    assert (result.types[0], result.columns["v"], result.notices) == ("datetime", [iso], {})


def test_a_later_date_settles_the_order(read):
    result = read(one_column("01/02/2024", "13/02/2024"))
    assert (result.columns["v"][0], result.how.day_first) == ("2024-02-01", True)


@pytest.mark.parametrize(("separator", "iso"), [(",", "2024-01-02"), (";", "2024-02-01")])
def test_an_ambiguous_date_follows_custom_and_says_so(read, separator, iso):
    content = one_column("01/02/2024", separator=separator)
    result = read(content)
    assert result.columns["v"] == [iso]
    assert '"01/02/2024" in data row 1' in result.notices["ambiguous_date"]
    told = read(content, day_first=True)
    assert (told.columns["v"], told.notices) == (["2024-02-01"], {})


def test_an_impossible_date_is_missing_and_named(read):
    result = read(one_column("2024-02-28", "2024-02-30", "2024-03-01"))
    assert result.columns["v"][1] is None
    assert "2024-02-30" in result.notices["not_a_date"]


def test_the_caller_sets_types(read, refusal):
    result = read("zip,paid\n020,yes\n030,0\n", types={"zip": "categorical", "paid": "boolean"})
    assert result.columns == {"zip": ["020", "030"], "paid": [True, False]}
    assert result.types == ["categorical", "boolean"]
    assert 'nearest is "zip"' in refusal("zip,n\n1,2\n", types={"zap": "numeric"})


def test_one_row_reads_as_the_model_expects(read):
    expected = {"a": "categorical", "b": "categorical", "c": "numeric", "d": "boolean"}
    result = read("a,b,c,d,e\n01,NA,abc,F,NA\n", expected_types=expected | {"z": "numeric"})
    assert result.columns == {"a": ["01"], "b": ["NA"], "c": ["abc"], "d": [False], "e": [None]}
    assert result.fields["c"].typo == Typo(0, "abc")


def test_numbers_with_units_are_noticed(read):
    assert '"12 kg"' in read(one_column("12 kg", "13 kg", "14.5 kg")).notices["numbers_with_units"]


def test_areas_with_units_are_noticed(read):
    assert "numbers_with_units" in read(one_column("12 m2", "13 m2", "14m2")).notices


def test_the_accounting_formats_dash_is_zero(read):
    result = read('v,n\n" $1,200.50 ",1\n" $-   ",2\n" $(300.00)",3\n-   €,4\n')
    assert result.columns["v"] == [1200.5, 0, -300, 0]
