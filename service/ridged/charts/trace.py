"""The ridge trace: each coefficient along the path."""

from collections.abc import Sequence

import numpy as np

from ridged.charts.grammar import (
    DASHED,
    INK,
    PALE,
    PALETTE,
    TINY,
    LogAxis,
    Spec,
    field,
    heading,
    layer,
    level,
    linear,
    mark,
    records,
)
from ridged.charts.text import counted, figure, shown
from ridged.charts.thinning import rounded, some_lambdas
from ridged.compute.arrays import Floats
from ridged.schemas.answers import PathAnswer
from ridged.schemas.diagnostics import MOST_LINES, Trace, TraceBand, TraceLine
from ridged.schemas.pictures import TraceAxis
from ridged.tables.columns import Label
from ridged.tables.spelling import spelled

_MOST_LAMBDAS = 50
_LABEL_SLOTS = 16  # how many labels would fit above one another
_TITLES = {"df": "Effective degrees of freedom", "norm": "Norm of the coefficients, relative"}


def of_path(answer: PathAnswer, against: TraceAxis) -> Spec:
    path = answer.root
    some = some_lambdas(path.lambdas, _MOST_LAMBDAS)
    outputs = getattr(path, "targets", None) or getattr(path, "classes", ())
    df = None if path.df is None else path.df[some]
    slopes = path.standardized_coefficients[some]
    return chart(thinned(path.lambdas[some], df, slopes, path.features, outputs), against)


def thinned(
    lambdas: Floats,
    df: Floats | None,
    slopes: Floats,
    features: Sequence[str],
    outputs: Sequence[Label],
    *,
    lines: int = MOST_LINES,
    sizes: Floats | None = None,
) -> Trace:
    """From descending λ and the slopes at each. `sizes` rank them; by default, their means do."""
    flat = slopes.reshape(len(lambdas), -1)
    order = np.argsort(-(abs(flat).mean(axis=0) if sizes is None else sizes.ravel()), kind="stable")
    rest = flat[:, order[lines:]]
    norms = np.linalg.norm(flat / (abs(flat).max() or 1), axis=1)

    def line(index: int) -> TraceLine:
        output, feature = divmod(index, len(features))
        label = shown(features[feature], 20)
        if slopes.ndim > 2:
            label = f"{shown(features[feature], 17)} → {shown(spelled(outputs[output]), 10)}"
        return TraceLine(label=label, values=rounded(flat[:, index]))

    band = None
    if rest.size:
        lower, upper = rounded(rest.min(axis=1)), rounded(rest.max(axis=1))
        band = TraceBand(count=rest.shape[1], lower=lower, upper=upper)
    return Trace(
        lambdas=lambdas.tolist(),
        df=None if df is None else rounded(df),
        relative_norms=(norms / (norms.max() or 1)).round(5).tolist(),
        lines=[line(index) for index in order[:lines].tolist()],
        rest=band,
    )


def chart(trace: Trace, against: TraceAxis = "lambda", chosen: float | None = None) -> Spec:
    """Labels stand at the least penalised end, and the vertical axis at the other."""
    positions = {"lambda": None, "df": trace.df, "norm": trace.relative_norms}[against]
    axis, marks = LogAxis([*trace.lambdas, *([] if chosen is None else [chosen])]), []
    if positions is None:
        xs, x, side = axis.at(trace.lambdas), axis.encoding("Penalty λ"), -1
        if chosen is not None:
            rule = mark("rule", color=INK, strokeDash=DASHED)
            marks.append(layer(records(x=axis.at(chosen)), rule, x=field("x")))
    else:
        xs, x, side = np.array(positions), linear("x", _TITLES[against], zero=True, nice=False), 1
    values = [value for line in trace.lines for value in line.values]
    values += trace.rest.lower + trace.rest.upper if trace.rest else []
    low, high = min(0, *values), max(0, *values)
    margin = (high - low) / 30 if high - low > TINY else 1
    domain = [low - margin, high + margin]
    orient = "left" if side > 0 else "right"
    y = linear("y", "Standardized coefficient", orient=orient, domain=domain, nice=False)
    zero = level(0)
    zero["encoding"]["y"] = y
    layers = [zero, *_lines(trace, xs, x, y), *marks, *_labels(trace, xs, side, domain)]
    return {"title": heading("Ridge trace", *_notes(trace, chosen)), "layer": layers}


def _notes(trace: Trace, chosen: float | None) -> list[str]:
    total, notes = len(trace.lines) + (trace.rest.count if trace.rest else 0), []
    if total > len(PALETTE):
        notes.append(f"The {len(PALETTE)} largest of {total:,} coefficients are labelled.")
    if trace.rest:
        notes.append(f"The band holds the {trace.rest.count:,} smallest.")
    if chosen is not None:
        notes.append(f"The dashed line is this model's λ, {figure(chosen)}.")
    return notes or [f"{counted(total, 'coefficient')} at each penalty"]


def _lines(trace: Trace, xs: Floats, x: Spec, y: Spec) -> list[Spec]:
    layers, single = [], len(xs) == 1
    if rest := trace.rest:
        band = mark("rule" if single else "area", color=PALE, opacity=0.5)
        rows = records(x=xs, y=rest.lower, y2=rest.upper)
        layers.append(layer(rows, band, x=x, y=y, y2={"field": "y2"}))
    for rank, line in reversed(list(enumerate(trace.lines))):
        colour, width = (PALETTE[rank], 2) if rank < len(PALETTE) else (PALE, 1)
        style = mark("point" if single else "line", color=colour, strokeWidth=width)
        layers.append(layer(records(x=xs, y=line.values), style, x=x, y=y))
    return layers


def _labels(trace: Trace, xs: Floats, side: int, domain: list[float]) -> list[Spec]:
    lines = trace.lines[: len(PALETTE)]
    ends = np.array([line.values[-1] for line in lines])
    rows = records(
        x=xs[-1],
        y=ends,
        place=_apart(ends, *domain),
        label=[shown(line.label, 30) for line in lines],
        colour=PALETTE[: len(lines)],
    )
    colour = field("colour", "nominal") | {"scale": None}
    leader = mark("rule", x2Offset=14 * side, opacity=0.6)
    text = mark("text", align="left" if side > 0 else "right", dx=17 * side)
    tips = {"x2": {"field": "x"}, "y2": {"field": "place"}}
    x, label = field("x"), field("label", "nominal")
    return [
        layer(rows, leader, x=x, y=field("y"), color=colour, **tips),
        layer(rows, text, x=x, y=field("place"), text=label, color=colour),
    ]


def _apart(wanted: Floats, low: float, high: float) -> Floats:
    """Heights in the same order and a label's height apart: the mean of pushing up and down."""
    order, gap = np.argsort(wanted), (high - low) / _LABEL_SLOTS
    steps = gap * np.arange(len(wanted))
    slack = wanted[order] - steps
    settled = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    heights: Floats = (np.clip(settled, low, high - steps[-1]) + steps)[np.argsort(order)]
    return heights
