"""A saved model's predictions, and its metrics on rows with a target."""

from ridged.notices import Notice
from ridged.operations import findings
from ridged.operations.context import Context
from ridged.operations.scoring import output_names, predictions, scored
from ridged.operations.served import Served
from ridged.schemas.data import MatrixData, TableRoles
from ridged.schemas.predictions import (
    EvaluateAnswer,
    EvaluateQuery,
    EvaluateRequest,
    PredictAnswer,
    PredictQuery,
    PredictRequest,
)
from ridged.tables.columns import Label
from ridged.tables.frames import Frame
from ridged.tables.observations import Observations


def predict(request: PredictRequest | PredictQuery, context: Context) -> PredictAnswer:
    """Send JSON, or a file with its options in the query. Columns are matched by name, others are
    ignored, and no row is dropped or moved. With `Accept: text/csv` or
    `application/vnd.apache.arrow.stream` the answer is a table, and its warnings' codes are in the
    header `Ridged-Warnings`."""
    model = Served.of(context)
    decision, encoding = model.decision(request.threshold), model.intake.encoding
    frame, data, notices = _source(request, model, context)
    outputs = model.document.coefficients.size // len(encoding.features)
    context.admit_cells(encoding.cells(frame, frame.rows) + frame.rows * outputs)
    observations = model.intake.observe(frame, data, scored=False)
    if explain := "contributions" in request.include:
        context.admit(
            flops=0,
            answer_numbers=len(observations.rows) * model.document.coefficients.size,
            remedy="Send fewer rows at a time, or leave out `contributions`.",
        )
    selection, about_rows = model.intake.select(observations, observations.rows, context)
    predictor = model.predictor(selection.design)
    if observations.offset:
        predictor += selection.offset
    answer: dict[str, object] = {
        "family": model.document.family,
        "model": model.ref._asdict(),
        "row_names": _row_names(observations, data, model),
        "warnings": notices + about_rows,
        **output_names(model.target),
        **predictions(predictor, model.target, decision),
    }
    if explain:
        answer |= model.contributions(selection.design)
    if "intervals" in request.include:
        answer["intervals"], about = model.intervals(
            selection.design, predictor, request.level, context
        )
        answer["warnings"] = notices + about_rows + about
    return PredictAnswer.model_validate(answer)


def evaluate(request: EvaluateRequest | EvaluateQuery, context: Context) -> EvaluateAnswer:
    """Score the model on rows that have a target, as a fit scores its `test`. Send JSON, or a file
    with its options in the query."""
    model = Served.of(context)
    decision = model.decision(request.threshold)
    frame, data, notices = _source(request, model, context)
    sample, about_rows = model.intake.sample(frame, data, model.target, context)
    metrics = scored(sample, model.predictor(sample.design) + sample.offset, model.target, decision)
    answer = {
        "family": model.document.family,
        "model": model.ref._asdict(),
        "metrics": metrics,
        "warnings": notices + about_rows + findings.about_metrics(metrics, "evaluation"),
    }
    return EvaluateAnswer.model_validate(answer)


def _source(
    request: EvaluateRequest | EvaluateQuery | PredictQuery, model: Served, context: Context
) -> tuple[Frame, MatrixData | TableRoles, list[Notice]]:
    if isinstance(request, EvaluateRequest):
        return model.intake.frame(request.data, "/data", context), request.data, []
    frame, notices = model.read(request, context)
    return frame, TableRoles(**request.model_dump(include={"target", "row_names"})), notices


def _row_names(
    observations: Observations, data: MatrixData | TableRoles, model: Served
) -> list[Label | None] | None:
    """From the column that the caller names, else the training data's, else the file's own."""
    frame, name = observations.frame, getattr(data, "row_names", None)
    if name is not None:
        frame.require(name, f"{frame.root}/row_names")
    elif (name := model.intake.roles.row_names) not in frame.names:
        name = next((name for name in frame.row_names() if name not in observations.inputs), None)
    return None if name is None else frame.labels(name).take(observations.rows).tolist()
