"""The forms in which data arrives."""

from collections import Counter
from difflib import SequenceMatcher
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from ridged.errors import quoted
from ridged.schemas.arrays import AnyLabel, ColumnLists, Records, Targets
from ridged.schemas.base import FIRST_FAULT, NonNegative, Request, refusal
from ridged.schemas.sparse import Features

Names = Annotated[list[str], FIRST_FAULT]
NameOrNames = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[Names, Field(min_length=1), Tag("<array>")],
    Discriminator(lambda value: "<array>" if isinstance(value, list) else "<text>"),
]


class MatrixData(Request):
    """A matrix of features, and lists with a value for each of its rows."""

    X: Features = Field(examples=[[[1.2, 3], [0.7, 5]]])
    """A row per observation, or compressed sparse rows. `null` is a missing value."""
    y: Targets | None = Field(None, examples=[[10, 12]])
    """The target: numbers, labels, or for `mgaussian` a row of numbers per row. A fit leaves
    out a row with `null`."""
    feature_names: Names | None = None
    """One distinct name per column. The default is `x0`, `x1`, …"""
    weights: Annotated[list[NonNegative], FIRST_FAULT] | None = None
    """Counts: weight 2 is the row twice, and weight 0 no row."""
    offset: Annotated[list[float], FIRST_FAULT] | None = None
    """A known term of each row's linear predictor."""

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        rows, columns = self.X.shape
        y = self.y[0] if isinstance(self.y, list) else self.y
        for name, values in {"y": y, "weights": self.weights, "offset": self.offset}.items():
            if values is not None and len(values) != rows:
                message = f"There are {len(values):,} values for {rows:,} rows. Give one per row."
                raise refusal(message, name)
        if (names := self.feature_names) is not None:
            if len(names) != columns:
                message = f"There are {len(names):,} names for {columns:,} columns. Give one each."
                raise refusal(message, "feature_names")
            _check_distinct(names, "feature_names")
        return self

    def row_fields(self) -> set[str]:
        return {"X", "y", "weights", "offset"}


class TableRoles(Request):
    """What a table's columns are for. Any column without a role is a feature."""

    target: NameOrNames | None = Field(None, examples=["price"])
    """The column to predict, or for `mgaussian` a list. A fit leaves out a row that lacks it."""
    features: Annotated[Names, Field(min_length=1)] | None = None
    """The columns to predict from, in this order."""
    exclude: Names | None = None
    """Instead of `features`: the columns to leave out."""
    categorical: Names | None = None
    """Columns to fit as levels, though they hold numbers or dates. `020` is the level `20`."""
    weights: str | None = None
    """A column of counts: weight 2 is the row twice, and weight 0 no row."""
    offset: str | None = None
    """A column that is a known term of the linear predictor."""
    row_names: str | None = None
    """A column that names the rows."""
    missing_values: Annotated[list[AnyLabel], Field(max_length=100), FIRST_FAULT] | None = Field(
        None, examples=[[-200]]
    )
    """Values that mean a missing one, in the target too. A saved model keeps them."""
    where: dict[str, AnyLabel | None] | None = Field(None, examples=[{"train": True}])
    """Use only the rows that have these values."""

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        _check_distinct(self.targets, "target")
        if self.features:
            _check_distinct(self.features, "features")
            if self.exclude:
                raise refusal("Give `features` or `exclude`, not both.", "exclude")
        return self

    @property
    def targets(self) -> list[str]:
        return [self.target] if isinstance(self.target, str) else self.target or []

    def row_fields(self) -> set[str]:
        return {"rows", "columns"}


class RowsData(TableRoles):
    """A table as an object per row."""

    rows: Records = Field(examples=[[{"area": 52, "city": "Oslo", "price": 10}]])
    """`null`, or a column that a row lacks, is a missing value."""


class ColumnsData(TableRoles):
    """A table as a list per column."""

    columns: ColumnLists = Field(examples=[{"area": [52], "city": ["Oslo"], "price": [10]}])
    """`null` is a missing value."""


class DatasetData(TableRoles):
    """An uploaded table."""

    dataset: str = Field(examples=["ds_example_regression"])


def _check_distinct(names: list[str], field: str) -> None:
    if len(set(names)) < len(names):
        ((name, uses),) = Counter(names).most_common(1)
        message = f"{quoted(name)} is given {uses} times. Give each name once."
        raise refusal(message, field, names.index(name, names.index(name) + 1))


_SOURCES = ("X", "rows", "columns", "dataset")


def _form(value: Any) -> str:
    """The source that the object has, or else the one that it comes nearest to having."""
    if isinstance(value, Request):
        value = vars(value)
    if not isinstance(value, dict):
        return "<X>"
    for source in _SOURCES:
        if source in value:
            return f"<{source}>"

    def nearness(source: str) -> float:
        keys = [key[:20].lower() for key in list(value)[:20]]
        return max((SequenceMatcher(None, source.lower(), key).ratio() for key in keys), default=0)

    nearest = max(_SOURCES, key=nearness)
    return f"<{nearest if nearness(nearest) > 0.6 else 'none'}>"


Data = Annotated[
    Annotated[MatrixData, Tag("<X>")]
    | Annotated[RowsData, Tag("<rows>")]
    | Annotated[ColumnsData, Tag("<columns>")]
    | Annotated[DatasetData, Tag("<dataset>")],
    Discriminator(
        _form,
        custom_error_type="refused",
        custom_error_message="Give the data as one of `X`, `rows`, `columns` and `dataset`.",
    ),
]


def check_target(data: Data, *, several: bool) -> None:
    field, target = ("y", data.y) if isinstance(data, MatrixData) else ("target", data.target)
    if target is None:
        remedy = (
            "Give a value for each row of X." if field == "y" else "Name the column to predict."
        )
        raise refusal(f"A fit needs a target. {remedy}", "data", field)
    if isinstance(target, list) and not several:
        message = 'This family fits one target. For several, set "family": "mgaussian".'
        raise refusal(message, "data", field, 0)
