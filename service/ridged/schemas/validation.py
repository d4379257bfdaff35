"""Methods of validation."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from ridged.schemas.arrays import ValuesOrName, ValuesOrNames
from ridged.schemas.base import Request, Seed
from ridged.tables.columns import Column

FoldCount = Annotated[int, Field(ge=2, lt=2**63)]


class Method(Request):
    def row_fields(self) -> set[str]:
        listed = {name for name, value in self if isinstance(value, list) and len(value) > 5}
        return listed | {name for name, value in self if isinstance(value, Column)}


class Shuffled(Method):
    repeats: int = Field(1, ge=1, le=1000)
    """Shuffle anew this many times, and average the curves."""
    seed: Seed | None = None
    """For the shuffle. The default is the request's `seed`."""


class KFold(Shuffled):
    """Shuffled folds, stratified for classes."""

    method: Literal["kfold"] = "kfold"
    k: FoldCount = 10
    """It falls to the number of rows when there are fewer."""


class GroupFolds(Shuffled):
    """Shuffled folds that keep each group's rows together."""

    method: Literal["group"]
    groups: ValuesOrName = Field(examples=["customer"])
    """A label per row, or a column's name."""
    k: FoldCount = 10
    """It falls to the number of groups when there are fewer."""


class Holdout(Shuffled):
    """One shuffled share of the rows is held out, stratified for classes."""

    method: Literal["holdout"]
    fraction: float = Field(0.2, gt=0, lt=1)


class GivenFolds(Method):
    """The caller's own folds."""

    method: Literal["given"]
    folds: ValuesOrName = Field(examples=[[0, 1, 0, 1]])
    """A label per row, or a column's name. Rows with the same label are held out together."""


class TimeSeries(Method):
    """Expanding windows: each of the last k stretches of time is predicted from those before it."""

    method: Literal["time_series"]
    order: ValuesOrNames | None = Field(None, examples=[["date", "hour"]])
    """A number or a date per row, or the names of columns to sort by. Rows that tie stay together.
    The default is the order in which the rows are sent."""
    k: FoldCount = 10
    """It falls when there are too few distinct times."""
    gap: int = Field(0, ge=0, lt=2**31)
    """How many distinct times just before each stretch are not trained on."""


class ClosedForm(Method):
    """Each row is a fold, at the whole data's scales and imputed values. `loo` is exact
    leave-one-out and `gcv` generalised cross-validation, for least squares. `alo` approximates
    leave-one-out for logistic models."""

    method: Literal["loo", "gcv", "alo"]


_IMPLIED = {"folds": "given", "groups": "group", "order": "time_series", "fraction": "holdout"}


def _method(value: Any) -> str:
    """A tag in angle brackets, which no field's name has."""
    method = getattr(value, "method", "kfold")
    if isinstance(value, dict):
        implied = (method for field, method in _IMPLIED.items() if field in value)
        method = value.get("method", next(implied, method))
    return "<closed>" if method in ("loo", "gcv", "alo") else f"<{method}>"


Validation = Annotated[
    Annotated[KFold, Tag("<kfold>")]
    | Annotated[GivenFolds, Tag("<given>")]
    | Annotated[GroupFolds, Tag("<group>")]
    | Annotated[TimeSeries, Tag("<time_series>")]
    | Annotated[Holdout, Tag("<holdout>")]
    | Annotated[ClosedForm, Tag("<closed>")],
    Discriminator(
        _method,
        custom_error_type="refused",
        custom_error_message="Expected kfold, given, group, time_series, holdout, loo, gcv or alo.",
        custom_error_context={"place": ("method",)},
    ),
]
