"""What the computing calls answer."""

from typing import Annotated, Literal

from pydantic import Field, RootModel
from pydantic.json_schema import SkipJsonSchema

from ridged.compute.measures import MeasureName
from ridged.compute.problem import Family
from ridged.schemas import metrics, models
from ridged.schemas.arrays import AnyLabel, Grid, Grids, GridWithGaps, Vector
from ridged.schemas.base import Answer, Warning
from ridged.schemas.curves import Curves
from ridged.schemas.inference import Inference, SeveralInferences, Uncertainty

BY_FAMILY = Field(discriminator="family")


class Fitted(Answer):
    family: Family
    model: models.LinearModel
    training: Answer
    test: Answer | None
    warnings: list[Warning]
    # On its way to the saved model.
    uncertainty: SkipJsonSchema[Uncertainty | None] = Field(None, exclude=True)


class GaussianFit(Fitted):
    family: Literal["gaussian"] = "gaussian"
    model: models.GaussianModel
    training: metrics.RegressionMetrics
    test: metrics.RegressionMetrics | None
    inference: Inference | None = None


class BinomialFit(Fitted):
    family: Literal["binomial"] = "binomial"
    model: models.BinomialModel
    training: metrics.BinomialMetrics
    test: metrics.BinomialMetrics | None
    inference: Inference | None = None


class MultinomialFit(Fitted):
    family: Literal["multinomial"] = "multinomial"
    model: models.MultinomialModel
    training: metrics.MultinomialMetrics
    test: metrics.MultinomialMetrics | None
    inference: SeveralInferences | None = None


class MgaussianFit(Fitted):
    family: Literal["mgaussian"] = "mgaussian"
    model: models.MgaussianModel
    training: metrics.MgaussianMetrics
    test: metrics.MgaussianMetrics | None
    inference: SeveralInferences | None = None


class FitAnswer(
    RootModel[Annotated[GaussianFit | BinomialFit | MultinomialFit | MgaussianFit, BY_FAMILY]]
):
    """A model, and how well it fits."""


class Traced(Answer):
    family: Family
    lambdas: Vector
    df: Vector | None
    features: list[str]
    measure: MeasureName
    training_errors: Vector
    test_errors: Vector | None
    """Null without `test`, or where the measure is undefined on it."""
    vif: GridWithGaps | None = None
    """Variance inflation factors: a row per λ, and a value per feature. Null for a constant one."""
    warnings: list[Warning]


class _OneOutputPath(Traced):
    intercepts: Vector
    coefficients: Grid
    """A row per λ, in the units of the data."""
    standardized_coefficients: Grid
    """A row per λ, per standard deviation of each feature."""


class _SeveralOutputsPath(Traced):
    intercepts: Grid
    """A row per λ."""
    coefficients: Grids
    """For each λ, a row per class or target, in the units of the data."""
    standardized_coefficients: Grids
    """Per standard deviation of each feature."""


class GaussianPath(_OneOutputPath):
    family: Literal["gaussian"] = "gaussian"


class BinomialPath(_OneOutputPath):
    family: Literal["binomial"] = "binomial"
    classes: list[AnyLabel]
    """With the positive one last."""


class MultinomialPath(_SeveralOutputsPath):
    family: Literal["multinomial"] = "multinomial"
    classes: list[AnyLabel]


class MgaussianPath(_SeveralOutputsPath):
    family: Literal["mgaussian"] = "mgaussian"
    targets: list[str]


class PathAnswer(
    RootModel[Annotated[GaussianPath | BinomialPath | MultinomialPath | MgaussianPath, BY_FAMILY]]
):
    """The fit on all rows at each λ."""


class ErrorCurve(Answer):
    mean: Vector
    """The held-out measure at each λ."""
    standard_error: Vector
    lambda_min: float
    """The largest λ that reaches the best mean."""
    lambda_1se: float
    """The largest λ within one standard error of it."""


class Nested(Answer):
    """The error of tuning and fitting as a whole, with λ chosen anew inside each outer fold."""

    mean: float
    standard_error: float
    lambdas: list[float | list[float]]
    """The λ that each outer fold chose."""
    fold_errors: list[float | None]


class Validated(ErrorCurve):
    lambdas: Vector
    measure: MeasureName
    fold_errors: GridWithGaps | None = None
    """A row per fold and a value per λ. Null for the AUC of a fold with one class."""
    folds: list[AnyLabel | None] | None = None
    """With `predictions`: each row's fold, or null if the row was never held out."""
    nested: Nested | None = None


class _ValidatedClasses(Validated):
    predictions: list[AnyLabel | None] | None = None
    """Out of fold at the selected λ, for each row sent."""
    probabilities: list[list[float] | None] | None = None
    """With `predictions`: a row per row sent, in the order of `classes`."""


class GaussianCv(Validated, GaussianFit):
    path: GaussianPath | None = None
    predictions: list[float | None] | None = None
    """Out of fold at the selected λ, for each row sent."""


class BinomialCv(_ValidatedClasses, BinomialFit):
    path: BinomialPath | None = None
    curves: Curves | None = None
    """From the out-of-fold predictions at the selected λ."""


class MultinomialCv(_ValidatedClasses, MultinomialFit):
    path: MultinomialPath | None = None
    curves: list[Curves | None] | None = None
    """Out of fold at the selected λ: each class against the rest, in the order of `classes`."""


class MgaussianCv(Validated, MgaussianFit):
    path: MgaussianPath | None = None
    per_target: list[ErrorCurve] | None = None
    """With `lambda_per_target`: each target's own curve. The main one is their mean."""
    predictions: list[list[float] | None] | None = None
    """Out of fold at the selected λ: for each row sent, a value per target."""


class CvAnswer(
    RootModel[Annotated[GaussianCv | BinomialCv | MultinomialCv | MgaussianCv, BY_FAMILY]]
):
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
