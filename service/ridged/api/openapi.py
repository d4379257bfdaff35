"""The parts of the OpenAPI document that FastAPI cannot infer, since it never parses a body."""

import json
from collections.abc import Iterable, Mapping
from inspect import getdoc
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from ridged.api import problems
from ridged.api.access import GUARDED
from ridged.operations import Operation
from ridged.schemas.examples import Examples

_REFERENCE = "#/components/schemas/{model}"
_FILE = {"type": "string", "format": "binary"}


def json_body(model: type[BaseModel], examples: Examples) -> dict[str, Any]:
    schema = {"$ref": _REFERENCE.format(model=model.__name__)}
    return _body({"application/json": {"schema": schema, "examples": _named(examples)}})


def file_body(csv_examples: dict[str, str]) -> dict[str, Any]:
    """A raw file may have any media type. These two are the ones that client generators know."""
    form = {"properties": {"file": _FILE}, "required": ["file"], "additionalProperties": False}
    return _body(
        {
            "application/octet-stream": {"schema": _FILE, "examples": _named(csv_examples)},
            "multipart/form-data": {"schema": {"type": "object", **form}},
        }
    )


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def _named(examples: Mapping[str, Any]) -> dict[str, Any]:
    return {name: {"summary": name, "value": value} for name, value in examples.items()}


def files(media_types: Iterable[str]) -> dict[int | str, dict[str, Any]]:
    """The response that comes in these types too."""
    return {200: {"content": {media_type: {"schema": _FILE} for media_type in media_types}}}


def described(name: str, operation: Operation) -> dict[str, Any]:
    """The arguments that document an operation's route."""
    return {
        "operation_id": name.replace("/", "_").replace("-", "_"),
        "summary": operation.summary,
        "description": getdoc(operation.run),
        "response_model": operation.answer,
        "response_description": "The answer",
        "responses": files(operation.renderers),
        "openapi_extra": json_body(operation.request, operation.examples),
    }


def add_schemas(app: FastAPI, models: Iterable[type[BaseModel]]) -> None:
    """Have the document define models that routes only refer to, and the keys."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema is None:
            inputs = [(model, "validation") for model in models]
            _, schema = models_json_schema(inputs, ref_template=_REFERENCE)  # type: ignore[arg-type]
            generate()["components"]["schemas"].update(schema["$defs"])
            _put_defaults_in_words(generate(), schema["$defs"].values())
            _add_keys(generate())
        return generate()

    app.openapi = openapi  # type: ignore[method-assign]


def _put_defaults_in_words(document: dict[str, Any], requests: Iterable[dict[str, Any]]) -> None:
    """Generators misread `default`: openapi-typescript makes the field required, and
    openapi-python-client sends it unasked or, if it is an object, drops the operation."""
    entries = [entry for item in document["paths"].values() for entry in item.values()]
    parameters = [each for entry in entries for each in entry.get("parameters", ())]
    for field in [*parameters, *(f for r in requests for f in r.get("properties", {}).values())]:
        if (default := field.get("schema", field).pop("default", None)) not in (None, []):
            sentence = f"The default is `{json.dumps(default)}`."
            field["description"] = f"{field.get('description', '')} {sentence}".lstrip()


def _add_keys(document: dict[str, Any]) -> None:
    """This gives the explorer its Authorize button. The empty choice is a server without keys."""
    scheme = {"type": "http", "scheme": "bearer", "description": "A key from RIDGED_API_KEYS."}
    document["components"]["securitySchemes"] = {"key": scheme}
    for path, item in document["paths"].items():
        for entry in item.values() if path.startswith(GUARDED) else ():
            entry["security"] = [{"key": []}, {}]
            entry["responses"]["401"] = problems.documented(401)[401]
