"""Methods of validation."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from ridged.schemas.arrays import Values
from ridged.schemas.base import Request, Seed


class KFold(Request):
    """Shuffled folds, stratified for classes."""

    method: Literal["kfold"] = "kfold"
    k: int = Field(10, ge=2)
    """It falls to the number of rows when there are fewer."""
    seed: Seed | None = None
    """For the shuffle. The default is the request's `seed`."""


class GivenFolds(Request):
    """The caller's own folds."""

    method: Literal["given"]
    folds: Values = Field(examples=[[0, 1, 0, 1]])
    """A label per row. Rows with the same label are held out together."""


class LeaveOneOut(Request):
    """Exact leave-one-out for least squares, at the whole data's scales and imputed values."""

    method: Literal["loo"]


def _method(value: Any) -> str:
    """A tag in angle brackets, which no field's name has."""
    method = value.get("method", "kfold") if isinstance(value, dict) else "kfold"
    return f"<{getattr(value, 'method', method)}>"


Validation = Annotated[
    Annotated[KFold, Tag("<kfold>")]
    | Annotated[GivenFolds, Tag("<given>")]
    | Annotated[LeaveOneOut, Tag("<loo>")],
    Discriminator(
        _method,
        custom_error_type="refused",
        custom_error_message='Expected "kfold", "given" or "loo".',
        custom_error_context={"place": ("method",)},
    ),
]
