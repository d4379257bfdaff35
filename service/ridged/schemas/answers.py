"""What callers get back."""

from typing import Annotated, Literal

from pydantic import Field, RootModel
from typing_extensions import TypedDict

from ridged.compute.measures import MeasureName
from ridged.compute.problem import Family
from ridged.schemas.arrays import AnyLabel, Grid, GridWithGaps, Vector
from ridged.schemas.base import Answer, Warning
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


class ModelIdentity(Answer):
    id: str | None = None
    """Null for a model that is not kept."""
    name: ModelName | None = None
    version: int | None = None


class LinearModel(ModelIdentity):
    family: Family
    lambda_: float = Field(alias="lambda")
    df: float
    """Effective degrees of freedom, without the intercept."""
    features: list[str]
    intercept: float
    coefficients: Vector
    """In the units of the data."""
    standardized_coefficients: Vector
    """Per standard deviation of each feature."""
    means: Vector
    """They also stand in for missing values."""
    scales: Vector
    """Standard deviations; 1 for a constant feature."""
    inputs: list[Annotated[NumericInput | CategoricalInput, Field(discriminator="type")]]


class GaussianModel(LinearModel):
    family: Literal["gaussian"] = "gaussian"
    target_transform: Transform = "none"
    """With `log`, a prediction is the exponential of the linear predictor: a median."""


class BinomialModel(LinearModel):
    family: Literal["binomial"] = "binomial"
    classes: list[AnyLabel]
    """The labels as they were sent, with the positive one last."""
    threshold: float = Field(ge=0, le=1)


class RegressionMetrics(Answer):
    n: int
    """The rows that count."""
    mse: float
    rmse: float
    mae: float
    r2: float | None
    """Null for a constant target."""
    standard_error: float | None
    """Of `mse`. Null for one row."""


class Confusion(Answer):
    """The total weight of the rows with each outcome."""

    true_positive: float
    false_positive: float
    true_negative: float
    false_negative: float


class ClassificationMetrics(Answer):
    n: int
    """The rows that count."""
    log_loss: float
    misclassification: float
    """Total cost over total weight."""
    brier: float
    auc: float | None
    """Null unless both classes are present."""
    confusion: Confusion
    standard_error: float | None
    """Of `log_loss`. Null for one row."""


class GaussianFit(Answer):
    family: Literal["gaussian"] = "gaussian"
    model: GaussianModel
    training: RegressionMetrics
    test: RegressionMetrics | None
    warnings: list[Warning]


class BinomialFit(Answer):
    family: Literal["binomial"] = "binomial"
    model: BinomialModel
    training: ClassificationMetrics
    test: ClassificationMetrics | None
    warnings: list[Warning]


class FitAnswer(RootModel[Annotated[GaussianFit | BinomialFit, Field(discriminator="family")]]):
    """A model, and how well it fits."""


class PathAnswer(Answer):
    """The fit on all rows at each λ."""

    family: Family
    lambdas: Vector
    df: Vector
    features: list[str]
    classes: list[AnyLabel] | None
    """For `binomial`, with the positive one last."""
    intercepts: Vector
    coefficients: Grid
    """A row per λ, in the units of the data."""
    standardized_coefficients: Grid
    """A row per λ, per standard deviation of each feature."""
    measure: MeasureName
    training_errors: Vector
    test_errors: Vector | None
    """Null without `test`, or where the measure is undefined on it."""
    warnings: list[Warning]


class CurveParts(Answer):
    lambdas: Vector
    measure: MeasureName
    mean: Vector
    """The held-out measure at each λ."""
    standard_error: Vector
    lambda_min: float
    """The largest λ that reaches the best mean."""
    lambda_1se: float
    """The largest λ within one standard error of it."""
    path: PathAnswer | None = None
    fold_errors: GridWithGaps | None = None
    """A row per fold and a value per λ. Null for the AUC of a fold with one class."""
    folds: list[AnyLabel | None] | None = None
    """With `predictions`: each row's fold, or null if the row was left out."""


class GaussianCv(CurveParts, GaussianFit):
    predictions: list[float | None] | None = None
    """Out of fold at the selected λ, for each row sent."""


class BinomialCv(CurveParts, BinomialFit):
    predictions: list[AnyLabel | None] | None = None
    """Out of fold at the selected λ, for each row sent."""
    probabilities: list[list[float] | None] | None = None
    """With `predictions`: a row per row sent, in the order of `classes`."""


class CvAnswer(RootModel[Annotated[GaussianCv | BinomialCv, Field(discriminator="family")]]):
    """The validation curve, and the refit on all rows at the selected λ."""


class StandardizeAnswer(Answer):
    features: list[str]
    means: Vector
    scales: Vector
    """Standard deviations; 1 for a constant feature."""
    X: Grid
    """(value − mean) / scale, for the rows that were not dropped."""
    correlations: GridWithGaps | None = None
    """Null for a constant feature."""
    warnings: list[Warning]
