"""Methods of validation."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from ridged.schemas.arrays import ValuesOrName
from ridged.schemas.base import Request, Seed
from ridged.tables.columns import Column


class Method(Request):
    def columns(self) -> dict[str, str]:
        """The columns that it names, each with its pointer."""
        return {}

    def row_fields(self) -> set[str]:
        return {name for name, value in self if isinstance(value, Column)}


class KFold(Method):
    """Shuffled folds, stratified for classes."""

    method: Literal["kfold"] = "kfold"
    k: int = Field(10, ge=2)
    """It falls to the number of rows when there are fewer."""
    seed: Seed | None = None
    """For the shuffle. The default is the request's `seed`."""


class GivenFolds(Method):
    """The caller's own folds."""

    method: Literal["given"]
    folds: ValuesOrName = Field(examples=[[0, 1, 0, 1]])
    """A label per row, or a column's name. Rows with the same label are held out together."""

    def columns(self) -> dict[str, str]:
        return {self.folds: "/validation/folds"} if isinstance(self.folds, str) else {}


class LeaveOneOut(Method):
    """Exact leave-one-out for least squares, at the whole data's scales and imputed values."""

    method: Literal["loo"]


def _method(value: Any) -> str:
    """A tag in angle brackets, which no field's name has."""
    method = "kfold"
    if isinstance(value, dict):
        method = value.get("method", "given" if "folds" in value else method)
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
