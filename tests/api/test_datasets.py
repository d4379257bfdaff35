import gzip
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import pytest

from ridged.schemas.limits import Limits
from tests.support.calls import problem_of
from tests.support.kept import (
    CSV,
    EXAMPLES,
    digits_csv,
    folders,
    listed,
    post_file,
    upload,
    uploaded_ids,
)
from tests.support.server import in_process

FORM = {"content-type": "multipart/form-data; boundary=B"}
PART = b'--B\r\nContent-Disposition: form-data; name="%b"\r\n\r\n' + CSV + b"\r\n"
FILE, END = PART % b"file", b"--B--\r\n"


@pytest.fixture(autouse=True)
def nothing_is_left_behind(client):
    yield
    assert folders(Path(client.app_state["store"].location.home)) == sorted(uploaded_ids(client))


def test_an_upload_is_described_shown_and_deleted(client):
    before, response = datetime.now(UTC), post_file(client)
    dataset, path = response.json(), response.headers["location"]
    assert (response.status_code, path) == (201, f"/v1/datasets/{dataset['id']}")
    assert (dataset["rows"], dataset["read_as"]["separator"]) == (4, ",")
    assert dataset["columns"] == [
        {"name": "area", "type": "numeric", "missing": 1},
        {"name": "city", "type": "categorical", "missing": 0},
        {"name": "rent", "type": "numeric", "missing": 0},
    ]
    assert dataset["preview"][2] == {"area": None, "city": "Oslo", "rent": 1250}
    assert dataset["file"] == {"name": None, "size": len(CSV), "sha256": sha256(CSV).hexdigest()}
    assert before <= datetime.fromisoformat(dataset["created_at"]) <= datetime.now(UTC)
    assert client.get(path).json() == dataset
    deletion = client.delete(path)
    assert (deletion.status_code, deletion.content) == (204, b"")
    problem_of(client.get(path), 404, "not_found")
    problem_of(client.delete(path), 404, "not_found")


def test_a_form_and_a_raw_body_give_the_same_dataset(client):
    content = digits_csv(500_000)
    as_curl_sends_it = {"content-type": "application/x-www-form-urlencoded"}
    raw = client.post("/v1/datasets", content=content, headers=as_curl_sends_it).json()
    form = client.post("/v1/datasets", files={"file": ("größen.csv", content)}).json()
    assert raw["file"]["sha256"] == sha256(content).hexdigest()
    assert form["file"] == raw["file"] | {"name": "größen.csv"}
    assert form["rows"] == raw["rows"] == 500_000


def test_a_body_may_be_in_gzip(client):
    headers = {"content-encoding": "gzip"}
    dataset = client.post("/v1/datasets", content=gzip.compress(CSV), headers=headers).json()
    assert (dataset["rows"], dataset["read_as"]["compressed"]) == (4, True)


def test_options_reach_the_reader(client):
    dataset = upload(client, b"a\tb\n1\t2\n", separator="tab", types=["a:categorical", "b:numeric"])
    assert [column["type"] for column in dataset["columns"]] == ["categorical", "numeric"]


@pytest.mark.parametrize(
    ("headers", "body", "status", "words"),
    [
        ({}, b"", 422, ""),
        ({"content-type": "application/json"}, b"{}", 415, "Send a file"),
        ({"content-encoding": "br"}, CSV, 415, "gzip"),
        (FORM | {"content-encoding": "gzip"}, FILE + END, 415, "not the form"),
        ({"content-type": "multipart/form-data"}, FILE + END, 422, "no boundary"),
        (FORM, b"--B\r\nno header\r\n", 422, "well-formed"),
        (FORM, FILE, 422, "stops before"),
        (FORM, END, 422, "no file"),
        (FORM, FILE + FILE + END, 422, "more than one"),
        (FORM, FILE + PART % b"separator" + END, 422, "Options go in the query"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused(client, headers, body, status, words):
    response = client.post("/v1/datasets", content=body, headers=headers)
    assert words in problem_of(response, status)["detail"]


@pytest.mark.parametrize(
    ("method", "query", "pointer", "words"),
    [
        ("POST", "seperator=;", "/query/seperator", 'nearest known is "separator"'),
        ("POST", "types=area:money", "/query/types/0", "name:type"),
        ("POST", "header_row=first", "/query/header_row", "integer"),
        ("POST", "decimal=.&decimal=,", "/query/decimal", "repeated"),
        ("GET", "limit=0", "/query/limit", "1"),
        ("GET", "cursor=%00", "/query/cursor", "next_cursor"),
    ],
)
def test_a_bad_query_is_pointed_at(client, method, query, pointer, words):
    (fault,) = problem_of(client.request(method, f"/v1/datasets?{query}", content=CSV))["errors"]
    assert fault["pointer"] == pointer
    assert words in fault["message"]


def test_a_wrong_method_is_told_all_the_right_ones(client):
    response = client.put("/v1/datasets")
    problem_of(response, 405)
    assert response.headers["allow"] == "GET, POST, HEAD"


def test_the_limit_is_on_the_file_however_it_comes(tmp_path):
    with in_process(tmp_path, Limits(max_file_bytes=len(CSV))) as client:
        for refused in (
            client.post("/v1/datasets", content=b"", headers={"content-length": "1000"}),
            client.post("/v1/datasets", content=iter([CSV, b"\n"])),
            client.post("/v1/datasets", files={"file": CSV + b"\n"}),
        ):
            assert "RIDGED_MAX_FILE_BYTES" in problem_of(refused, 413)["detail"]
        assert folders(tmp_path) == []
        assert client.post("/v1/datasets", files={"file": CSV}).status_code == 201


def test_one_key_makes_one_dataset(client):
    before = uploaded_ids(client)
    with ThreadPoolExecutor() as threads:
        first, *others = threads.map(lambda _: upload(client, key="once"), range(4))
    assert [*others, upload(client, key="once")] == [first] * 4
    problem_of(post_file(client, CSV + b"1,Oslo,2\n", key="once"), 409, "conflict")
    problem_of(post_file(client, key="once", separator=","), 409, "conflict")
    assert uploaded_ids(client) == [first["id"], *before]
    client.delete(f"/v1/datasets/{first['id']}")
    assert upload(client, key="once")["id"] != first["id"]


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_pages_give_each_dataset_once_with_the_newest_first(client, limit):
    new = [upload(client)["id"] for _ in range(3)]
    items = listed(client, "/v1/datasets", limit=limit)
    assert items == client.get("/v1/datasets?limit=1000").json()["items"]
    assert [item["id"] for item in items[:3] + items[-2:]] == new[::-1] + EXAMPLES


@pytest.mark.parametrize(
    ("dataset_id", "names", "last_type"),
    [
        (EXAMPLES[0], "area rooms km_to_centre district rent", "numeric"),
        (EXAMPLES[1], "income debt_ratio years_employed housing late", "boolean"),
    ],
)
def test_the_examples_are_always_there(client, dataset_id, names, last_type):
    problem_of(client.delete(f"/v1/datasets/{dataset_id}"), 409, "conflict")
    columns = client.get(f"/v1/datasets/{dataset_id}").json()["columns"]
    assert [column["name"] for column in columns] == names.split()
    assert [column["type"] for column in columns] == ["numeric"] * 3 + ["categorical", last_type]
    assert 0 < sum(column["missing"] for column in columns) < 20
