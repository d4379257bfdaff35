"""A generated table, the forms in which it can be sent, and its coding by hand."""

import csv
import io

import numpy as np

FORMS = ["rows", "columns", "dataset"]
FEATURES = ["area", "city=Bergen", "city=Oslo", "city=Tromsø", "age", "lift=yes", "new=true"]


def flats(n=48, seed=0):
    """As a list per column. `age` has gaps, and `sold` is a class."""
    rng = np.random.default_rng(seed)
    area, age = rng.uniform(20, 120, n), rng.uniform(0, 80, n)
    city = rng.permutation(np.resize(["Oslo", "Bergen", "Tromsø"], n))
    lift = rng.permutation(np.resize(["yes", "no"], n))
    price = np.exp(area / 90 - age / 200 + (city == "Oslo") / 2 + rng.normal(0, 0.2, n))
    return {
        "area": area.tolist(),
        "city": city.tolist(),
        "price": price.tolist(),
        "age": [None if row % 7 == 3 else value for row, value in enumerate(age.tolist())],
        "lift": lift.tolist(),
        "new": rng.permutation(np.resize([True, False], n)).tolist(),
        "sold": np.where(price * rng.lognormal(0, 0.4, n) > np.median(price), "y", "n").tolist(),
    }


def by_hand(columns, target="price"):
    """`flats` as X and y."""
    city = np.array(columns["city"])
    X = [
        columns["area"],
        *(city == name for name in ("Bergen", "Oslo", "Tromsø")),
        np.array(columns["age"], float),
        np.array(columns["lift"]) == "yes",
        columns["new"],
    ]
    y = columns["price"] if target == "price" else np.array(columns["sold"]) == "y"
    return {"X": np.array(X, float).T, "y": np.array(y, float)}


def roles(family="gaussian"):
    target, other = ("price", "sold") if family == "gaussian" else ("sold", "price")
    return {"target": target, "exclude": [other]}


def as_rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_csv(columns):
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()


def in_form(api, form, columns, **roles):
    if form == "dataset":
        response = api.client.post("/v1/datasets", content=as_csv(columns))
        assert response.status_code == 201, response.text
        return {"dataset": response.json()["id"], **roles}
    return {form: as_rows(columns) if form == "rows" else columns, **roles}


def some(columns, rows):
    return {name: [values[row] for row in rows] for name, values in columns.items()}
