"""How uncertain a model and its predictions are."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from ridged.compute.inference import Posterior
from ridged.schemas.arrays import Grid, Vector
from ridged.schemas.base import Answer, Count, refusal

Level = Annotated[
    float, Field(gt=0, lt=1, description="The probability that an interval is meant to cover.")
]


class Inference(Answer):
    """Of the coefficients, in the data's units. Undefined figures are null, with a warning."""

    level: float
    standard_errors: Vector | None = None
    """How much a coefficient varies between samples. They leave out the bias of shrinkage."""
    lower: Vector | None = None
    """From the posterior covariance, which allows for that bias."""
    upper: Vector | None = None
    intercept_standard_error: float | None = None
    intercept_lower: float | None = None
    intercept_upper: float | None = None
    residual_variance: float | None = None
    """σ², for least squares."""
    residual_df: float | None = None
    """The divisor of σ², and the degrees of freedom of the intervals' t."""


class SeveralInferences(Answer):
    """As for one output, with a row or a value per class or target."""

    level: float
    standard_errors: Grid | None = None
    lower: Grid | None = None
    upper: Grid | None = None
    intercept_standard_error: Vector | None = None
    intercept_lower: Vector | None = None
    intercept_upper: Vector | None = None
    residual_variance: Vector | None = None
    residual_df: Vector | None = None


class Intervals(Answer):
    """For a new observation of each row, in the target's units."""

    level: float
    lower: Vector
    upper: Vector


class SeveralIntervals(Answer):
    """A row per row sent: for a new observation of each target, or for each class's probability."""

    level: float
    lower: Grid
    upper: Grid


class Uncertainty(Answer):
    """What prediction intervals need. The posterior covariance is axes · diag(variances) · axesᵀ,
    of the linear predictor at `means` and then the standardised coefficients."""

    model_config = ConfigDict(extra="forbid")

    axes: Grid
    """A row per parameter. For `multinomial`, one class's rows follow another's."""
    variances: Grid
    """A value per axis, in a row for each target, or in one row for classes."""
    residual_variance: Vector | None = None
    """For least squares, of each target."""
    residual_df: Vector | None = None
    undetermined: Count = 0
    """How many combinations of the features the training rows said nothing about."""

    @model_validator(mode="after")
    def _no_negative_variance(self) -> Self:
        for name in ("variances", "residual_variance"):
            if (values := getattr(self, name)) is not None and (values < 0).any():
                raise refusal("Expected no negative number.", name)
        if self.residual_df is not None and (self.residual_df <= 0).any():
            raise refusal("Expected positive numbers.", "residual_df")
        return self

    def check_shapes(self, features: int, blocks: int, targets: int) -> None:
        """`targets` is 0 for classes."""
        rank, each = self.axes.shape[1], (targets,) if targets else None
        shapes = {"axes": (blocks * (1 + features), rank), "variances": (targets or 1, rank)}
        for name, shape in (shapes | {"residual_variance": each, "residual_df": each}).items():
            if getattr(getattr(self, name), "shape", None) != shape:
                expected = f"{' × '.join(map(str, shape))} numbers" if shape else "null"
                raise refusal(f"Expected {expected}.", "uncertainty", name)

    def posterior(self, features: int) -> Posterior:
        axes = self.axes.reshape(-1, 1 + features, self.axes.shape[1])
        return Posterior(axes, self.variances, self.residual_variance, self.residual_df)
