"""Predictions as a table, in CSV or Arrow."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from ridged.operations.replies import Reply
from ridged.schemas.predictions import Classified, MgaussianPredictions, PredictAnswer, Predictions
from ridged.tables.spelling import spelled

CSV = "text/csv"
ARROW_STREAM = "application/vnd.apache.arrow.stream"
ARROW_FILE = "application/vnd.apache.arrow.file"
# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
_FORMULA = re.compile(r"^(?=\s*[=+\-@＝＋－＠]|[\t\r\n])")


def as_table(answer: PredictAnswer, media_type: str, _request: object) -> Reply:
    predicted = answer.root
    columns, sink = _columns(predicted), pa.BufferOutputStream()
    if media_type == CSV:
        from pyarrow import csv

        texts = [_inert(values) for _, values in columns]
        csv.write_csv(pa.table(texts, _inert([name for name, _ in columns])), sink)
        media_type += "; charset=utf-8"
    else:
        about = predicted.model_dump(include={"model", "baseline", "warnings"})
        table = pa.table(
            [values for _, values in columns],
            [name for name, _ in columns],  # two may be alike
            metadata={"ridged": orjson.dumps(about, option=orjson.OPT_SERIALIZE_NUMPY)},
        )
        start = pa.ipc.new_file if media_type == ARROW_FILE else pa.ipc.new_stream
        with start(sink, table.schema) as writer:
            writer.write_table(table)
    headers = {"ridged-model": predicted.model.id}
    if codes := dict.fromkeys(warning.code for warning in predicted.warnings):
        headers["ridged-warnings"] = ", ".join(codes)
    return Reply(sink.getvalue().to_pybytes(), media_type, headers)


def _columns(predicted: Predictions) -> list[tuple[str, Any]]:
    columns: list[tuple[str, Any]] = []

    def add(kind: str, values: np.ndarray, *axes: Sequence[str]) -> None:
        names = ["_".join([kind, *parts]) for parts in product(*axes)]
        columns.extend(zip(names, values.reshape(len(values), -1).T, strict=True))

    if predicted.row_names is not None:
        columns.append(("row_name", predicted.row_names))
    if isinstance(predicted, MgaussianPredictions):
        add("prediction", predicted.predictions, outputs := predicted.targets)
    else:
        columns.append(("prediction", predicted.predictions))
    if isinstance(predicted, Classified):
        add("probability", predicted.probabilities, outputs := [*map(spelled, predicted.classes)])
    if intervals := predicted.intervals:
        for name, ends in {"lower": intervals.lower, "upper": intervals.upper}.items():
            add(name, ends, *([outputs] if ends.ndim > 1 else []))
    if predicted.features and (parts := predicted.contributions) is not None:
        add("contribution", parts, *([outputs] if parts.ndim > 2 else []), predicted.features)
    return columns


def _inert(values: Any) -> Any:
    if not isinstance(values, list):
        return values
    return [_FORMULA.sub("'", value) if isinstance(value, str) else value for value in values]
