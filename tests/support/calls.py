"""Calls that check what every answer and every refusal must satisfy."""

import orjson

JSON = {"content-type": "application/json"}


def dumps(document):
    """NaN becomes null, which is how a missing value is sent."""
    return orjson.dumps(document, lambda array: array.tolist(), orjson.OPT_SERIALIZE_NUMPY)


def problem_of(response, status=422, code=None):
    assert response.status_code == status, response.text[:500]
    assert response.headers["content-type"] == "application/problem+json"
    assert len(response.content) < 4096
    problem = response.json()
    assert problem["status"] == status
    assert {"type", "title", "detail", "code"} <= problem.keys()
    assert problem["errors"] or status != 422
    assert code in (None, problem["code"]), problem
    return problem


def codes(answer):
    return {warning["code"] for warning in answer["warnings"]}


def given(folds):
    return {"method": "given", "folds": folds}


class Api:
    def __init__(self, client):
        self.client = client

    def post(self, operation, data, **options):
        body = {name.rstrip("_"): value for name, value in options.items()} | {"data": data}
        return self.client.post(f"/v1/{operation}", content=dumps(body), headers=JSON)

    def call(self, operation, data, **options):
        response = self.post(operation, data, **options)
        assert response.status_code == 200, response.text[:500]
        return response.json()

    def refusal(self, operation, data, *, code="invalid_request", **options):
        return problem_of(self.post(operation, data, **options), code=code)

    def fit(self, data, penalty=None, **options):
        return self.call("fit", data, lambda_=penalty, **options)

    def path(self, data, lambdas=None, **options):
        return self.call("path", data, lambdas=lambdas, **options)

    def cv(self, data, lambdas=None, **options):
        return self.call("cv", data, lambdas=lambdas, **options)
