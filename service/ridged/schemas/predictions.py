"""Using a saved model."""

from typing import Annotated, Literal

from pydantic import Field, RootModel

from ridged.schemas.answers import BY_FAMILY
from ridged.schemas.arrays import AnyLabel, Grid, Grids, Vector
from ridged.schemas.base import FIRST_FAULT, Answer, Request, Warning
from ridged.schemas.data import Data
from ridged.schemas.inference import Intervals, Level, SeveralIntervals
from ridged.schemas.metrics import (
    BinomialMetrics,
    MgaussianMetrics,
    MultinomialMetrics,
    RegressionMetrics,
)
from ridged.schemas.reading import ReadQuery
from ridged.schemas.requests import Threshold

Parts = Annotated[list[Literal["contributions", "intervals"]], FIRST_FAULT]


class EvaluateRequest(Request):
    data: Data
    """Columns are matched by name, and roles default to the training data's."""
    threshold: Threshold | None = None
    """For `binomial`, in place of the model's."""


class PredictRequest(EvaluateRequest):
    include: Parts = Field(default_factory=list)
    """Parts to add to the answer."""
    level: Level = 0.95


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
    level: Level = 0.95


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
    warnings: list[Warning]


class _OneOutput(Predicted):
    baseline: float | None = None
    """With `contributions`: the linear predictor of a row at the training means."""
    contributions: Grid | None = None
    """Per row, each coefficient × (value − mean). With `baseline` and any offset they add up to
    the linear predictor: the prediction, its logarithm, or the log odds."""


class _SeveralOutputs(Predicted):
    baseline: Vector | None = None
    """With `contributions`: each linear predictor of a row at the training means."""
    contributions: Grids | None = None
    """Per row and per class or target, each coefficient × (value − mean)."""


class Classified(Answer):
    predictions: list[AnyLabel]
    classes: list[AnyLabel]
    probabilities: Grid
    """A row per row sent, in the order of `classes`."""
    intervals: SeveralIntervals | None = None


class GaussianPredictions(_OneOutput):
    family: Literal["gaussian"] = "gaussian"
    predictions: Vector
    intervals: Intervals | None = None


class BinomialPredictions(Classified, _OneOutput):
    family: Literal["binomial"] = "binomial"


class MultinomialPredictions(Classified, _SeveralOutputs):
    family: Literal["multinomial"] = "multinomial"


class MgaussianPredictions(_SeveralOutputs):
    family: Literal["mgaussian"] = "mgaussian"
    targets: list[str]
    predictions: Grid
    """A row per row sent, in the order of `targets`."""
    intervals: SeveralIntervals | None = None


Predictions = (
    GaussianPredictions | BinomialPredictions | MultinomialPredictions | MgaussianPredictions
)


class PredictAnswer(RootModel[Annotated[Predictions, BY_FAMILY]]):
    """A prediction for each row, in the order sent."""


class _Evaluation(Answer):
    model: ModelUsed
    warnings: list[Warning]


class GaussianEvaluation(_Evaluation):
    family: Literal["gaussian"] = "gaussian"
    metrics: RegressionMetrics


class BinomialEvaluation(_Evaluation):
    family: Literal["binomial"] = "binomial"
    metrics: BinomialMetrics


class MultinomialEvaluation(_Evaluation):
    family: Literal["multinomial"] = "multinomial"
    metrics: MultinomialMetrics


class MgaussianEvaluation(_Evaluation):
    family: Literal["mgaussian"] = "mgaussian"
    metrics: MgaussianMetrics


Evaluations = GaussianEvaluation | BinomialEvaluation | MultinomialEvaluation | MgaussianEvaluation


class EvaluateAnswer(RootModel[Annotated[Evaluations, BY_FAMILY]]):
    """How well a model predicts some rows."""
