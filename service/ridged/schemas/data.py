"""The forms in which data arrives."""

from collections import Counter
from typing import Annotated, Self

from pydantic import Field, model_validator

from ridged.errors import quoted
from ridged.schemas.arrays import Matrix, Values
from ridged.schemas.base import FIRST_FAULT, NonNegative, Request, refusal


class Features(Request):
    """A matrix of features."""

    X: Matrix = Field(examples=[[[1.2, 3], [0.7, 5]]])
    """A row per observation. `null` is a missing value."""
    y: Values | None = None
    """Not needed here. If it is given, rows where it is `null` are left out, as in a fit."""
    feature_names: Annotated[list[str], FIRST_FAULT] | None = None
    """One distinct name per column. The default is `x0`, `x1`, …"""
    weights: Annotated[list[NonNegative], FIRST_FAULT] | None = None
    """Counts: weight 2 is the row twice, and weight 0 no row."""
    offset: Annotated[list[float], FIRST_FAULT] | None = None
    """A known term of each row's linear predictor."""

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        rows, columns = self.X.shape
        for name in ("y", "weights", "offset"):
            if (values := getattr(self, name)) is not None and len(values) != rows:
                message = f"There are {len(values):,} values for {rows:,} rows. Give one per row."
                raise refusal(message, name)
        if (names := self.feature_names) is None:
            return self
        if len(names) != columns:
            message = f"There are {len(names):,} names for {columns:,} columns. Give one each."
            raise refusal(message, "feature_names")
        ((name, uses),) = Counter(names).most_common(1)
        if uses > 1:
            message = f"{quoted(name)} names {uses} columns. Give each its own name."
            raise refusal(message, "feature_names", names.index(name, names.index(name) + 1))
        return self


class Data(Features):
    """A matrix of features, and a target."""

    y: Values = Field(examples=[[10, 12]])
    """Numbers for `gaussian`; any two labels for `binomial`. A row with `null` is left out."""
