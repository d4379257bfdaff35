"""What endpoints take from a request besides its body."""

from difflib import get_close_matches
from typing import Annotated, get_args, get_origin

from fastapi import Depends, Header, Request
from pydantic import BaseModel

from ridged.errors import InvalidRequest, pointer, quoted
from ridged.store import Store


async def _store(request: Request) -> Store:
    store: Store = request.state.store
    return store


async def owner_of(request: Request) -> str:
    owner: str = request.state.owner
    return owner


async def _known_parameters_only(request: Request) -> None:
    """FastAPI would ignore `DELETE /v1/models/churn?version=3`'s query, and delete another."""
    if not request.scope["query_string"]:
        return
    known = _query_parameters(request)
    for name in request.query_params:
        if name not in known:
            message = f"Unknown query parameter {quoted(name)}. {_hint(name, list(known))}"
            raise InvalidRequest(message, at=pointer("query", name))
        if not known[name] and len(request.query_params.getlist(name)) > 1:
            message = f"The query parameter {quoted(name)} is repeated. Give it once."
            raise InvalidRequest(message, at=pointer("query", name))


def _query_parameters(request: Request) -> dict[str, bool]:
    """The fields of the route's query model, and whether each may be repeated."""
    for parameter in request.scope["route"].dependant.query_params:
        model: type[BaseModel] = parameter.field_info.annotation
        return {name: _is_list(field.annotation) for name, field in model.model_fields.items()}
    return {}


def _is_list(annotation: object) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))


def _hint(name: str, known: list[str]) -> str:
    if not known:
        return "This call takes none."
    (nearest,) = get_close_matches(name[:100].lower(), known, n=1, cutoff=0)
    return f'The nearest known is "{nearest}"; the parameters here are {", ".join(known)}.'


# For a router whose endpoints each take their query as one model, or take none.
STRICT_QUERY = Depends(_known_parameters_only)

TheStore = Annotated[Store, Depends(_store)]
Owner = Annotated[str, Depends(owner_of)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        description="Any text. A repeat of the call with the same key creates nothing new.",
    ),
]
