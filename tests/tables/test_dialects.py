"""One table, saved in many ways."""

import gzip

import pytest

CLEAN = "city,rent,rooms\nZürich,1250.5,2\nOslo,980.25,1\nZürich,2100,4\n"
COLUMNS = {"city": ["Zürich", "Oslo", "Zürich"], "rent": [1250.5, 980.25, 2100], "rooms": [2, 1, 4]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": " " + CLEAN.replace(",", "    ").replace("\n", " \n "),
    "numpy's header": "# " + CLEAN.replace(",", " "),
    "decimal commas": GERMAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "sep line": "sep=;\r\n" + GERMAN,
    "padded": CLEAN.replace(",", " , "),
    "space before quotes": CLEAN.replace(",", ', "', 1).replace("rent", 'rent"'),
    "single quotes": "".join("'" + line.replace(",", "','") + "'\n" for line in CLEAN.split()),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.split()),
    "empty rows at the end": CLEAN + ",,\n" * 3,
    "separator after each row": CLEAN.replace("\n", ",\n").replace("rooms,", "rooms"),
    "semicolons saved again with commas": GERMAN.replace("\n", ";,,\n"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
} | {name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")}

NOTICED = {
    "title": ("Rents, by city\n\n" + CLEAN, "title_skipped"),
    "padded title": ("Rents;;\n;;\n" + GERMAN, "title_skipped"),
    "metadata": ("Exported,2024-05-01\nBy,Ann\n" + CLEAN, "title_skipped"),
    "comment": ("# one, two, three\n" + CLEAN, "title_skipped"),
    "group names": ("Where,What,\n" + CLEAN, "title_skipped"),
    "units": (CLEAN.replace("rooms\n", "rooms\n,EUR,\n"), "units_skipped"),
    "footer": (CLEAN + "\nCity office, May 2024\n", "footer_skipped"),
    "padded footer": (CLEAN + "Source: city office,,\n", "footer_skipped"),
    "total": (CLEAN + "Total,4330.75,7\n", "footer_skipped"),
    "empty row": (CLEAN.replace("Oslo", ",,\nOslo"), "empty_rows_skipped"),
    "cp1252": (CLEAN.encode("cp1252"), "encoding_guessed"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_dialect_gives_the_clean_table(read, content):
    result = read(content)
    assert (result.columns, result.notices) == (COLUMNS, {})


@pytest.mark.parametrize(("content", "code"), NOTICED.values(), ids=NOTICED)
def test_what_is_left_out_or_guessed_is_noticed(read, content, code):
    result = read(content)
    assert (result.columns, list(result.notices)) == (COLUMNS, [code])


def test_the_choices_are_reported_and_can_be_sent_back(read):
    content = ("Mieten\n\n" + GERMAN + "\nQuelle: Amt\n").encode("cp1252")
    choices = {"separator": ";", "decimal": ",", "encoding": "cp1252"}
    choices |= {"header_row": 3, "footer_rows": 1}
    how = read(content).how
    assert {name: getattr(how, name) for name in choices} == choices
    again = read(content, **choices)
    assert (again.columns, again.notices) == (COLUMNS, {})


def test_a_row_taken_for_a_total_can_be_kept(read):
    assert read(CLEAN + "Total,5,1\n", footer_rows=0).columns["city"][-1] == "Total"


def test_a_last_record_that_is_mostly_blank_is_kept(read):
    assert read(CLEAN + "Rio de Janeiro,,\n").columns["rent"] == [1250.5, 980.25, 2100, None]


def test_quoted_cells_hold_separators_quotes_and_lines(read):
    content = 'note,"a;b"\n"one, ""two""\r\nthree",1\n5" disk,2\n'
    assert read(content).columns == {"note": ['one, "two"\nthree', '5" disk'], "a;b": [1, 2]}


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("x\n1,5\n2,25\n", [1.5, 2.25]),
        ("x\n1 500\n2 250\n", [1500, 2250]),
        ("x\n1.5\n", [1.5]),
        ("x\n12 Main Street\n3 High Street\n", ["12 Main Street", "3 High Street"]),
    ],
)
def test_one_column_is_not_split(read, content, values):
    assert read(content).columns == {"x": values}


@pytest.mark.parametrize("first", ["1,2,3", "5.1,3.5,setosa", "0,1,0"])
def test_a_file_may_have_no_header(read, first):
    result = read(f"{first}\n" * 2)
    assert (list(result.columns), result.how.rows) == (["x0", "x1", "x2"], 2)
    assert "header_row=1" in result.notices["no_header"]


@pytest.mark.parametrize("header", ["land,2019,2020", "land,0,1", "land,900.5,x"])
def test_numbers_may_be_names(read, header):
    assert list(read(f"{header}\nA,1.5,7\nB,2.5,9\n").columns) == header.split(",")


def test_the_header_can_be_denied(read):
    assert read("a,b\nc,d\n", header_row=0).columns == {"x0": ["a", "c"], "x1": ["b", "d"]}


def test_blank_and_repeated_names_are_made_distinct(read):
    result = read("a,a,,a_2\n1,2,3,4\n")
    assert result.columns == {"a": [1], "a_3": [2], "x2": [3], "a_2": [4]}
    assert "column_renamed" in result.notices


def test_a_header_without_a_name_for_the_row_names(read):
    result = read('"a" "b"\n"1" 1.5 7\n"2" 2.5 8\n')
    assert result.columns == {"row_name": ["1", "2"], "a": [1.5, 2.5], "b": [7, 8]}


def test_a_short_row_is_padded_and_named(read):
    result = read("a,b,c\n1,2,3\n4,5\n7,8,9\n")
    assert result.columns["c"] == [3, None, 9]
    assert "Line 3" in result.notices["short_rows"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("São Paulo", "cp1252"), ("£ and €", "cp1252"), ("Москва и область", "cp1251")],
)
def test_the_only_accent_may_come_late(read, text, encoding):
    content = "city,n\n" + "Oslo,1\n" * 40_000 + f"{text},2\n"
    assert read(content.encode(encoding)).columns["city"][-1] == text


def test_commas_in_names_do_not_hide_the_semicolons(read):
    content = "height, m;weight, kg\n1,5;62,5\n1,75;70,5\n"
    assert read(content).columns == {"height, m": [1.5, 1.75], "weight, kg": [62.5, 70.5]}


def test_a_series_from_pandas(read):
    assert read(",0\n0,1.5\n1,2.5\n").columns == {"row_name": ["0", "1"], "0": [1.5, 2.5]}


def test_a_list_in_a_cell_is_not_split(read):
    assert read("n,tags\n" + "1,3;4;5\n2,6;7;8\n" * 3).columns["tags"] == ["3;4;5", "6;7;8"] * 3


@pytest.mark.parametrize("label", ["Subtotal", "East Total", "Total East"])
def test_subtotals_are_noticed_and_the_grand_total_is_left_out(read, label):
    result = read(f"region,x\nEast,1\nEast,2\n{label},3\nWest,4\nWest,5\nGrand Total,12\n")
    assert result.columns["x"] == [1, 2, 3, 4, 5]
    assert f'"{label}"' in result.notices["possible_subtotals"]


def test_a_level_that_merely_says_total_is_no_subtotal(read):
    result = read("kind,x\nTotal,1\nTotal loss,2\nMen,3\nMen,4\nTotal,5\n")
    assert (result.table.rows, result.notices) == (5, {})
