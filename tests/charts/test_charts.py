import numpy as np
import pytest

from ridged.schemas.studies import BIAS_VARIANCE
from tests.support.pictures import AWKWARD, PNG, VEGA_LITE, picture, request_for, rows_of, texts

SINE = {"target": {"kind": "sine"}, "sample_sizes": [5], "runs": 20}
DECAY = [{"degree": 3, "lambda": penalty} for penalty in (0, 1, 10)]
STOPPING = [{"degree": 3, "epochs": epochs, "learning_rate": 0.1} for epochs in (0, 10, 100)]


@pytest.mark.parametrize("family", ["gaussian", "mgaussian", "binomial", "multinomial"])
def test_every_family_has_a_trace_and_a_curve(client, family):
    request = request_for(family) | {"lambdas": [10, 0.1, 1]}
    assert any(text.startswith("a") for text in texts(picture(client, "path", request).text))
    assert "Cross-validation" in texts(picture(client, "cv", request).text)


@pytest.mark.parametrize("against", ["lambda", "df", "norm"])
def test_the_trace_draws_the_textbook_solution(client, against):
    request, lambdas = request_for("gaussian", ["a"]), np.array([100, 10, 1.0])
    x, y = request["data"]["X"][:, 0], np.array(request["data"]["y"])
    slopes = (x - x.mean()) / x.std() @ y / (len(y) + lambdas)
    places = {"lambda": [2, 1, 0], "df": len(y) / (len(y) + lambdas), "norm": slopes / slopes[-1]}
    request |= {"lambdas": [1, 100, 10], "against": against}
    _, line, *_ = rows_of(picture(client, "path", request, VEGA_LITE).json())
    assert [row["y"] for row in line] == pytest.approx(slopes, abs=1e-4)
    assert [row["x"] for row in line] == pytest.approx(places[against], abs=1e-4)


@pytest.mark.parametrize("lambdas", [[0], [5], [0, 1, 100], [1e300, 1e-300, 0], [2, 2]])
@pytest.mark.parametrize("operation", ["path", "cv"])
def test_any_grid_has_an_axis(client, operation, lambdas):
    svg = picture(client, operation, request_for("gaussian") | {"lambdas": lambdas}).text
    assert not any(word in svg for word in ("NaN", "undefined", "Infinity"))
    assert ("//" in texts(svg)) == (0 in lambdas and len(lambdas) > 1)


def test_a_wide_trace_stays_small(client):
    X = np.random.default_rng(0).normal(size=(8, 20_000)).round(2)
    svg = picture(client, "path", {"data": {"X": X, "y": X[:, 77].tolist()}}).text
    assert len(svg) < 80_000
    assert {"x77", "The band holds the 19,960 smallest."} <= set(texts(svg))


def test_names_stay_text(client):
    request = request_for("gaussian", [*AWKWARD, "bell\x07\n", "w" * 5000])
    shown = texts(picture(client, "path", request).text)
    assert {*AWKWARD, "bell", "wwwwwwwwww…wwwwwwwww"} <= {text.strip() for text in shown}
    assert picture(client, "path", request, PNG).content.startswith(b"\x89PNG")


def test_the_curve_shows_both_choices_and_their_errors(client, api):
    request = request_for("gaussian")
    answer = api.call("cv", **request)
    bars, best, simple, _ = rows_of(picture(client, "cv", request, VEGA_LITE).json())
    for (rule,), penalty in ((best, answer["lambda_min"]), (simple, answer["lambda_1se"])):
        at = answer["lambdas"].index(penalty)
        mean, error = answer["mean"][at], answer["standard_error"][at]
        assert 10 ** rule["x"] == pytest.approx(penalty)
        assert {"x": rule["x"], "y": mean - error, "y2": mean + error} in bars


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        *zip(
            BIAS_VARIANCE.values(),
            ["Other fits", "Learning curves", "Penalty λ", "Epochs of gradient descent"],
            strict=True,
        ),
        (SINE | {"learners": DECAY + STOPPING}, "Early stopping"),
        (SINE | {"learners": [{"degree": q} for q in range(5)]}, "Degree of the learner"),
        (SINE | {"learners": DECAY[:1]}, "Mean fit"),
        (SINE | {"target": {"kind": "linear", "features": 2}, "learners": [{}]}, "Noise"),
    ],
)
def test_a_study_is_drawn_as_its_shape_suggests(client, asked, expected):
    svg = picture(client, "studies/bias-variance", asked | {"runs": 20}).text
    assert expected in texts(svg)
    assert "NaN" not in svg


def test_the_map_has_every_cell(client):
    request = {"sample_sizes": [20, 40], "noise_variances": [0], "target_degrees": [3, 20]}
    request |= {"runs": 20}
    cells = client.post("/v1/studies/overfitting", json=request).json()["cells"]
    (panel,) = picture(client, "studies/overfitting", request, VEGA_LITE).json()["concat"]
    drawn = [(row["x"], row["y"], row["excess"]) for row in rows_of(panel)[0]]
    assert drawn == [(cell["n"], cell["target_degree"], cell["median"]) for cell in cells]
    assert "Target degree" in texts(picture(client, "studies/overfitting", request).text)


def test_the_learning_curve_is_drawn(client):
    request = request_for("gaussian") | {"sample_sizes": [10, 20, 40]}
    shown = texts(picture(client, "studies/learning-curve", request).text)
    assert {"Held out", "Training", "10", "20", "40"} <= set(shown)


def test_with_a_lambda_for_each_target_the_curve_marks_those(client):
    x = np.arange(20.0)
    data = {"columns": {"x": x, "exact": 2 * x, "noise": (-1) ** x}, "target": ["exact", "noise"]}
    request = {"data": data, "family": "mgaussian", "lambda_per_target": True, "lambdas": [900, 1]}
    marks = [text for text in texts(picture(client, "cv", request).text) if "λ =" in text]
    assert marks == ["exact: λ = 1", "noise: λ = 900"]
