"""Several methods, tuned on the same folds."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from ridged.compute.measures import Measure
from ridged.schemas.arrays import Vector
from ridged.schemas.base import FIRST_FAULT, Answer, Positive, Request, Warning, refusal
from ridged.schemas.examples import RENTS, Examples
from ridged.schemas.metrics import RegressionMetrics
from ridged.schemas.requests import ModelOptions, Penalty
from ridged.schemas.validation import ClosedForm, KFold, Validation

MethodName = Literal["least_squares", "ridge", "lasso", "best_subset"]

_SETTINGS: dict[MethodName, tuple[str, ...]] = {
    "least_squares": (),
    "ridge": ("lambda", "df"),
    "lasso": ("lambda",),
    "best_subset": ("size",),
}


class Contender(Request):
    """A method. It is tuned unless it has `lambda`, `df` or `size`."""

    method: MethodName
    lambda_: Penalty | None = Field(None, alias="lambda")
    """For `ridge` and `lasso`."""
    df: Positive | None = None
    """For `ridge`: use the λ that has these effective degrees of freedom on all rows."""
    size: int | None = Field(None, ge=0)
    """For `best_subset`: how many features to choose, besides those with a penalty factor of 0."""

    @model_validator(mode="after")
    def _its_own_setting(self) -> Self:
        known = _SETTINGS[self.method]
        for name, value in {"lambda": self.lambda_, "df": self.df, "size": self.size}.items():
            if value is not None and name not in known:
                remedy = f"Give `{known[0]}`, or nothing to have it tuned" if known else "Remove it"
                raise refusal(f"{self.method} has no `{name}`. {remedy}.", name)
        if self.df and self.lambda_ is not None:
            raise refusal("Give `lambda` or `df`, not both.", "df")
        return self


class CompareRequest(ModelOptions):
    family: Literal["gaussian"] = "gaussian"
    methods: Annotated[list[Contender], Field(min_length=1, max_length=100), FIRST_FAULT] | None = (
        None
    )
    """The default is all four, less `best_subset` if there are too many features for it."""
    validation: Validation = KFold()
    """Any method that refits: not `loo`, `gcv` or `alo`."""
    select: Literal["min", "1se"] = "min"
    """Refit the best model of each method, or the simplest within one standard error of it."""
    measure: Literal["mse", "mae"] = "mse"

    @field_validator("family", mode="before")
    @classmethod
    def _one_numeric_target(cls, family: object) -> object:
        if family != "gaussian":
            raise refusal("Methods are compared for the gaussian family. For others, use /v1/cv.")
        return family

    @model_validator(mode="after")
    def _validation_refits(self) -> Self:
        if isinstance(self.validation, ClosedForm):
            raise refusal(
                f"{self.validation.method} is a closed form for ridge alone, and methods are "
                'compared by refitting. Use "kfold": with k as large as the number of rows, it '
                "leaves one out.",
                "validation",
                "method",
            )
        return self

    @property
    def scoring(self) -> Measure:
        return Measure.named(self.measure, self.decision)


class HeldOutError(Answer):
    mean: float
    standard_error: float


class TuningCurve(Answer):
    values: Vector
    """The λ or sizes that were tried, from the simplest model on."""
    mean: Vector
    standard_error: Vector


class MethodResult(Answer):
    method: MethodName
    lambda_: float | None = Field(alias="lambda")
    """Null for `best_subset`, and 0 for `least_squares`."""
    size: int | None
    """Null except for `best_subset`."""
    df: float | None
    """Effective degrees of freedom. For `lasso` and `best_subset`, the nonzero coefficients.
    Null when ridge is solved iteratively."""
    intercept: float
    coefficients: Vector
    """In the units of the data."""
    standardized_coefficients: Vector
    """Per standard deviation of each feature."""
    cv: HeldOutError
    """The measure on the folds, at this λ or size."""
    curve: TuningCurve | None
    """Null for a method that was not tuned."""
    training: RegressionMetrics
    test: RegressionMetrics | None


class CompareAnswer(Answer):
    """Each method's fit on all rows, and its errors."""

    features: list[str]
    measure: Literal["mse", "mae"]
    results: list[MethodResult]
    """In the order asked."""
    warnings: list[Warning]


EXAMPLES: Examples = {
    "All four methods, with a test set": {"data": RENTS, "test_fraction": 0.25},
    "The simplest models that do about as well": {"data": RENTS, "select": "1se"},
    "Methods at stated sizes": {
        "data": RENTS,
        "methods": [
            {"method": "ridge", "df": 3},
            {"method": "lasso", "lambda": 25000},
            {"method": "best_subset", "size": 2},
        ],
    },
}
