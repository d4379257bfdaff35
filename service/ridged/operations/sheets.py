"""Predictions as a table, in CSV or Arrow."""

import re
from typing import Any

import orjson
import pyarrow as pa

from ridged.operations.replies import Reply
from ridged.schemas.predictions import BinomialPredictions, GaussianPredictions, PredictAnswer
from ridged.tables.spelling import spelled

CSV = "text/csv"
ARROW_STREAM = "application/vnd.apache.arrow.stream"
ARROW_FILE = "application/vnd.apache.arrow.file"
# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
_FORMULA = re.compile(r"^(?=\s*[=+\-@＝＋－＠]|[\t\r\n])")


def as_table(answer: PredictAnswer, media_type: str) -> Reply:
    predicted = answer.root
    columns, sink = _columns(predicted), pa.BufferOutputStream()
    if media_type == CSV:
        from pyarrow import csv

        texts = [_inert(values) for _, values in columns]
        csv.write_csv(pa.table(texts, _inert([name for name, _ in columns])), sink)
        media_type += "; charset=utf-8"
    else:
        about = orjson.dumps(predicted.model_dump(include={"model", "baseline", "warnings"}))
        table = pa.table(dict(columns), metadata={"ridged": about})
        start = pa.ipc.new_file if media_type == ARROW_FILE else pa.ipc.new_stream
        with start(sink, table.schema) as writer:
            writer.write_table(table)
    headers = {"ridged-model": predicted.model.id}
    if codes := dict.fromkeys(warning.code for warning in predicted.warnings):
        headers["ridged-warnings"] = ", ".join(codes)
    return Reply(sink.getvalue().to_pybytes(), media_type, headers)


def _columns(predicted: GaussianPredictions | BinomialPredictions) -> list[tuple[str, Any]]:
    columns: list[tuple[str, Any]] = [("prediction", predicted.predictions)]
    if predicted.row_names is not None:
        columns.insert(0, ("row_name", predicted.row_names))
    if isinstance(predicted, BinomialPredictions):
        names = [f"probability_{spelled(label)}" for label in predicted.classes]
        columns += zip(names, predicted.probabilities.T, strict=True)
    if predicted.features and predicted.contributions is not None:
        names = [f"contribution_{feature}" for feature in predicted.features]
        columns += zip(names, predicted.contributions.T, strict=True)
    return columns


def _inert(values: Any) -> Any:
    if not isinstance(values, list):
        return values
    return [_FORMULA.sub("'", value) if isinstance(value, str) else value for value in values]
