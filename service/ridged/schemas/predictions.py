"""Using a saved model."""

from typing import Annotated, Literal

from pydantic import Field, RootModel

from ridged.schemas.answers import ClassificationMetrics, RegressionMetrics
from ridged.schemas.arrays import AnyLabel, Grid, Vector
from ridged.schemas.base import FIRST_FAULT, Answer, Request, Warning
from ridged.schemas.data import Data
from ridged.schemas.reading import ReadQuery
from ridged.schemas.requests import Threshold

Parts = Annotated[list[Literal["contributions"]], FIRST_FAULT]


class EvaluateRequest(Request):
    data: Data
    """Columns are matched by name, and roles default to the training data's."""
    threshold: Threshold | None = None
    """For `binomial`, in place of the model's."""


class PredictRequest(EvaluateRequest):
    include: Parts = []
    """Parts to add to the answer."""


class EvaluateQuery(ReadQuery):
    """For a file, which has no fields to hold these."""

    threshold: Threshold | None = None
    """With a file: for `binomial`, in place of the model's."""
    target: str | None = None
    """With a file: the target's column, if it is not the training data's."""


class PredictQuery(ReadQuery):
    """For a file, which has no fields to hold these."""

    threshold: Threshold | None = None
    """With a file: for `binomial`, in place of the model's."""
    row_names: str | None = None
    """With a file: a column to send back beside the predictions."""
    include: Parts = []
    """With a file: parts to add to the answer."""


class ModelUsed(Answer):
    id: str
    name: str | None
    version: int | None


class Predicted(Answer):
    model: ModelUsed
    row_names: list[AnyLabel | None] | None = None
    """From the column that names the rows, if there is one."""
    features: list[str] | None = None
    """With `contributions`: their order."""
    baseline: float | None = None
    """With `contributions`: the linear predictor of a row at the training means."""
    contributions: Grid | None = None
    """Per row, each coefficient × (value − mean). With `baseline` and any offset they add up to
    the linear predictor: the prediction, its logarithm, or the log odds."""
    warnings: list[Warning]


class GaussianPredictions(Predicted):
    family: Literal["gaussian"] = "gaussian"
    predictions: Vector


class BinomialPredictions(Predicted):
    family: Literal["binomial"] = "binomial"
    predictions: list[AnyLabel]
    classes: list[AnyLabel]
    probabilities: Grid
    """A row per row sent, in the order of `classes`."""


class PredictAnswer(
    RootModel[Annotated[GaussianPredictions | BinomialPredictions, Field(discriminator="family")]]
):
    """A prediction for each row, in the order sent."""


class GaussianEvaluation(Answer):
    family: Literal["gaussian"] = "gaussian"
    model: ModelUsed
    metrics: RegressionMetrics
    warnings: list[Warning]


class BinomialEvaluation(Answer):
    family: Literal["binomial"] = "binomial"
    model: ModelUsed
    metrics: ClassificationMetrics
    warnings: list[Warning]


class EvaluateAnswer(
    RootModel[Annotated[GaussianEvaluation | BinomialEvaluation, Field(discriminator="family")]]
):
    """How well a model predicts some rows."""
