"""The OpenAPI explorer at /docs, which needs no network."""

from copy import deepcopy
from typing import Any

from fastapi import FastAPI
from fastapi_swagger import patch_fastapi

_DOCUMENT = "docs/openapi.json"
_OPTIONS = {
    "url": _DOCUMENT,
    "tryItOutEnabled": True,
    "displayRequestDuration": True,
    "validatorUrl": None,
}


def install(app: FastAPI) -> None:
    patch_fastapi(app, title="ridged", swagger_ui_parameters=_OPTIONS)

    @app.get(f"/{_DOCUMENT}", include_in_schema=False)
    def document() -> dict[str, Any]:
        """The upload's example as text, since for bytes Swagger UI shows only a file picker.

        The published document leaves text/csv out, which client generators do not know.
        """
        own = deepcopy(app.openapi())
        body = own["paths"]["/v1/datasets"]["post"]["requestBody"]
        examples = body["content"]["application/octet-stream"].pop("examples")
        as_text = {"schema": {"type": "string"}, "examples": examples}
        body["content"] = {"text/csv": as_text} | body["content"]
        return own
