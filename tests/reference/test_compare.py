"""Table 3.3 of The Elements of Statistical Learning."""

import json

import numpy as np
import pytest

from tests.support.datasets import rows_of


@pytest.fixture
def book(reference):
    return json.loads((reference / "expected/prostate.json").read_text())["published"]


@pytest.fixture
def prostate(api, reference):
    """Training and test rows, scaled together."""
    cells = np.loadtxt(reference / "tables/prostate.data", str, skiprows=1)
    numbers, training = cells[:, 1:-1].astype(float), cells[:, -1] == "T"
    scaled = api.call("standardize", {"X": numbers[:, :-1]}, ddof=1)["X"]
    data = {"X": scaled, "y": numbers[:, -1]}
    return rows_of(data, training), rows_of(data, ~training)


def column(result, offset=0):
    errors = [result["test"]["mse"], result["test"]["standard_error"]]
    return [offset + result["intercept"], *result["coefficients"], *errors]


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("ls", {"method": "least_squares"}),
        ("best_subset", {"method": "best_subset", "size": 2}),
        ("lasso", {"method": "lasso", "lambda": 28.03}),
    ],
)
def test_prostate(api, book, prostate, name, method):
    train, test = prostate
    (result,) = api.call("compare", train, test=test, methods=[method])["results"]
    assert column(result) == pytest.approx(book[name], abs=5e-4)


def test_prostate_ridge(api, book, prostate):
    """The book's ridge centres y, and then neither centres nor scales again."""
    mean = prostate[0]["y"].mean()
    train, test = (part | {"y": part["y"] - mean} for part in prostate)
    options = {"methods": [{"method": "ridge", "df": 5}], "intercept": False, "standardize": False}
    (result,) = api.call("compare", train, test=test, **options)["results"]
    assert column(result, mean) == pytest.approx(book["ridge"], abs=5e-4)
    assert result["lambda"] == pytest.approx(24.176, abs=5e-4)
