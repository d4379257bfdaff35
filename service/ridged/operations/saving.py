"""Keep a model that was fitted here, or one that is imported."""

from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

import orjson

from ridged import __version__
from ridged.operations.context import Context
from ridged.operations.diagnostics import Evidence, gathered
from ridged.operations.replies import Reply
from ridged.operations.task import Task
from ridged.schemas import wire
from ridged.schemas.answers import Fitted
from ridged.schemas.data import DatasetData
from ridged.schemas.document import FORMAT_VERSION, ModelDocument
from ridged.schemas.requests import Costs, CvRequest, FitRequest, Saving
from ridged.store.records import ModelRef
from ridged.tables.columns import Labels, Numbers

Fitting = FitRequest | CvRequest

_CURVE = {"measure", "lambdas", "mean", "standard_error", "lambda_min", "lambda_1se"}


def save_if_asked(
    request: Fitting, task: Task, answer: Fitted, evidence: Evidence, context: Context
) -> None:
    """Sets the id, name and version of the answer's model."""
    if request.save:
        saving = Saving() if request.save is True else request.save
        _, ref = _keep(document_of(request, task, answer, evidence, context), saving, context)
        answer.model.id, answer.model.name, answer.model.version = ref


def document_of(
    request: Fitting, task: Task, answer: Fitted, evidence: Evidence, context: Context
) -> ModelDocument:
    document = dict(answer.model) | {
        "format_version": FORMAT_VERSION,
        "missing": request.missing,
        "roles": task.intake.roles,
        "uncertainty": answer.uncertainty,
        "provenance": _provenance(request, task, answer, context),
        "diagnostics": gathered(task, answer, evidence),
    }
    if request.family == "binomial":
        document["costs"] = request.costs or Costs()
    return ModelDocument.model_validate(document)


def as_stored(document: ModelDocument) -> bytes:
    return wire.encode(document, exclude=set(ModelRef._fields))


def import_document(body: bytes, context: Context) -> Reply:
    document, query = wire.decode(ModelDocument, body, context.limits), context.arguments
    saving = Saving(name=query["name"] or document.root.name, promote=query["promote"])
    stored, ref = _keep(document, saving, context)
    return identified(stored, ref)._replace(headers={"location": f"/v1/models/{ref.id}"})


def identified(stored: bytes, ref: ModelRef) -> Reply:
    """A stored document with its id, name and version put in, without parsing it."""
    return Reply(orjson.dumps(ref._asdict())[:-1] + b"," + stored[1:])


def _keep(document: ModelDocument, saving: Saving, context: Context) -> tuple[bytes, ModelRef]:
    stored = as_stored(document)
    return stored, context.store.models.save(
        context.owner,
        stored,
        family=document.root.family,
        name=saving.name,
        promote=saving.promote,
        idempotency=context.idempotency,
    )


def _provenance(request: Fitting, task: Task, answer: Fitted, context: Context) -> dict[str, Any]:
    metrics = answer.model_dump(include={"training", "test"})
    if isinstance(request, CvRequest):
        metrics["cv"] = answer.model_dump(include=_CURVE)
    dataset = None
    if isinstance(request.data, DatasetData):
        dataset = context.store.datasets.open(context.owner, request.data.dataset)
    resolved = {"threshold": task.decision.threshold, "positive_class": (task.classes or [0])[-1]}
    return {
        "created_at": datetime.now(UTC),
        "service_version": __version__,
        "operation": "cv" if isinstance(request, CvRequest) else "fit",
        "request": request.without_rows() | (resolved if request.family == "binomial" else {}),
        "data_sha256": dataset.sha256 if dataset else _digest(task),
        "read_as": dataset.read_as if dataset else None,
        "metrics": metrics,
        "warnings": answer.warnings,
    }


def _digest(task: Task) -> str:
    """Of the columns that the fit read, the same in every form."""
    seen, digest = task.selection.observations, sha256()
    digest.update(orjson.dumps(seen.inputs))
    roles = [role.column for role in (*seen.targets, seen.weights, seen.offset) if role]
    numbers = Numbers(seen.numbers.fingerprint())
    for column in (numbers, *seen.labels.values(), *roles):
        if isinstance(column, Labels):
            digest.update(orjson.dumps(column.tolist()))
        else:
            digest.update(column.values.astype("<f8").tobytes())
    return digest.hexdigest()
