import json
from html.parser import HTMLParser

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ridged.schemas.examples import IMPORT
from tests.support.calls import given, problem_of
from tests.support.pictures import AWKWARD, request_for

EXAMPLE = "mod_example_regression"


class Page(HTMLParser):
    def __init__(self, client, ref):
        super().__init__()
        self.texts, self.pictures = [], []
        response = client.get(f"/v1/models/{ref}/report")
        assert response.status_code == 200, response.text[:500]
        assert response.headers["content-type"] == "text/html; charset=utf-8"
        assert response.headers["content-security-policy"].startswith("default-src 'none';")
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        assert tag not in ("script", "b", "img", "link")
        assert not attributes.keys() & {"src", "href", "xlink:href"}
        if tag == "figure":
            self.pictures.append(attributes["aria-label"])

    def handle_data(self, data):
        self.texts.append(data.strip())


def saved(api, operation, **request):
    ref = api.call(operation, save=True, **request)["model"]["id"]
    return api.client.get(f"/v1/models/{ref}").json()


def imported(client, document):
    response = client.post("/v1/models", json=document | {"name": None})
    assert response.status_code == 201, response.text[:500]
    return Page(client, response.json()["id"])


@pytest.mark.parametrize(
    ("family", "errors"),
    [
        ("gaussian", ["Residuals", "Distribution"]),
        ("mgaussian", ["Residuals", "Distribution"] * 2),
        ("binomial", ["ROC", "Calibration"]),
        ("multinomial", ["ROC", "Calibration"]),
    ],
)
def test_every_family_has_a_report_whose_names_stay_text(client, api, family, errors):
    document = saved(api, "cv", lambdas=[10, 1], **request_for(family, AWKWARD))
    page = Page(client, document["id"])
    assert [title.split()[0] for title in page.pictures] == ["Cross-validation", "Ridge", *errors]
    assert set(AWKWARD) <= set(page.texts)


def test_the_request_in_the_report_reproduces_the_model(client):
    (request,) = [text for text in Page(client, EXAMPLE).texts if text.startswith("{")]
    again = client.post("/v1/cv", json=json.loads(request)).json()["model"]
    original = client.get(f"/v1/models/{EXAMPLE}").json()
    assert again["coefficients"] == pytest.approx(original["coefficients"], rel=1e-9)


def test_residuals_are_out_of_fold(api):
    request, folds = request_for("gaussian"), np.arange(60) % 3
    X, y = request["data"]["X"], np.array(request["data"]["y"])
    found = saved(api, "cv", lambdas=[7], validation=given(folds), **request)["diagnostics"]
    peer = make_pipeline(StandardScaler(), Ridge(7))
    fitted = cross_val_predict(peer, X, y, cv=PredefinedSplit(folds))
    (part,), order = found["residuals"], fitted.argsort()
    assert found["rows"] == "out_of_fold"
    assert part["fitted"] == pytest.approx(fitted[order], abs=1e-3)
    assert part["residuals"] == pytest.approx((y - fitted)[order], abs=1e-3)
    assert part["shares"] == pytest.approx(np.histogram(y - fitted, 24)[0] / 60, abs=1e-4)


def test_a_fit_keeps_its_roc_and_a_trace_through_its_coefficients(api):
    request = request_for("binomial")
    document = saved(api, "fit", lambda_=3, **request)
    found, positive = document["diagnostics"], document["classes"][-1]
    scores = request["data"]["X"] @ document["coefficients"]
    auc = roc_auc_score(np.array(request["data"]["y"]) == positive, scores)
    assert (found["rows"], found["classes"][0]["auc"]) == ("training", pytest.approx(auc))
    line, at = found["trace"]["lines"][0], found["trace"]["lambdas"].index(3)
    assert line["label"] == "a"
    assert line["values"][at] == pytest.approx(document["standardized_coefficients"][0], abs=1e-3)


def test_diagnostics_stay_small(api):
    request = request_for("gaussian", [f"x{j}" for j in range(100)], n=2000)
    found = saved(api, "fit", lambda_=1, test_fraction=0.5, **request)["diagnostics"]
    assert found["rows"] == "test"
    assert len(json.dumps(found)) < 12_000


@pytest.mark.parametrize(
    ("operation", "data", "options"),
    [
        ("fit", {"X": [[1]], "y": [2]}, {"lambda": 0}),
        ("fit", {"X": [[1], [1], [1]], "y": [2, 2, 2]}, {"lambda": 1}),
        ("fit", {"X": [[1], [2], [4]], "y": [1e-50, 3e-50, 2e-50]}, {"lambda": 1e300}),
        ("cv", {"X": [[1], [2], [4], [5]], "y": [1, 3, 2, 9]}, {"target_transform": "log"}),
        ("cv", None, {"validation": {"method": "holdout"}}),
        ("cv", None, {"validation": {"method": "gcv"}, "lambda_per_target": True}),
    ],
)
def test_unusual_models_have_reports(client, api, operation, data, options):
    request = {"data": data} if data else request_for("mgaussian")
    page = Page(client, saved(api, operation, **request, **options)["id"])
    assert any(title.startswith("Residuals") for title in page.pictures)


def test_a_document_may_lack_parts(client):
    page = imported(client, IMPORT["Rent by area alone"])
    assert not page.pictures
    assert {"area", "20 to 140", "240"} <= set(page.texts)


@pytest.mark.parametrize(
    "spoilt", [{"lambdas": [1]}, {"mean": "<b>"}, {"lambda_min": -1}, {"measure": "<b>"}]
)
def test_a_document_may_say_anything(client, spoilt):
    document = client.get(f"/v1/models/{EXAMPLE}").json() | {"lambda": -1}
    made = document["provenance"]
    made |= dict.fromkeys(["operation", "service_version", "data_sha256"], "<script>")
    made["request"] = {"</pre><b>": [None]}
    made["warnings"] = [{"code": "<b>", "message": "<script>"}]
    made["metrics"] |= {"training": {"mse": "<b>", "n": 10**18}, "test": 3}
    made["metrics"]["cv"] |= spoilt
    document["diagnostics"]["trace"]["lines"][0] |= {"label": "</text></svg><b>"}
    document["diagnostics"]["residuals"] = []
    page = imported(client, document)
    assert page.pictures == ["Ridge trace"]
    assert "</text></svg><b>" in page.texts


@pytest.mark.parametrize("size", [5e-324, 1e305])
def test_a_document_may_hold_numbers_of_any_size(client, size):
    document = client.get(f"/v1/models/{EXAMPLE}").json() | {"lambda": size}
    values, found = [-size, size], document["diagnostics"]
    curve = {"lambdas": [size, 0], "mean": values, "standard_error": [size * 1797, 0]}
    document["provenance"]["metrics"]["cv"] |= curve | {"lambda_min": size, "lambda_1se": 0}
    found["trace"] |= {"lambdas": [size, 0], "df": None, "relative_norms": [0, 1]}
    found["trace"]["lines"] = [{"label": "", "values": values}]
    found["residuals"][0] |= dict.fromkeys(["fitted", "residuals", "edges"], values)
    found["residuals"][0]["shares"] = [1]
    assert len(imported(client, document).pictures) == 4


def test_ragged_diagnostics_are_refused(client):
    document = client.get(f"/v1/models/{EXAMPLE}").json()
    document["diagnostics"]["trace"]["lambdas"].pop()
    problem = problem_of(client.post("/v1/models", json=document))
    assert problem["errors"][0]["pointer"] == "/diagnostics/trace"


def test_an_unknown_model_has_no_report(client):
    problem_of(client.get("/v1/models/nothing/report"), 404)


def test_a_warning_about_many_columns_is_one_line(api):
    X = np.column_stack([np.arange(9) / 2, np.ones((9, 30))])
    ref = api.fit({"X": X, "y": np.arange(9) % 4}, 1, save=True)["model"]["id"]
    (line,) = (text for text in Page(api.client, ref).texts if "is constant" in text)
    assert line.startswith('"x1"')
    assert line.endswith("Likewise x2, x3, x4, x5, x6, x7, x8, x9 and 21 more.")
