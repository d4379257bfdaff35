"""How kept things are named and listed."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from ridged.errors import quoted
from ridged.schemas.base import Answer, Request, refusal

NAME = r"(?!(?:ds|mod|job)_)[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
LAST_VERSION = 10**9 - 1


def _model_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise refusal(
            f"{quoted(name)} cannot name a model. Use up to 64 ASCII letters, digits, dots, "
            "hyphens and underscores. Start with a letter or a digit, and not as an id does "
            "(ds_, mod_, job_)."
        )
    return name


def _cursor(cursor: str) -> str:
    if not re.fullmatch(r"(ds|mod|job)_[a-z0-9_]{1,40}", cursor):
        raise refusal("This is not a cursor. Send the next_cursor of the page before, or none.")
    return cursor


ModelName = Annotated[
    str,
    AfterValidator(_model_name),
    Field(examples=["churn"], json_schema_extra={"pattern": f"^{NAME}$"}),
]


class PageQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    limit: int = Field(100, ge=1, le=1000)
    """The most items on a page."""
    cursor: Annotated[str, AfterValidator(_cursor)] | None = None
    """The `next_cursor` of the page before."""


class Page[Item](Answer):
    items: list[Item]
    """The newest first."""
    next_cursor: str | None
    """Send it as `cursor` for the next page. Null on the last."""


class ModelQuery(PageQuery):
    name: ModelName | None = None
    """Only the versions of this name."""


class ImportQuery(BaseModel):
    model_config = PageQuery.model_config

    name: ModelName | None = None
    """In place of the document's name."""
    promote: bool = False
    """Make it the name's live version. A name's first version always is."""


class ModelEntry(Answer):
    id: str = Field(examples=["mod_0663a1f0c2b7e45d19c0a7be31"])
    name: str | None = Field(examples=["churn"])
    version: int | None = Field(examples=[3])
    live: bool
    """Whether the bare name means this version."""
    family: str = Field(examples=["binomial"])
    created_at: datetime


class ModelPage(Page[ModelEntry]):
    pass


class Promotion(Request):
    version: int = Field(ge=1, le=LAST_VERSION)
    """The version that the bare name is to mean."""
