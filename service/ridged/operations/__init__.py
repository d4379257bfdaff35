"""What callers can ask for: a request model in, an answer model out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from ridged.errors import Overflow
from ridged.operations import (
    compare,
    cv,
    fit,
    learning,
    path,
    pictures,
    predict,
    report,
    saving,
    sheets,
    standardize,
    studies,
    upload,
)
from ridged.operations.context import Context
from ridged.operations.replies import JSON, Reply
from ridged.schemas import answers, examples, predictions, requests, wire
from ridged.schemas import compare as compare_schemas
from ridged.schemas import studies as study_schemas
from ridged.schemas.learning import LearningCurveAnswer, LearningCurveRequest
from ridged.schemas.pictures import TraceRequest


@dataclass(frozen=True)
class Operation:
    summary: str
    run: Callable[[Any, Context], BaseModel]  # its docstring is the explorer's description
    request: type[BaseModel]
    answer: type[BaseModel]
    examples: examples.Examples
    # What makes the answer into each media type besides JSON. It is also given the request.
    renderers: Mapping[str, Callable[[Any, str, Any], Reply]] = field(default_factory=dict)
    file_query: type[BaseModel] | None = None  # the request, when the body is a file

    def __call__(self, body: bytes, context: Context) -> Reply:
        if self.file_query and "file" in context.arguments:
            request = self.file_query.model_validate_json(body)
        else:
            request = wire.decode(self.request, body, context.limits)
        answer, media_type = self._answer(request, context), context.arguments.get("accept", JSON)
        if media_type == JSON:
            return Reply(wire.encode(answer))
        return self.renderers[media_type](answer, media_type, request)

    def _answer(self, request: BaseModel, context: Context) -> BaseModel:
        try:
            with np.errstate(all="ignore"):  # results are checked, not the steps towards them
                return self.run(request, context)
        except np.linalg.LinAlgError as error:  # LAPACK was handed an infinity
            raise Overflow from error
        except ValidationError as error:
            if any(details["type"] == "finite_number" for details in error.errors()):
                raise Overflow from error
            raise


OPERATIONS = {
    "cv": Operation(
        "Choose λ by cross-validation",
        cv.run,
        requests.CvRequest,
        answers.CvAnswer,
        examples.CV,
        pictures.CV,
    ),
    "fit": Operation(
        "Fit one model", fit.run, requests.FitRequest, answers.FitAnswer, examples.FIT
    ),
    "path": Operation(
        "Fit a path of λ", path.run, TraceRequest, answers.PathAnswer, examples.PATH, pictures.PATH
    ),
    "compare": Operation(
        "Compare ridge with least squares, lasso and best subset",
        compare.run,
        compare_schemas.CompareRequest,
        compare_schemas.CompareAnswer,
        compare_schemas.EXAMPLES,
    ),
    "standardize": Operation(
        "Centre and scale features",
        standardize.run,
        requests.StandardizeRequest,
        answers.StandardizeAnswer,
        examples.STANDARDIZE,
    ),
    "studies/bias-variance": Operation(
        "Simulate bias and variance",
        studies.bias_variance,
        study_schemas.BiasVarianceRequest,
        study_schemas.BiasVarianceAnswer,
        study_schemas.BIAS_VARIANCE,
        pictures.BIAS_VARIANCE,
    ),
    "studies/overfitting": Operation(
        "Simulate overfitting",
        studies.overfitting,
        study_schemas.OverfittingRequest,
        study_schemas.OverfittingAnswer,
        study_schemas.OVERFITTING,
        pictures.OVERFITTING,
    ),
    "studies/learning-curve": Operation(
        "See whether more rows would help",
        learning.run,
        LearningCurveRequest,
        LearningCurveAnswer,
        examples.LEARNING_CURVE,
        pictures.LEARNING_CURVE,
    ),
}

ON_A_MODEL = {
    "predict": Operation(
        "Predict with a model",
        predict.predict,
        predictions.PredictRequest,
        predictions.PredictAnswer,
        examples.PREDICT,
        dict.fromkeys([sheets.CSV, sheets.ARROW_STREAM, sheets.ARROW_FILE], sheets.as_table),
        predictions.PredictQuery,
    ),
    "evaluate": Operation(
        "Score a model on new rows",
        predict.evaluate,
        predictions.EvaluateRequest,
        predictions.EvaluateAnswer,
        examples.EVALUATE,
        file_query=predictions.EvaluateQuery,
    ),
}

# All that a worker can run.
HANDLERS: dict[str, Callable[[bytes, Context], Reply]] = {
    **OPERATIONS,
    **ON_A_MODEL,
    "report": report.run,
    "upload": upload.run,
    "import": saving.import_document,
}
