import json
import re
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.specs.openapi.checks import positive_data_acceptance

from ridged.api.app import create_app
from ridged.schemas.limits import Limits
from ridged.store.records import Location
from tests.support.server import live_server

DOCUMENT = create_app(Limits(), Location("")).openapi()
# A request that is both invalid and too large may be refused for either reason.
CHECKS = {"negative_data_rejection": {"expected-statuses": [400, 404, 405, 409, 413, 415, 422]}}
SCHEMA = schemathesis.openapi.from_dict(
    DOCUMENT, config=schemathesis.Config.from_dict({"checks": CHECKS})
)
EXAMPLES = [
    pytest.param(path, media_type, example["value"], id=name)
    for path, item in DOCUMENT["paths"].items()
    if "post" in item
    for media_type, content in item["post"].get("requestBody", {}).get("content", {}).items()
    for name, example in content.get("examples", {}).items()
]


@pytest.fixture(scope="module")
def address():
    # A few generated integers can ask for minutes of simulation. This admits under a second.
    with live_server("--workers", "1", max_work=3e10) as (_, client):
        yield str(client.base_url)


def test_the_committed_document_is_current():
    committed = json.loads((Path(__file__).parents[2] / "openapi/openapi.json").read_text())
    assert committed == DOCUMENT, "run make openapi"


def test_a_request_states_its_defaults_only_in_words():
    fields = DOCUMENT["components"]["schemas"]["CvRequest"]["properties"]
    assert fields["select"]["description"].endswith('The default is `"min"`.')
    assert not any("default" in field for field in fields.values())
    assert '"default":' not in json.dumps(DOCUMENT["paths"])


def test_every_operation_is_described():
    assert all(
        entry["description"] for item in DOCUMENT["paths"].values() for entry in item.values()
    )


@pytest.mark.parametrize(("path", "media_type", "body"), EXAMPLES)
def test_every_example_succeeds_and_matches_the_schema(address, path, media_type, body):
    ref = {"ref": "mod_example_regression"} if "{ref}" in path else None
    case = SCHEMA[path]["POST"].Case(body=body, media_type=media_type, path_parameters=ref)
    assert case.call_and_validate(base_url=address).status_code in (200, 201, 202)


def test_the_explorer_loads_only_from_the_service(client):
    page = client.get("/")
    assert page.url.path == "/docs"
    links = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert links
    assert all(
        link.startswith("http://localhost/") and client.get(link).is_success for link in links
    )


@SCHEMA.parametrize()
@settings(suppress_health_check=list(HealthCheck))
def test_generated_requests_get_documented_answers(address, case):
    # A schema cannot say that lengths must agree, so not all that it allows is accepted.
    case.call_and_validate(base_url=address, excluded_checks=[positive_data_acceptance])
