"""The parts of the OpenAPI document that FastAPI cannot infer, since it never parses a body."""

from collections.abc import Iterable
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


def json_body(model: type[BaseModel], examples: Examples) -> dict[str, Any]:
    content = {
        "schema": {"$ref": _REFERENCE.format(model=model.__name__)},
        "examples": {name: {"summary": name, "value": value} for name, value in examples.items()},
    }
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def files(media_types: Iterable[str]) -> dict[int | str, dict[str, Any]]:
    """The response that comes in these types too."""
    file = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"content": dict.fromkeys(media_types, file)}}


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
            _add_keys(generate())
        return generate()

    app.openapi = openapi  # type: ignore[method-assign]


def _add_keys(document: dict[str, Any]) -> None:
    """This gives the explorer its Authorize button. The empty choice is a server without keys."""
    scheme = {"type": "http", "scheme": "bearer", "description": "A key from RIDGED_API_KEYS."}
    document["components"]["securitySchemes"] = {"key": scheme}
    for path, item in document["paths"].items():
        for entry in item.values() if path.startswith(GUARDED) else ():
            entry["security"] = [{"key": []}, {}]
            entry["responses"]["401"] = problems.documented(401)[401]
