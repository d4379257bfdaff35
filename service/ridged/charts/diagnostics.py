"""How a saved model errs: residuals, or ROC and calibration."""

from collections.abc import Sequence

from ridged.charts.grammar import (
    BLUE,
    DASHED,
    GREY,
    Spec,
    field,
    heading,
    keyed,
    layer,
    level,
    linear,
    mark,
    records,
)
from ridged.charts.text import counted, shown
from ridged.schemas.diagnostics import ClassCurves, Diagnostics, Residuals


def charts(diagnostics: Diagnostics, *, logarithmic: bool) -> list[Spec]:
    scale = " (log scale)" if logarithmic else ""
    drawn = [draw(part, scale) for part in diagnostics.residuals for draw in (_scatter, _histogram)]
    if classes := diagnostics.classes:
        drawn += [_roc(classes), _calibration(classes)]
    return drawn


def _of(part: Residuals) -> str:
    return "" if part.target is None else f" of {shown(part.target)}"


def _scatter(part: Residuals, scale: str) -> Spec:
    x, y = linear("x", f"Prediction{scale}"), linear("y", f"Actual − prediction{scale}")
    dots = mark("point", color=BLUE, opacity=0.45, size=22)
    return {
        "title": heading(f"Residuals{_of(part)}", f"{counted(len(part.fitted), 'row')} are shown."),
        "layer": [layer(records(x=part.fitted, y=part.residuals), dots, x=x, y=y), level(0)],
    }


def _histogram(part: Residuals, scale: str) -> Spec:
    rows = records(x=part.edges[:-1], x2=part.edges[1:], y=part.shares)
    x, y = linear("x", f"Actual − prediction{scale}"), linear("y", "Share of rows", zero=True)
    y["axis"]["labelExpr"] = "format(datum.value, '~%')"
    bins = mark("rect", color=BLUE, opacity=0.75, stroke="white", strokeWidth=0.5)
    bars = layer(rows, bins, x=x, x2={"field": "x2"}, y=y, y2={"datum": 0})
    return {"title": heading("Distribution", f"Of all residuals{_of(part)}"), "layer": [bars]}


def _roc(classes: Sequence[ClassCurves]) -> Spec:
    curves = [(each.false_positive_rate, each.true_positive_rate) for each in classes]
    names = [f"{shown(each.label, 14)}: AUC {each.auc:.3f}" for each in classes]
    layers = _unit_square(curves, names, "False positive rate", "True positive rate")
    return {"title": heading("ROC", "The diagonal is guessing."), "layer": layers}


def _calibration(classes: Sequence[ClassCurves]) -> Spec:
    curves = [(each.predicted, each.observed) for each in classes]
    names = [f"Class {shown(each.label, 18)}" for each in classes]
    layers = _unit_square(curves, names, "Predicted probability", "Observed share")
    layers.append(layers[-1] | {"mark": mark("point")})
    return {"title": heading("Calibration", "The diagonal is perfect."), "layer": layers}


def _unit_square(
    curves: Sequence[tuple[list[float], list[float]]], names: list[str], across: str, up: str
) -> list[Spec]:
    x, y = linear("x", across, domain=[0, 1]), linear("y", up, domain=[0, 1])
    rows = []
    for index, ((xs, ys), name) in enumerate(zip(curves, names, strict=True)):
        rows += records(x=xs, y=ys, step=range(len(xs)), curve=index, series=name)
    diagonal = mark("line", color=GREY, strokeDash=DASHED, strokeWidth=1)
    each = {"color": keyed(names, columns=2), "detail": field("curve", "nominal")}
    return [
        layer(records(x=[0, 1], y=[0, 1]), diagonal, x=x, y=y),
        layer(rows, mark("line"), x=x, y=y, order=field("step"), **each),
    ]
