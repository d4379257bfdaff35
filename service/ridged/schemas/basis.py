"""Expansions of numeric features."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from ridged.schemas.base import Request, refusal, shape_tag
from ridged.tables.expansion import Expansion


def _ascending(ends: list[float]) -> list[float]:
    if ends[0] >= ends[1]:
        raise refusal("Expected a lower end, and then a higher one.")
    return ends


_Interval = Annotated[
    list[Annotated[float, Field(ge=-1e300, le=1e300)]],
    Field(min_length=2, max_length=2),
    AfterValidator(_ascending),
]
_Domain = Annotated[
    Annotated[_Interval, Tag("<other>")] | Annotated[dict[str, _Interval], Tag("<object>")],
    Discriminator(shape_tag),
]


class Basis(Request):
    """Each numeric column becomes `degree` features: its powers, or its Legendre polynomials."""

    kind: Literal["polynomial", "legendre"]
    degree: int = Field(ge=1, le=100)
    domain: _Domain | None = Field(None, examples=[[-1, 1]])
    """For `legendre`: the interval that is mapped to [−1, 1], for all columns or by name. The
    default is each column's range."""

    @model_validator(mode="after")
    def _domain_is_used(self) -> Self:
        if self.domain is not None and self.kind != "legendre":
            raise refusal('This is for "legendre". Remove it.', "domain")
        return self

    def expansion(self, columns: Sequence[str]) -> Expansion:
        """A Legendre basis must by now have a domain for each of the columns."""
        if not isinstance(self.domain, dict):
            return Expansion(self.degree)
        return Expansion(self.degree, np.reshape([self.domain[name] for name in columns], (-1, 2)))
