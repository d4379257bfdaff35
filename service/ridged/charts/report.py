"""A model document as one HTML page. Any of it may have been written by a stranger."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from ridged.charts import diagnostics, trace
from ridged.charts.grammar import Spec, finished
from ridged.charts.rendering import SVG, rendered
from ridged.charts.text import METRICS, counted, figure, shown
from ridged.charts.validation import CvCurve, cv_curve
from ridged.schemas.base import Warning
from ridged.schemas.diagnostics import Diagnostics
from ridged.schemas.document import Document
from ridged.schemas.models import CategoricalInput, NumericInput
from ridged.tables.spelling import spelled

if TYPE_CHECKING:
    from jinja2 import Template

POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

_MOST_ROWS = 50
_MOST_LISTED = 8
_MOST_ALIKE = 3
_SIZE = (430, 350)  # small enough to be legible on a phone
_FAMILIES = {
    "gaussian": "Ridge regression",
    "mgaussian": "Ridge regression on several targets",
    "binomial": "Ridge-logistic regression",
    "multinomial": "Multinomial ridge-logistic regression",
}


class _Picture(NamedTuple):
    title: str
    svg: str


class _Coefficient(NamedTuple):
    feature: str
    output: str | None
    value: float
    standardized: float
    share: float  # of the largest


def page(model: Document) -> str:
    made, found = model.provenance, model.diagnostics or Diagnostics()
    metrics = made.metrics if made else {}
    curve, tuning = _curve(metrics), []
    if curve:
        tuning.append(cv_curve(curve, model))
    if found.trace:
        own = model.lambda_
        chosen = own if isinstance(own, float) and own >= 0 else None
        tuning.append(trace.chart(found.trace, chosen=chosen))
    logarithmic = getattr(model, "target_transform", None) == "log"
    return _template().render(
        policy=POLICY,
        model=model,
        made=made,
        kind=_FAMILIES[model.family],
        warnings=_warnings(made.warnings if made else []),
        facts=_facts(model, curve),
        scores=_scores(metrics),
        inputs=[(column["name"], _values(column)) for column in model.inputs[:_MOST_ROWS]],
        tuning=list(map(_picture, tuning)),
        errors=list(map(_picture, diagnostics.charts(found, logarithmic=logarithmic))),
        scored_rows=found.rows,
        logarithmic=logarithmic,
        coefficients=_coefficients(model),
        intercepts=list(zip(_outputs(model), np.ravel(model.constants), strict=True))[:_MOST_ROWS],
        request=_request(made.request) if made else None,
        most=_MOST_ROWS,
    )


@cache
def _template() -> Template:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ridged.charts", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure": lambda value: figure(value, 4),
        "shown": lambda text, most=120: shown(text, most),
        "counted": counted,
    }
    return environment.get_template("report.html")


def _picture(chart: Spec) -> _Picture:
    return _Picture(chart["title"]["text"], rendered(finished(chart, *_SIZE), SVG).decode())


def _curve(metrics: dict[str, Any]) -> CvCurve | None:
    with suppress(ValidationError):
        return CvCurve.model_validate(metrics.get("cv"))
    return None


def _listed(values: list[str], unnamed: int = 0) -> str:
    rest = max(len(values) - _MOST_LISTED, 0) + unnamed
    more = f" and {rest:,} more" if rest else ""
    return ", ".join(shown(value, 60) for value in values[:_MOST_LISTED]) + more


def _figures(values: float | list[float]) -> str:
    return _listed([figure(value) for value in np.ravel(values)])


def _facts(model: Document, curve: CvCurve | None) -> dict[str, str]:
    target = getattr(model, "targets", None) or model.roles.target or []
    classes = [spelled(label) for label in getattr(model, "classes", ())]
    facts = {
        "Target": _listed([target] if isinstance(target, str) else target),
        "Classes": _listed(classes),
        "Penalty λ": _figures(model.lambda_),
        "Effective degrees of freedom": "" if model.df is None else _figures(model.df),
        "Features": f"{len(model.features):,}",
        "Weights": shown(model.roles.weights or "", 60),
        "Offset": shown(model.roles.offset or "", 60),
    }
    if (threshold := getattr(model, "threshold", None)) is not None:
        facts["Decision"] = f"{shown(classes[-1], 60)} when p > {figure(threshold)}"
    if curve and isinstance(model.lambda_, float):
        for at in np.flatnonzero(curve.lambdas == model.lambda_)[:1]:
            score = f"{figure(curve.mean[at], 4)} ± {figure(curve.standard_error[at], 2)}"
            facts[f"{METRICS[curve.measure]}, cross-validated"] = score
    return {name: fact for name, fact in facts.items() if fact}


def _warnings(warnings: Sequence[Warning]) -> list[tuple[str, str]]:
    """Each code and message. Of a long run about one column after another, the first stands for
    all, so that it does not bury the other codes."""
    listed = []
    for code, run in groupby(warnings, lambda warning: warning.code):
        first, *others = run
        if len(others) < _MOST_ALIKE or first.column is None:
            listed += [(code, warning.message) for warning in (first, *others)]
            continue
        named = [other.column for other in others if other.column is not None]
        unnamed = sum(other.count or 0 for other in others if other.column is None)
        listed.append((code, f"{first.message} Likewise {_listed(named, unnamed)}."))
    return listed


def _scores(metrics: dict[str, Any]) -> dict[str, dict[str, str]]:
    """By metric, then by the rows that were scored."""
    scores: dict[str, dict[str, str]] = {}
    for rows in ("training", "test"):
        if not isinstance(part := metrics.get(rows), dict):
            continue
        for name, title in METRICS.items():
            if isinstance(value := part.get(name), int | float):
                written = f"{value:,}" if isinstance(value, int) else figure(value, 4)
                scores.setdefault(title, {})[rows] = written
    return scores


def _values(column: NumericInput | CategoricalInput) -> str:
    if column["type"] == "categorical":
        return _listed(["(missing)" if v is None else spelled(v) for v in column["levels"]])
    low, high = column["min"], column["max"]
    return "numbers" if low is None or high is None else f"{figure(low, 4)} to {figure(high, 4)}"


def _outputs(model: Document) -> list[str | None]:
    if model.coefficients.ndim == 1:
        return [None]
    return [spelled(name) for name in getattr(model, "targets", getattr(model, "classes", ()))]


def _coefficients(model: Document) -> list[_Coefficient]:
    values, slopes = model.coefficients.ravel(), model.standardized_coefficients.ravel()
    outputs, largest, rows = _outputs(model), abs(slopes).max(initial=0) or 1, []
    for index in np.argsort(-abs(slopes), kind="stable")[:_MOST_ROWS].tolist():
        output, feature = divmod(index, len(model.features))
        numbers = float(values[index]), float(slopes[index]), float(slopes[index] / largest)
        rows.append(_Coefficient(model.features[feature], outputs[output], *numbers))
    return rows


def _request(request: dict[str, Any]) -> str:
    """Without `save`, so that sending it replaces nothing, and without the fields left unset."""

    def given(fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}

    parts = {name: given(part) for name, part in given(request).items() if name != "save"}
    return json.dumps(parts, indent=2, ensure_ascii=False)
