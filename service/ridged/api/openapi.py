"""The parts of the OpenAPI document that FastAPI cannot infer, since it never parses a body."""

from collections.abc import Iterable
from inspect import getdoc
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from ridged.operations import Operation
from ridged.schemas.examples import Examples

_REFERENCE = "#/components/schemas/{model}"


def json_body(model: type[BaseModel], examples: Examples) -> dict[str, Any]:
    content = {
        "schema": {"$ref": _REFERENCE.format(model=model.__name__)},
        "examples": {name: {"summary": name, "value": value} for name, value in examples.items()},
    }
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


def described(name: str, operation: Operation) -> dict[str, Any]:
    """The arguments that document an operation's route."""
    file = {"schema": {"type": "string", "format": "binary"}}
    return {
        "operation_id": name.replace("/", "_").replace("-", "_"),
        "summary": operation.summary,
        "description": getdoc(operation.run),
        "response_model": operation.answer,
        "response_description": "The answer",
        "responses": {200: {"content": dict.fromkeys(operation.renderers, file)}},
        "openapi_extra": json_body(operation.request, operation.examples),
    }


def add_schemas(app: FastAPI, models: Iterable[type[BaseModel]]) -> None:
    """Have the document define models that routes only refer to."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema is None:
            inputs = [(model, "validation") for model in models]
            _, schema = models_json_schema(inputs, ref_template=_REFERENCE)  # type: ignore[arg-type]
            generate()["components"]["schemas"].update(schema["$defs"])
        return generate()

    app.openapi = openapi  # type: ignore[method-assign]
