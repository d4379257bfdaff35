"""What callers ask for."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from ridged.compute.measures import FAMILY_MEASURES, Decision, Measure, MeasureName
from ridged.compute.problem import LEAST_SQUARES, Family
from ridged.schemas.arrays import AnyLabel
from ridged.schemas.base import (
    FIRST_FAULT,
    Positive,
    Request,
    Seed,
    refusal,
    shape_tag,
)
from ridged.schemas.basis import Basis
from ridged.schemas.catalogue import ModelName
from ridged.schemas.data import Data, check_target
from ridged.schemas.inference import Level
from ridged.schemas.validation import KFold, Method, Validation
from ridged.tables.selection import MissingPolicy
from ridged.tables.targets import Transform


def _not_minute(factor: float) -> float:
    if 0 < factor < 1e-60:
        raise refusal("Expected at least 1e-60, or 0 for no penalty.")
    return factor


Factor = Annotated[float, Field(ge=0, le=1e60), AfterValidator(_not_minute)]
Penalty = Annotated[float, Field(ge=0, le=1e300)]
Lambdas = Annotated[list[Penalty], Field(min_length=1), FIRST_FAULT]
Penalties = Annotated[
    Annotated[Penalty, Tag("<number>")] | Annotated[Lambdas, Tag("<array>")],
    Discriminator(lambda value: "<array>" if isinstance(value, list) else "<number>"),
]
Threshold = Annotated[float, Field(ge=0, le=1)]
Cost = Annotated[float, Field(gt=0, le=1e60)]


PenaltyFactors = Annotated[
    Annotated[list[Factor], FIRST_FAULT, Tag("<other>")]
    | Annotated[dict[str, Factor], FIRST_FAULT, Tag("<object>")],
    Discriminator(shape_tag),
]


class Costs(Request):
    """What each kind of wrong call costs."""

    false_positive: Cost = 1
    false_negative: Cost = 1

    def decision(self, threshold: float | None) -> Decision:
        if threshold is None:
            threshold = self.false_positive / (self.false_positive + self.false_negative)
        return Decision(threshold, self.false_positive, self.false_negative)


class Saving(Request):
    name: ModelName | None = None
    """It gains a version with each model saved under it."""
    promote: bool = False
    """Make this version the live one. A name's first version always is."""


Save = Annotated[
    Annotated[bool, Tag("<other>")] | Annotated[Saving, Tag("<object>")],
    Discriminator(shape_tag),
    Field(description="Keep the model for predictions: true, or a name for it."),
]


class LambdaGrid(Request):
    """Log-spaced λ, from `max` down to `min`."""

    min: Positive = Field(examples=[0.01])
    max: Annotated[float, Field(gt=0, le=1e300)] = Field(examples=[1000])
    count: int = Field(100, ge=1)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise refusal("`min` is greater than `max`. Swap them.", "min")
        return self


class ModelOptions(Request):
    data: Data
    family: Family = "gaussian"
    """`gaussian` is least squares and `mgaussian` the same on several targets. `binomial` is
    logistic regression on two classes, and `multinomial` on any number."""
    standardize: bool = True
    """Penalise coefficients on the scale of their features' standard deviations."""
    standardize_indicators: bool = True
    """False leaves the indicators of levels at scale 1, which shrinks rare levels more."""
    intercept: bool = True
    """Fit an unpenalised intercept."""
    target_transform: Transform = "none"
    """For `gaussian`: `log` fits and tunes on log y. Predictions and metrics are in y's units."""
    penalty_factors: PenaltyFactors | None = None
    """A factor per feature or column, as a list or by name. 0 is no penalty; the default, 1."""
    basis: Basis | None = None
    missing: MissingPolicy = "impute"
    """For a missing value: use the training rows' mean, leave the row out, or refuse."""
    positive_class: AnyLabel | None = None
    """For `binomial`. The default is the later label in sorted order."""
    costs: Costs | None = None
    """For `binomial`. They weigh `misclassification` and set the default threshold."""
    threshold: Threshold | None = None
    """For `binomial`: positive when p > threshold. The default is fp / (fp + fn) of the costs."""
    test: Data | None = None
    """Rows that are scored with the fit and never learned from. Roles default to `data`'s."""
    test_fraction: float = Field(0, ge=0, lt=1)
    """Instead of `test`: the share of the rows to withhold from tuning and from the fit."""
    seed: Seed = 0
    """For whatever is random."""

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        check_target(self.data, several=self.family == "mgaussian")
        if self.family == "multinomial" and self.data.offset is not None:
            raise refusal("An offset to all classes changes nothing. Remove it.", "data", "offset")
        if self.test and self.test_fraction:
            raise refusal("Give `test` or `test_fraction`, not both.", "test_fraction")
        if self.family != "gaussian" and self.target_transform != "none":
            raise refusal("This is for the gaussian family. Remove it.", "target_transform")
        for name in ("positive_class", "costs", "threshold"):
            if self.family != "binomial" and getattr(self, name) is not None:
                raise refusal(
                    'This is for two classes. Remove it, or set "family": "binomial".', name
                )
        return self

    @property
    def decision(self) -> Decision:
        return (self.costs or Costs()).decision(self.threshold)

    @property
    def method(self) -> Method | None:
        """Of validation, if the request has any."""
        return getattr(self, "validation", None)

    def without_rows(self) -> dict[str, Any]:
        """The request as plain JSON, less whatever has a value for each row."""
        parts = {name: getattr(self, name, None) for name in ("data", "test", "validation")}
        omitted = {name: part.row_fields() for name, part in parts.items() if part}
        return self.model_dump(by_alias=True, exclude=omitted)


class FitRequest(ModelOptions):
    """Give exactly one of `lambda`, `df` and `max_squared_norm`."""

    lambda_: Penalties | None = Field(None, alias="lambda")
    """The penalty. 0 is the limit of the path: least squares, or maximum likelihood. For
    `mgaussian` it may be a list, with one for each target."""
    df: Positive | None = None
    """Find the λ with these effective degrees of freedom."""
    max_squared_norm: Positive | None = None
    """Find the best fit with Σ factor · b² at most this, for b on the penalised scale."""
    include: Annotated[list[Literal["inference"]], FIRST_FAULT] = []
    """Parts to add to the answer."""
    level: Level = 0.95
    save: Save = False

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if [self.lambda_, self.df, self.max_squared_norm].count(None) != 2:
            raise refusal(
                "Give exactly one of `lambda`, `df` and `max_squared_norm`. "
                "To have λ chosen for you, use /v1/cv.",
                "lambda",
            )
        if isinstance(self.lambda_, list) and self.family != "mgaussian":
            raise refusal("Expected one number. For a list of λ, use /v1/path.", "lambda")
        return self


class PathRequest(ModelOptions):
    """Give `lambdas`, or `grid`, or neither for 100 λ that span the data's spectrum."""

    lambdas: Lambdas | None = None
    """Answered in the order sent. 0 is allowed."""
    grid: LambdaGrid | None = None
    measure: MeasureName | None = None
    """`mse` (the default) or `mae` for least squares. For classes `log_loss` (the default),
    `misclassification` or `brier`, and for `binomial` also `auc`."""
    include: Annotated[list[Literal["vif"]], FIRST_FAULT] = []
    """Parts to add to the answer."""

    @model_validator(mode="after")
    def _one_grid_and_a_fitting_measure(self) -> Self:
        if self.lambdas and self.grid:
            raise refusal("Give `lambdas` or `grid`, not both.", "grid")
        if self.measure_name not in (known := FAMILY_MEASURES[self.family]):
            raise refusal(f"The {self.family} family's measures are {', '.join(known)}.", "measure")
        return self

    @property
    def measure_name(self) -> MeasureName:
        return self.measure or FAMILY_MEASURES[self.family][0]

    @property
    def scoring(self) -> Measure:
        return Measure.named(self.measure_name, self.decision, self.family)


CvPart = Literal["path", "fold_errors", "predictions", "nested", "inference", "vif", "curves"]


class CvRequest(PathRequest):
    """Give `lambdas`, or `grid`, or neither for a grid that follows the optimum."""

    validation: Validation = KFold()
    select: Literal["min", "1se"] = "min"
    """Refit at the best λ, or at the largest within one standard error of it."""
    lambda_per_target: bool = False
    """For `mgaussian`: choose a λ for each target, and not one for all."""
    include: Annotated[list[CvPart], FIRST_FAULT] = []  # type: ignore[assignment]
    """Parts to add to the answer."""
    level: Level = 0.95
    save: Save = False

    def without_rows(self) -> dict[str, Any]:
        return super().without_rows() | {"measure": self.measure_name}

    @model_validator(mode="after")
    def _method_suits_family(self) -> Self:
        method, least_squares = self.validation.method, self.family in LEAST_SQUARES
        if method in (("alo",) if least_squares else ("loo", "gcv")):
            remedy = '"loo", which is exact' if least_squares else '"alo", or "kfold"'
            message = f"The {self.family} family has no {method}. Use {remedy}."
            raise refusal(message, "validation", "method")
        if self.lambda_per_target and self.family != "mgaussian":
            raise refusal("This is for the mgaussian family. Remove it.", "lambda_per_target")
        return self

    @model_validator(mode="after")
    def _parts_have_meaning(self) -> Self:
        if "curves" in self.include and self.family in LEAST_SQUARES:
            message = 'Curves are for classes. Remove this, or set "family": "binomial".'
            raise refusal(message, "include", self.include.index("curves"))
        if "vif" in self.include and "path" not in self.include:
            message = 'Inflation factors are part of the path. Include "path" too.'
            raise refusal(message, "include", self.include.index("vif"))
        return self


class StandardizeRequest(Request):
    data: Data
    basis: Basis | None = None
    ddof: int = Field(0, ge=0, le=1)
    """Deviations divide by the total weight less this. Fits use 0."""
    missing: MissingPolicy = "impute"
    """For a missing value: use the column's mean, leave the row out, or refuse."""
    include: Annotated[list[Literal["correlations"]], FIRST_FAULT] = []
    """Parts to add to the answer."""
