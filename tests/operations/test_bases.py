import numpy as np
import pytest
from scipy.special import eval_legendre

from tests.support import oracle
from tests.support.calls import given
from tests.support.datasets import ACCURACY, FAMILIES, dealt
from tests.support.oracle import assert_close
from tests.support.tables import FORMS, by_hand, flats, in_form, roles

TABLE, NEW = flats(), flats(9, seed=2)


def expanded(table, kind, target):
    """`area` and `age` to the third degree, with the domain of `age` given."""
    coded = by_hand(table, target)
    X, domains = coded["X"], {0: (min(TABLE["area"]), max(TABLE["area"])), 4: (0, 100)}

    def terms(column):
        x, (low, high) = X[:, [column]], domains[column]
        if kind == "polynomial":
            return x ** [1, 2, 3]
        return eval_legendre([1, 2, 3], 2 * (x - low) / (high - low) - 1)

    return coded | {"X": np.hstack([terms(0), X[:, 1:4], terms(4), X[:, 5:]])}


@pytest.mark.parametrize("kind", ["polynomial", "legendre"])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("form", FORMS)
def test_a_basis_is_its_columns_made_by_hand(api, form, family, kind):
    basis = {"kind": kind, "degree": 3, "domain": {"age": [0, 100]} if kind == "legendre" else None}
    coded, new = (expanded(table, kind, roles(family)["target"]) for table in (TABLE, NEW))
    data, folds = in_form(api, form, TABLE, **roles(family)), dealt(coded)
    answer = api.cv(data, [9, 1], family=family, basis=basis, validation=given(folds), save=True)
    mean, _ = oracle.curve(coded, folds, [9, 1], answer["measure"], family=family)
    assert_close(answer["mean"], mean, ACCURACY[family])
    first = (
        ["area", "area^2", "area^3"]
        if kind == "polynomial"
        else ["L1(area)", "L2(area)", "L3(area)"]
    )
    assert answer["model"]["features"][:4] == [*first, "city=Bergen"]

    document = api.client.get(f"/v1/models/{answer['model']['id']}").json()
    ref = api.client.post("/v1/models", json=document).json()["id"]
    metrics = api.call(f"models/{ref}/evaluate", {"columns": NEW})["metrics"]
    expected = oracle.score(answer["measure"], oracle.fit(coded, answer["lambda_min"], family), new)
    assert_close(metrics[answer["measure"]], expected, 10 * ACCURACY[family])


def test_standardize_expands_a_matrix(api):
    basis = {"kind": "legendre", "degree": 2, "domain": [-1, 1]}
    answer = api.call("standardize", {"X": [[-1], [0], [1]]}, basis=basis)
    assert answer["features"] == ["L1(x0)", "L2(x0)"]
    assert answer["means"] == pytest.approx([0, 0.5])


@pytest.mark.parametrize(
    ("basis", "pointer"),
    [
        ({"kind": "polynomial", "degree": 40}, "/data/columns/area"),
        ({"kind": "polynomial", "degree": 2, "domain": [0, 1]}, "/basis/domain"),
        ({"kind": "legendre", "degree": 2, "domain": [1, 1]}, "/basis/domain"),
        ({"kind": "legendre", "degree": 2, "domain": {"city": [0, 1]}}, "/basis/domain/city"),
        ({"kind": "legendre", "degree": 90, "domain": [0, 1e-9]}, "/data/columns/area"),
    ],
    ids=str,
)
def test_a_basis_that_cannot_work_is_refused(api, basis, pointer):
    refused = api.refusal("cv", {"columns": TABLE, **roles()}, basis=basis)
    assert refused["errors"][0]["pointer"] == pointer
