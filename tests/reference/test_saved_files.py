"""Published tables, as their authors saved them."""

from collections import Counter

import numpy as np
import pytest

from ridged.tables.files import ReadOptions, read_file
from ridged.tables.stored import open_table, preview

SHAPES = {
    "as-saved/AirQualityUCI.csv": (9357, {"datetime": 2, "numeric": 13}),
    "as-saved/Auto.csv": (397, {"numeric": 8, "categorical": 1}),
    "as-saved/ENB2012_data.xlsx": (768, {"numeric": 10}),
    "as-saved/Heart.csv": (303, {"row_name": 1, "numeric": 11, "categorical": 3}),
    "as-saved/gdp_per_capita.csv": (189, {"row_name": 1, "categorical": 4, "numeric": 2}),
    "as-saved/oecd_bli_2015.csv": (3292, {"categorical": 13, "numeric": 4}),
    "tables/AmesHousing.tsv": (2930, {"numeric": 39, "categorical": 43}),
    "tables/Credit.csv": (400, {"row_name": 1, "numeric": 7, "categorical": 4}),
    "tables/Default.csv": (10000, {"numeric": 2, "categorical": 2}),
    "tables/Hitters.csv": (322, {"row_name": 1, "numeric": 17, "categorical": 3}),
    "tables/SAheart.csv": (462, {"row_name": 1, "numeric": 9, "categorical": 1}),
    "tables/gasoline_nir.csv": (60, {"numeric": 402}),
    "tables/grunfeld.csv": (220, {"numeric": 4, "categorical": 1}),
    "tables/oliveoil.csv": (16, {"numeric": 11}),
    "tables/penguins.csv": (344, {"numeric": 5, "categorical": 3}),
    "tables/prostate.data": (97, {"row_name": 1, "numeric": 9, "boolean": 1}),
    "tables/spam.csv": (4601, {"numeric": 59}),
    "tables/vowel.csv": (990, {"row_name": 1, "numeric": 12}),
}


@pytest.fixture
def table(reference, tmp_path_factory):
    def table(name):
        folder = tmp_path_factory.mktemp("table")
        read_file(reference / name, folder, ReadOptions(), max_bytes=10**8, max_cells=10**8)
        return open_table(folder)

    return table


def values(table, name):
    return [row[name] for row in preview(table, table.rows)]


@pytest.mark.parametrize("name", SHAPES)
def test_rows_and_types(table, name):
    read = table(name)
    assert (read.rows, Counter(field.type for field in read.fields)) == SHAPES[name]
    assert not any(field.typo for field in read.fields)


def test_air_quality_has_decimal_commas_and_hourly_rows(table):
    air = table("as-saved/AirQualityUCI.csv")
    assert values(air, "CO(GT)")[0] == 2.6
    moments = map("T".join, zip(values(air, "Date"), values(air, "Time"), strict=True))
    assert set(np.diff(np.array(list(moments), "datetime64[h]")).astype(int)) == {1}


def test_gdp_has_thousands_and_accents(table):
    gdp = table("as-saved/gdp_per_capita.csv")
    assert values(gdp, "2015")[:2] == [599.994, 3995.383]
    assert "Côte d'Ivoire" in values(gdp, "Country")


def test_a_byte_order_mark_is_not_part_of_a_name(table):
    assert table("as-saved/oecd_bli_2015.csv").fields[0].name == "LOCATION"


@pytest.mark.parametrize(("name", "missing"), [("Auto.csv", 5), ("Heart.csv", 6)])
def test_missing_cells(table, name, missing):
    assert sum(field.missing for field in table(f"as-saved/{name}").fields) == missing


def test_in_ames_na_is_a_level_and_a_blank_is_missing(table):
    basements = Counter(values(table("tables/AmesHousing.tsv"), "Bsmt Qual"))
    assert (basements["NA"], basements[None]) == (79, 1)


def test_padding_is_not_part_of_a_level(table):
    assert set(values(table("tables/Credit.csv"), "Gender")) == {"Male", "Female"}


def test_the_workbook_keeps_its_identity(table):
    x = table("as-saved/ENB2012_data.xlsx").numbers
    np.testing.assert_array_equal(x[:, 1], x[:, 2] + 2 * x[:, 3])
