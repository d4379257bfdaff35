"""What callers ask for."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from ridged.compute.measures import FAMILY_MEASURES, Decision, MeasureName
from ridged.compute.problem import Family
from ridged.schemas.arrays import AnyLabel
from ridged.schemas.base import FIRST_FAULT, NonNegative, Positive, Request, Seed, refusal
from ridged.schemas.catalogue import ModelName
from ridged.schemas.data import Data, require_target
from ridged.schemas.validation import KFold, Validation
from ridged.tables.selection import MissingPolicy
from ridged.tables.targets import Transform

Factor = Annotated[float, Field(ge=0, le=1e60)]
Threshold = Annotated[float, Field(ge=0, le=1)]
Cost = Annotated[float, Field(gt=0, le=1e60)]


def _shape(value: Any) -> str:
    return "<object>" if isinstance(value, dict | Request) else "<other>"


PenaltyFactors = Annotated[
    Annotated[list[Factor], FIRST_FAULT, Tag("<other>")]
    | Annotated[dict[str, Factor], FIRST_FAULT, Tag("<object>")],
    Discriminator(_shape),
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
    Discriminator(_shape),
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
    """`gaussian` is least squares, and `binomial` is logistic regression on two classes."""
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
        require_target(self.data, "data")
        if self.test and self.test_fraction:
            raise refusal("Give `test` or `test_fraction`, not both.", "test_fraction")
        if self.family != "gaussian" and self.target_transform != "none":
            raise refusal("This is for the gaussian family. Remove it.", "target_transform")
        for name in ("positive_class", "costs", "threshold"):
            if self.family != "binomial" and getattr(self, name) is not None:
                raise refusal('This is for classes. Remove it, or set "family": "binomial".', name)
        return self

    @property
    def decision(self) -> Decision:
        return (self.costs or Costs()).decision(self.threshold)

    @property
    def reserved(self) -> dict[str, str]:
        """The columns that validation uses, each with the pointer that names it."""
        return {}

    def without_rows(self) -> dict[str, Any]:
        """The request as plain JSON, less whatever has a value for each row."""
        parts = {name: getattr(self, name, None) for name in ("data", "test", "validation")}
        omitted = {name: part.row_fields() for name, part in parts.items() if part}
        return self.model_dump(by_alias=True, exclude=omitted)


class FitRequest(ModelOptions):
    """Give exactly one of `lambda`, `df` and `max_squared_norm`."""

    lambda_: Annotated[float, Field(ge=0, le=1e300)] | None = Field(None, alias="lambda")
    """The penalty. 0 is the limit of the path: least squares, or maximum likelihood."""
    df: Positive | None = None
    """Find the λ with these effective degrees of freedom."""
    max_squared_norm: Positive | None = None
    """Find the best fit with Σ factor · b² at most this, for b on the penalised scale."""
    save: Save = False

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if [self.lambda_, self.df, self.max_squared_norm].count(None) != 2:
            raise refusal(
                "Give exactly one of `lambda`, `df` and `max_squared_norm`. "
                "To have λ chosen for you, use /v1/cv.",
                "lambda",
            )
        return self


class PathRequest(ModelOptions):
    """Give `lambdas`, or `grid`, or neither for 100 λ that span the data's spectrum."""

    lambdas: (
        Annotated[list[Annotated[NonNegative, Field(le=1e300)]], Field(min_length=1), FIRST_FAULT]
        | None
    ) = None
    """Answered in the order sent. 0 is allowed."""
    grid: LambdaGrid | None = None
    measure: MeasureName | None = None
    """`mse` (the default) or `mae` for `gaussian`; `log_loss` (the default) or the rest."""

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


class CvRequest(PathRequest):
    """Give `lambdas`, or `grid`, or neither for a grid that follows the optimum."""

    validation: Validation = KFold()
    select: Literal["min", "1se"] = "min"
    """Refit at the best λ, or at the largest within one standard error of it."""
    include: Annotated[list[Literal["path", "fold_errors", "predictions"]], FIRST_FAULT] = []
    """Parts to add to the answer."""
    save: Save = False

    @property
    def reserved(self) -> dict[str, str]:
        return self.validation.columns()

    def without_rows(self) -> dict[str, Any]:
        return super().without_rows() | {"measure": self.measure_name}

    @model_validator(mode="after")
    def _method_suits_family(self) -> Self:
        if self.validation.method == "loo" and self.family != "gaussian":
            raise refusal(
                'Leave-one-out has a closed form for least squares only. Use "kfold", '
                "with k equal to the number of rows to refit for each.",
                "validation",
                "method",
            )
        return self


class StandardizeRequest(Request):
    data: Data
    ddof: int = Field(0, ge=0, le=1)
    """Deviations divide by the total weight less this. Fits use 0."""
    missing: MissingPolicy = "impute"
    """For a missing value: use the column's mean, leave the row out, or refuse."""
    include: Annotated[list[Literal["correlations"]], FIRST_FAULT] = []
    """Parts to add to the answer."""
