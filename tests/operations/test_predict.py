import csv
import hashlib
import io

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit

from tests.support import oracle
from tests.support.calls import JSON, codes, dumps, problem_of
from tests.support.datasets import ACCURACY, FAMILIES, make
from tests.support.oracle import assert_close
from tests.support.tables import FORMS, as_csv, as_rows, by_hand, flats, in_form, roles, some

TRAINING, NEW = flats(), flats(12, seed=1)


def saved(api, data, **options):
    return api.fit(data, 2, save=True, **options)["model"]["id"]


@pytest.fixture(scope="module")
def models(api):
    return {
        family: saved(api, {"columns": TRAINING, **roles(family)}, family=family)
        for family in FAMILIES
    }


def expected_predictor(family, table=NEW):
    return oracle.fit(by_hand(TRAINING, roles(family)["target"]), 2, family).predictor(
        by_hand(table)
    )


def predict(api, ref, data, **options):
    return api.call(f"models/{ref}/predict", data, **options)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("family", FAMILIES)
def test_columns_are_matched_by_name(api, models, form, family):
    shuffled = dict(reversed(NEW.items())) | {"note": ["anything"] * 12}
    answer = predict(api, models[family], in_form(api, form, shuffled))
    predictor = expected_predictor(family)
    if family == "gaussian":
        assert_close(answer["predictions"], predictor, 1e-9)
    else:
        assert_close(answer["probabilities"], expit(np.outer(predictor, [-1, 1])), 1e-6)
        assert answer["predictions"] == np.where(predictor > 0, "y", "n").tolist()
    assert answer["model"] == {"id": models[family], "name": None, "version": None}
    del shuffled["lift"]
    refused = api.refusal(f"models/{models[family]}/predict", in_form(api, form, shuffled))
    assert '"lift"' in refused["detail"]


@pytest.mark.parametrize("form", [*FORMS, "file"])
def test_one_row_alone_is_as_in_a_batch(api, models, form):
    ref = models["gaussian"]
    batch = predict(api, ref, {"columns": NEW})["predictions"]
    for row in (0, 3):  # the second has a gap
        one = some(NEW, [row])
        if form == "file":
            answer = api.client.post(f"/v1/models/{ref}/predict", content=as_csv(one)).json()
        else:
            answer = predict(api, ref, in_form(api, form, one))
        assert answer["predictions"] == [batch[row]]


def test_a_batch_too_large_for_the_server_process_is_the_same(api, models):
    table = flats(3000, seed=2)
    answer = predict(api, models["gaussian"], {"rows": as_rows(table)})
    assert_close(answer["predictions"], expected_predictor("gaussian", table), 1e-9)


def test_an_unseen_level_has_no_indicator(api, models):
    table = NEW | {"city": ["Rome"] * 12, "area": [500, *NEW["area"][1:]]}
    answer = predict(api, models["gaussian"], {"columns": table})
    assert_close(answer["predictions"], expected_predictor("gaussian", table), 1e-9)
    found = {(w["code"], w["column"]): w["count"] for w in answer["warnings"]}
    assert found["unseen_level", "city"] == 12
    assert found["outside_training_range", "area"] >= 1


def test_levels_match_by_meaning(api):
    table = {"grade": ["1", "2", "X"] * 3, "ok": [True, False, True] * 3, "y": list(range(9))}
    table["ok"][0] = False
    ref = saved(api, {"columns": table, "target": "y"})
    plain = predict(api, ref, {"columns": {"grade": ["1", "2"], "ok": [True, False]}})
    other = predict(api, ref, {"columns": {"grade": [1, 2.0], "ok": ["TRUE", " false"]}})
    file = api.client.post(f"/v1/models/{ref}/predict", content="grade,ok\n1,TRUE\n02,False\n")
    assert plain == other == file.json()
    assert not plain["warnings"]


def test_a_matrix_is_matched_by_position_or_by_name(api):
    data = make()
    ref = saved(api, data | {"feature_names": list("abcde")})
    expected = oracle.fit(data, 2).predictor(data)
    assert_close(predict(api, ref, {"X": data["X"]})["predictions"], expected, 1e-9)
    backwards = {"X": data["X"][:, ::-1], "feature_names": list("edcba")}
    assert_close(predict(api, ref, backwards)["predictions"], expected, 1e-9)
    assert "takes 5" in api.refusal(f"models/{ref}/predict", {"X": [[1, 2]]})["detail"]


def test_the_model_remembers_its_roles(api):
    def extended(table):
        n = len(table["age"])
        ages = [-200 if age is None else age for age in table["age"]]
        return table | {"age": ages, "o": [0.1] * n, "flat": [f"no. {row}" for row in range(n)]}

    data = {"columns": extended(TRAINING), **roles(), "offset": "o", "missing_values": [-200]}
    ref = saved(api, data, target_transform="log")
    coded = by_hand(TRAINING)
    model = oracle.fit(coded | {"y": np.log(coded["y"]), "offset": [0.1] * 48}, 2)
    answer = predict(api, ref, {"columns": extended(NEW)})
    assert_close(answer["predictions"], np.exp(model.predictor(by_hand(NEW)) + 0.1), 1e-9)
    assert answer["row_names"] == extended(NEW)["flat"]
    refused = api.refusal(f"models/{ref}/predict", {"columns": NEW})
    assert refused["errors"][0]["pointer"] == "/data/offset"


@pytest.mark.parametrize("family", FAMILIES)
def test_contributions_add_up_to_the_linear_predictor(api, models, family):
    answer = predict(api, models[family], {"columns": NEW}, include=["contributions"])
    model = oracle.fit(by_hand(TRAINING, roles(family)["target"]), 2, family)
    expected = np.nan_to_num(by_hand(NEW)["X"] - model.means) * model.coefficients
    assert_close(answer["contributions"], expected, 10 * ACCURACY[family])
    total = answer["baseline"] + np.sum(answer["contributions"], axis=1)
    assert_close(total, expected_predictor(family), 10 * ACCURACY[family])


def test_a_threshold_overrides_the_models(api, models):
    answer = predict(api, models["binomial"], {"columns": NEW}, threshold=0.8)
    assert answer["predictions"] == ["ny"[p > 0.8] for _, p in answer["probabilities"]]
    api.refusal(f"models/{models['gaussian']}/predict", {"columns": NEW}, threshold=0.8)


def test_a_row_far_outside_gets_finite_probabilities(api, models):
    answer = predict(api, models["binomial"], {"columns": NEW | {"area": [1e50, -1e50] * 6}})
    assert np.sum(answer["probabilities"], axis=1).tolist() == [1] * 12


@pytest.mark.parametrize("form", [*FORMS, "file"])
@pytest.mark.parametrize("family", FAMILIES)
def test_evaluation_equals_a_score_by_hand(api, models, family, form):
    path, target = f"models/{models[family]}/evaluate", roles(family)["target"]
    if form == "file":
        answer = api.client.post(f"/v1/{path}", files={"file": as_csv(NEW)}).json()
    else:
        answer = api.call(path, in_form(api, form, NEW))
    model = oracle.fit(by_hand(TRAINING, target), 2, family)
    for measure in ("mse", "mae") if family == "gaussian" else ("log_loss", "auc", "brier"):
        expected = oracle.score(measure, model, by_hand(NEW, target))
        assert_close(answer["metrics"][measure], expected, 10 * ACCURACY[family])


def test_a_file_in_and_a_table_out(api, models):
    names = ["=1+1", "+x", " @SUM(A1)", "-2", 'say "hi", twice', *"abcdefg"]
    path = f"/v1/models/{models['binomial']}/predict?include=contributions&row_names=who"
    body = as_csv(NEW | {"who": names})
    plain = api.client.post(path, content=body).json()
    response = api.client.post(path, content=body, headers={"accept": "text/csv"})
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    assert "missing_imputed" in response.headers["ridged-warnings"]
    rows = list(csv.DictReader(io.StringIO(response.text)))
    assert [row["row_name"] for row in rows[:5]] == ["'=1+1", "'+x", "'@SUM(A1)", "'-2", names[4]]
    assert [float(row["probability_y"]) for row in rows] == [p for _, p in plain["probabilities"]]
    arrow = {"accept": "application/json;q=0.5, application/vnd.apache.arrow.stream"}
    table = pa.ipc.open_stream(
        api.client.post(path, content=body, headers=arrow).content
    ).read_all()
    assert table["prediction"].to_pylist() == plain["predictions"]
    assert table["row_name"][0].as_py() == "=1+1"
    assert table["contribution_area"].to_pylist() == [row[0] for row in plain["contributions"]]


def test_names_versions_and_rollback(api):
    def save(penalty, **saving):
        return api.fit(make(), penalty, save={"name": "prices", **saving})["model"]

    def live():
        return predict(api, "prices", {"X": make()["X"][:1]})["model"]["version"]

    assert [save(1)["version"], save(2)["version"], live()] == [1, 2, 1]
    assert [save(3, promote=True)["version"], live()] == [3, 3]
    api.client.put("/v1/models/prices/live", json={"version": 2}).raise_for_status()
    assert live() == 2
    assert api.client.get("/v1/models/prices@3").json()["lambda"] == 3
    api.client.delete("/v1/models/prices@3").raise_for_status()
    problem_of(api.post("models/prices@3/predict", {"X": make()["X"]}), 404)


def test_a_repeated_save_keeps_one_model(api):
    def save(penalty):
        body = dumps({"data": make(), "lambda": penalty, "save": {"name": "once"}})
        return api.client.post("/v1/fit", content=body, headers=JSON | {"idempotency-key": "k"})

    assert save(1).json() == save(1).json()
    problem_of(save(2), 409)
    assert len(api.client.get("/v1/models?name=once").json()["items"]) == 1


@pytest.mark.parametrize("family", FAMILIES)
def test_a_document_tells_its_making_and_can_be_imported(api, family):
    data = in_form(api, "dataset", TRAINING, **roles(family))
    fitted = api.cv(
        data, family=family, save=True, validation={"method": "given", "folds": [0, 1] * 24}
    )
    document = api.client.get(f"/v1/models/{fitted['model']['id']}").json()
    assert fitted["model"].items() <= document.items()
    made = document["provenance"]
    assert made["data_sha256"] == hashlib.sha256(as_csv(TRAINING)).hexdigest()
    assert made["request"]["validation"] == {"method": "given"}
    assert made["request"]["measure"] == fitted["measure"]
    assert made["metrics"]["training"] == fitted["training"]
    response = api.client.post("/v1/models", json=document)
    copy = response.json()
    assert response.status_code == 201
    assert copy["id"] != document["id"]
    assert api.client.get(response.headers["location"]).json() == document | {"id": copy["id"]}
    first, second = (predict(api, each["id"], {"columns": NEW}) for each in (document, copy))
    assert first["predictions"] == second["predictions"]


def test_a_document_holds_no_rows_and_one_digest_for_all_forms(api):
    refs = [saved(api, in_form(api, form, TRAINING, **roles())) for form in ("rows", "columns")]
    first, second = (api.client.get(f"/v1/models/{ref}").json()["provenance"] for ref in refs)
    assert first["data_sha256"] == second["data_sha256"]
    assert not {"rows", "columns"} & {*first["request"]["data"], *second["request"]["data"]}


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"format_version": 2}, "/format_version"),
        ({"coefficients": [1]}, "/coefficients"),
        ({"means": [None] * 7}, "/means"),
        ({"scales": [[1]] * 7}, "/scales/0"),
        ({"features": list("abcdefg")}, "/features"),
        ({"inputs": []}, "/inputs"),
        ({"inputs": [{"name": "a", "type": "categorical", "levels": []}]}, "/inputs/0/levels"),
        ({"classes": ["y", "y"]}, "/classes"),
        ({"threshold": 2}, "/threshold"),
        ({"name": "a/b"}, "/name"),
        ({"intercpt": 1}, "/intercpt"),
    ],
    ids=str,
)
def test_a_damaged_document_is_refused(api, models, change, pointer):
    document = api.client.get(f"/v1/models/{models['binomial']}").json()
    problem = problem_of(api.client.post("/v1/models", json=document | change))
    assert problem["errors"][0]["pointer"] == pointer


def test_the_built_in_model_is_the_default_fit_of_the_example(api):
    data = {"dataset": "ds_example_regression", "target": "rent"}
    answer = api.call("models/mod_example_regression/evaluate", data)
    assert answer["metrics"] == pytest.approx(api.cv(data)["training"])
    assert codes(answer) == {"missing_imputed"}


@pytest.mark.parametrize(
    "cells",
    [
        ("T", "F"),
        ("1,5", "2,5", "4"),
        ("5%", "10%"),
        ("13/02/2024", "01/02/2024"),
        ("020", "NA", "x", "y", "z"),
    ],
    ids=str,
)
def test_the_training_file_finds_its_own_levels(api, cells):
    file = "level;y\n" + "".join(f"{cell};{y}\n" for y, cell in enumerate(cells)) * 2
    dataset = api.client.post("/v1/datasets", content=file).json()["id"]
    data = {"dataset": dataset, "target": "y", "categorical": ["level"]}
    path = f"/v1/models/{api.fit(data, 0, save=True)['model']['id']}/predict"
    first_row = "".join(file.splitlines(keepends=True)[:2])
    for sent, expected in [(file, [*range(len(cells))] * 2), (first_row, [0])]:
        answer = api.client.post(path, content=sent).json()
        assert answer["predictions"] == pytest.approx(expected, abs=1e-12)
        assert "unseen_level" not in codes(answer)


@pytest.mark.parametrize(
    ("known", "sent"), [((True, False), ("T", "F")), (("T", "F"), (True, False))]
)
def test_t_and_f_are_true_and_false(api, known, sent):
    data = {"columns": {"flag": known * 2, "y": [5, 1] * 2}, "target": "y"}
    ref = api.fit(data, 0, save=True)["model"]["id"]
    assert predict(api, ref, {"columns": {"flag": sent}})["predictions"] == pytest.approx([5, 1])
