"""What a saved model keeps for its report. Every part is optional, and of bounded size."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from ridged.schemas.base import Answer, refusal

MOST_LINES = 40
MOST_OUTPUTS = 6

_SHORT = Field(min_length=1, max_length=500, fail_fast=True)
Number = Annotated[float, Field(ge=-1e305, le=1e305)]
Share = Annotated[float, Field(ge=0, le=1)]
Numbers = Annotated[list[Number], _SHORT]
Sizes = Annotated[list[Annotated[Number, Field(ge=0)]], _SHORT]
Shares = Annotated[list[Share], _SHORT]
ScoredRows = Literal["training", "out_of_fold", "test"]


class _Part(Answer):
    model_config = ConfigDict(extra="forbid")


def _check_lengths(*lists: list[float] | None) -> None:
    if len({len(values) for values in lists if values is not None}) > 1:
        raise refusal("Expected lists of one length. Remove `diagnostics` to import without it.")


class TraceLine(_Part):
    label: str
    values: Numbers


class TraceBand(_Part):
    """The range of the coefficients that have no line."""

    count: int = Field(ge=1, lt=2**63)
    lower: Numbers
    upper: Numbers


class Trace(_Part):
    """Standardized coefficients at some λ, the largest λ first."""

    lambdas: Sizes
    df: Numbers | None
    relative_norms: Shares
    """The coefficients' norm, over its largest on the path."""
    lines: list[TraceLine] = Field(min_length=1, max_length=MOST_LINES)
    """The largest first."""
    rest: TraceBand | None

    @model_validator(mode="after")
    def _a_value_per_lambda(self) -> Self:
        band = [self.rest.lower, self.rest.upper] if self.rest else []
        lines = [line.values for line in self.lines]
        _check_lengths(self.lambdas, self.df, self.relative_norms, *lines, *band)
        return self


class Residuals(_Part):
    """Of one target, on the scale that was fitted."""

    # A generated Python class cannot have a field of its own name.
    model_config = ConfigDict(title="TargetResiduals")

    target: str | None
    fitted: Numbers
    """Of a random sample of the rows."""
    residuals: Numbers
    edges: Numbers
    """Of a histogram of all rows' residuals."""
    shares: Shares
    """Of the total weight, in each bin."""

    @model_validator(mode="after")
    def _paired(self) -> Self:
        _check_lengths(self.fitted, self.residuals)
        _check_lengths(self.edges[1:], self.shares)
        return self


class ClassCurves(_Part):
    """The ROC curve and the calibration of one class against the rest."""

    label: str
    auc: Share
    false_positive_rate: Shares
    true_positive_rate: Shares
    predicted: Shares
    observed: Shares

    @model_validator(mode="after")
    def _paired(self) -> Self:
        _check_lengths(self.false_positive_rate, self.true_positive_rate)
        _check_lengths(self.predicted, self.observed)
        return self


class Diagnostics(_Part):
    """What the report draws. Prediction does not need it, and it holds no row's features."""

    trace: Trace | None = None
    rows: ScoredRows = "training"
    """Which predictions `residuals` and `classes` describe."""
    residuals: list[Residuals] = Field([], max_length=MOST_OUTPUTS)
    classes: list[ClassCurves] = Field([], max_length=MOST_OUTPUTS)
