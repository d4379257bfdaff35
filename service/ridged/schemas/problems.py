"""Errors on the wire."""

from pydantic import Field

from ridged.schemas.base import Answer


class Fault(Answer):
    pointer: str = Field(examples=["/data/X/17/3"])
    """A JSON pointer into the request."""
    message: str


class Problem(Answer):
    """An RFC 9457 problem document."""

    type: str = Field(examples=["urn:ridged:problem:invalid_request"])
    title: str
    status: int
    detail: str
    """The cause and the remedy."""
    code: str = Field(examples=["invalid_request"])
    """Stable, for programs to match on."""
    errors: list[Fault]
