"""Values from R's glmnet, NIST StRD, An Introduction to Statistical Learning and The Elements."""

import csv
import json

import numpy as np
import pytest

from tests.support import oracle
from tests.support.calls import codes, given
from tests.support.datasets import ACCURACY, rows_of
from tests.support.oracle import assert_close

INDICATORS = {"Present": 1, "Absent": 0, "N": 1, "A": 0, "W": 1, "E": 0, "T": 1, "F": 0}
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]


def read(path, names, delimiter=","):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter=delimiter))
    codes = INDICATORS | {"NA": np.nan}
    return np.array([[codes.get(row[name], row[name]) for name in names] for row in rows], float)


def expected(reference, name):
    return json.loads((reference / name).read_text())


def glmnet_case(reference, name, target):
    case = expected(reference, "expected/glmnet.json")[name]
    names = [feature.removesuffix("Present").rstrip("=") for feature in case["features"]]
    table = read(reference / "tables" / case["file"], [target, *names])
    return case, {"X": table[:, 1:], "y": table[:, 0]}


@pytest.mark.parametrize(
    ("name", "target"), [("gasoline", "octane"), ("saheart", "chd"), ("spam", "spam")]
)
def test_glmnet(api, reference, name, target):
    case, data = glmnet_case(reference, name, target)
    folds = np.arange(len(data["y"])) % 5
    answer = api.cv(
        data, case["lambdas"], family=case["family"], validation=given(folds), include=["path"]
    )
    found = np.column_stack([answer["path"]["intercepts"], answer["path"]["coefficients"]])
    for ours, theirs in zip(found, case["intercept_then_coefficients"], strict=True):
        assert_close(ours, theirs, 1e-6)
    assert answer["mean"] == pytest.approx(case["mean"], rel=1e-6)
    assert answer["standard_error"] == pytest.approx(case["standard_error"], rel=1e-5)


def test_spam_along_the_automatic_grid(api, reference):
    _, data = glmnet_case(reference, "spam", "spam")
    folds = np.arange(len(data["y"])) % 5
    answer = api.cv(data, family="binomial", validation=given(folds))
    mean, _ = oracle.curve(data, folds, answer["lambdas"][::11], "log_loss", family="binomial")
    assert answer["mean"][::11] == pytest.approx(mean, rel=ACCURACY["binomial"])


@pytest.mark.parametrize("name", NIST + [f"Wampler{number}" for number in range(1, 6)])
def test_nist_to_seven_digits(api, reference, name):
    case = expected(reference, "nist/certified.json")[name]
    table = np.loadtxt(reference / "nist" / case["file"], delimiter=",", skiprows=1)
    X, degree = table[:, 1:], case["polynomial_degree"]
    data = {"X": X ** np.arange(1, degree + 1) if degree else X, "y": table[:, 0]}
    answer = api.fit(data, 0, intercept=case["intercept"])
    found = [answer["model"]["intercept"]] * case["intercept"] + answer["model"]["coefficients"]
    assert found == pytest.approx([float(value) for value in case["coefficients"]], rel=1e-7, abs=0)
    assert not codes(answer) & {"rank_deficient", "constant_feature"}


def test_hitters(api, reference):
    published = expected(reference, "expected/hitters_ridge.json")
    coded = {"LeagueN": "League", "DivisionW": "Division", "NewLeagueN": "NewLeague"}
    names = [coded.get(name, name) for name in published["columns"]]
    table = read(reference / "tables/Hitters.csv", ["Salary", *names])
    heavy, light, norm = (case for name, case in published.items() if name.startswith("islp"))
    lambdas = [case["lam"] for case in (heavy, light, norm)]
    answer = api.cv({"X": table[:, 1:], "y": table[:, 0]}, lambdas, include=["path"])
    found = answer["path"]["standardized_coefficients"]
    assert answer["training"]["n"] == 263
    for ours, case in zip(found, (heavy, light), strict=False):
        assert_close(ours, case["computed"], 1e-9)
        assert ours == pytest.approx(case["published"], rel=1e-5)
    assert np.linalg.norm(found[2]) == pytest.approx(norm["published"], rel=1e-9)


def test_prostate(api, reference):
    book = expected(reference, "expected/prostate.json")
    table = read(reference / "tables/prostate.data", ["train", "lpsa", *book["order"][1:9]], "\t")
    scaled = api.call("standardize", {"X": table[:, 2:]}, ddof=1)["X"]
    data = {"X": scaled, "y": table[:, 1]}
    train, test = rows_of(data, table[:, 0] == 1), rows_of(data, table[:, 0] == 0)

    def column(answer, intercept):
        errors = [answer["test"]["mse"], answer["test"]["standard_error"]]
        return [intercept, *answer["model"]["coefficients"], *errors]

    answer = api.fit(train, 0, test=test)
    found = column(answer, answer["model"]["intercept"])
    assert found == pytest.approx(book["published"]["ls"], abs=5e-4)

    # The book's ridge centres y, and then neither centres nor scales again.
    mean = train["y"].mean()
    centred, held = (part | {"y": part["y"] - mean} for part in (train, test))
    answer = api.fit(centred, df=5, test=held, intercept=False, standardize=False)
    assert column(answer, mean) == pytest.approx(book["published"]["ridge"], abs=5e-4)
    assert answer["model"]["lambda"] == pytest.approx(24.176, abs=5e-4)

    correlations = api.call("standardize", train, include=["correlations"])["correlations"]
    for index, row in enumerate(book["correlation"]["published_lower"], 1):
        assert correlations[index][:index] == pytest.approx(row, abs=5e-4)


def uploaded(api, reference, name, **roles):
    response = api.client.post("/v1/datasets", content=(reference / name).read_bytes())
    return {"dataset": response.json()["id"], **roles}


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("oliveoil", {"target": ["yellow", "green", "brown", "glossy", "transp", "syrup"]}),
        ("vowel", {"target": "y", "exclude": ["is_train"]}),
    ],
)
def test_glmnet_with_several_outputs(api, reference, name, roles):
    case = expected(reference, "expected/glmnet.json")[name]
    data = uploaded(api, reference, f"tables/{case['file']}", **roles)
    folds = np.arange(api.client.get(f"/v1/datasets/{data['dataset']}").json()["rows"]) % 5
    answer = api.cv(
        data, case["lambdas"], family=case["family"], validation=given(folds), include=["path"]
    )
    found = np.dstack([answer["path"]["intercepts"], answer["path"]["coefficients"]])
    for ours, theirs in zip(found, case["intercept_then_coefficients"], strict=True):
        assert_close(ours, theirs, 1e-6)
    assert answer["mean"] == pytest.approx(case["mean"], rel=1e-6)
    assert answer["standard_error"] == pytest.approx(case["standard_error"], rel=1e-5)


def test_filip_through_a_polynomial_basis(api, reference):
    case = expected(reference, "nist/certified.json")["Filip"]
    data = uploaded(api, reference, "nist/Filip.csv", target="y")
    model = api.fit(data, 0, basis={"kind": "polynomial", "degree": 10})["model"]
    certified = [float(value) for value in case["coefficients"]]
    assert [model["intercept"], *model["coefficients"]] == pytest.approx(certified, rel=1e-7, abs=0)
