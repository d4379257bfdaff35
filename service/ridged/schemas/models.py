"""A fitted model of each family."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from ridged.compute.arrays import Floats
from ridged.compute.problem import Family
from ridged.schemas.arrays import AnyLabel, Grid, Vector
from ridged.schemas.base import Answer
from ridged.schemas.basis import Basis
from ridged.schemas.catalogue import ModelName
from ridged.tables.targets import Transform


class NumericInput(TypedDict):
    """A column that prediction needs, with its range in the training rows."""

    name: str
    type: Literal["numeric"]
    min: float | None
    max: float | None


class CategoricalInput(TypedDict):
    """A column that prediction needs, with its levels. Null is the level of missing values."""

    name: str
    type: Literal["categorical"]
    levels: list[AnyLabel | None]


class LinearModel(Answer):
    id: str | None = None
    """Null for a model that is not kept."""
    name: ModelName | None = None
    version: int | None = None
    family: Family
    lambda_: float | list[float] = Field(alias="lambda")
    df: float | list[float] | None
    """Effective degrees of freedom, without the intercept."""
    features: list[str]
    coefficients: Vector
    standardized_coefficients: Vector
    means: Vector
    """They also stand in for missing values."""
    scales: Vector
    """Standard deviations; 1 for a constant feature."""
    inputs: list[Annotated[NumericInput | CategoricalInput, Field(discriminator="type")]]
    basis: Basis | None = None

    @property
    def constants(self) -> float | Floats:
        """The intercept, or the intercepts as a column."""
        raise NotImplementedError


class OneOutput(LinearModel):
    lambda_: float = Field(alias="lambda")
    df: float | None
    """Effective degrees of freedom, without the intercept."""
    intercept: float
    coefficients: Vector
    """In the units of the data."""
    standardized_coefficients: Vector
    """Per standard deviation of each feature."""

    @property
    def constants(self) -> float:
        return self.intercept


class SeveralOutputs(LinearModel):
    intercepts: Vector
    coefficients: Grid
    """A row per class or target, in the units of the data."""
    standardized_coefficients: Grid
    """Per standard deviation of each feature."""

    @property
    def constants(self) -> Floats:
        return self.intercepts[:, None]


class GaussianModel(OneOutput):
    family: Literal["gaussian"] = "gaussian"
    target_transform: Transform = "none"
    """With `log`, a prediction is the exponential of the linear predictor: a median."""


class BinomialModel(OneOutput):
    family: Literal["binomial"] = "binomial"
    classes: list[AnyLabel]
    """The labels as they were sent, with the positive one last."""
    threshold: float = Field(ge=0, le=1)


class MultinomialModel(SeveralOutputs):
    family: Literal["multinomial"] = "multinomial"
    lambda_: float = Field(alias="lambda")
    df: float | None
    """Effective degrees of freedom over all classes, without the intercepts."""
    classes: list[AnyLabel]
    """The labels as they were sent, sorted."""


class MgaussianModel(SeveralOutputs):
    """`lambda` and `df` are lists if each target has its own λ."""

    family: Literal["mgaussian"] = "mgaussian"
    targets: list[str]
