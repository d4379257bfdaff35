"""A bias-variance study, drawn as its shape suggests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridged.charts.grammar import (
    BLUE,
    DASHED,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    RED,
    LogAxis,
    Spec,
    field,
    heading,
    keyed,
    layer,
    level,
    linear,
    mark,
    panels,
    records,
)
from ridged.charts.text import counted, figure
from ridged.charts.thinning import evenly, rounded
from ridged.schemas.studies import BiasVarianceAnswer, BiasVarianceResult, LearnerSettings

Results = Sequence[BiasVarianceResult]

_MOST_PANELS = 6
_MOST_LEARNERS = 8
_MOST_BARS = 20
_MOST_EXAMPLES = 20
_MOST_POINTS = 100
_CURVE_POINTS = 67


class _Sweep(NamedTuple):
    setting: str
    title: str
    axis: str


_SWEEPS = [
    _Sweep("lambda_", "Weight decay", "Penalty λ"),
    _Sweep("epochs", "Early stopping", "Epochs of gradient descent"),
    _Sweep("degree", "Model complexity", "Degree of the learner"),
]


def chart(answer: BiasVarianceAnswer) -> Spec:
    results, first = answer.results, answer.results[0]
    fits_in_panels = first.curves and len(results) <= _MOST_PANELS
    if fits_in_panels and first.examples:
        return _hypotheses(results)
    if len({result.n for result in results}) > 1:
        return _learning_curves(results)
    return _trade_offs(results) or (_hypotheses(results) if fits_in_panels else _bars(results))


def _name(learner: LearnerSettings) -> str:
    parts = [] if learner.degree is None else [f"Degree {learner.degree}"]
    if learner.lambda_ or not parts:
        everything = learner.lambda_ and learner.penalize_intercept
        parts.append(f"λ = {figure(learner.lambda_)}{' on all terms' if everything else ''}")
    if learner.epochs is not None and learner.learning_rate:
        parts.append(f"{counted(learner.epochs, 'epoch')} at {figure(learner.learning_rate)}")
    return ", ".join(parts)


def _first(most: int, count: int) -> list[str]:
    return [f"These are the first {most} of {count} learners."] if count > most else []


def _hypotheses(results: Results) -> Spec:
    heights = np.concatenate([result.curves.target for result in results if result.curves])
    margin = 0.6 * np.ptp(heights) + 2 * np.sqrt(results[0].noise) or 1
    domain = [heights.min() - margin, heights.max() + margin]
    notes = ["The band is the mean fit ± one standard deviation."]
    if results[0].examples:
        notes.append("The points are the first sample.")
    return panels(heading("Fits to many samples", *notes), [_fits(r, domain) for r in results])


def _fits(result: BiasVarianceResult, domain: list[float]) -> Spec:
    curves = result.curves
    assert curves
    some, runs = evenly(len(curves.x), _CURVE_POINTS), result.examples[:_MOST_EXAMPLES]
    names = ["Target", "Mean fit", "Fit to the points", "Other fits"][: 2 + min(len(runs), 2)]
    x, y = linear("x", "x", domain=[-1, 1]), linear("y", "y", domain=domain, nice=False)
    xs, colour = rounded(curves.x[some]), keyed(names, [INK, ORANGE, BLUE, PALE])

    def line(values: np.ndarray, series: int) -> Spec:
        style = mark("line", clip=True, strokeWidth=[2, 2, 1.5, 0.8][series])
        rows = records(x=xs, y=values[some], series=names[series])
        return layer(rows, style, x=x, y=y, color=colour)

    band = records(x=xs, y=curves.lower[some], y2=curves.upper[some])
    shade = mark("area", clip=True, color=ORANGE, opacity=0.16)
    layers = [layer(band, shade, x=x, y=y, y2={"field": "y2"})]
    layers += [line(run.fitted, 3) for run in runs[1:] if run.fitted is not None]
    layers += [line(curves.target, 0), line(curves.mean, 1)]
    for run in runs[:1]:
        assert run.x is not None
        assert run.y is not None
        assert run.fitted is not None
        points = records(x=run.x[:_MOST_POINTS], y=run.y[:_MOST_POINTS])
        dots = mark("point", clip=True, color=BLUE, size=26)
        layers += [line(run.fitted, 2), layer(points, dots, x=x, y=y)]
    errors = f"bias² {figure(result.bias_squared)}, variance {figure(result.variance)}"
    return {"title": heading(_name(result.learner), f"n = {result.n:,}: {errors}"), "layer": layers}


def _error_axis(results: Results) -> tuple[Spec, bool]:
    """Logarithmic if some errors dwarf the others, and whether it is."""
    errors = [result.e_out for result in results]
    if not 0 < 20 * min(errors) < max(errors):
        return linear("y", "Mean squared error", zero=True), False
    domain = [min(errors) / 30, min(max(errors) * 1.2, min(errors) * 300)]
    axis = linear("y", "Mean squared error (log scale)", type="log", domain=domain, nice=False)
    powers = np.arange(np.ceil(np.log10(domain[0])), np.log10(domain[1]))
    axis["axis"]["values"] = (10**powers).tolist()
    return axis, True


def _errors(rows: list[Spec], results: Results, **encoding: Spec) -> list[Spec]:
    """Lines, which leave the picture where they run off a logarithmic axis."""
    y, logarithmic = _error_axis(results)
    if logarithmic:
        rows = [row | {"y": max(row["y"], y["scale"]["domain"][0] / 100)} for row in rows]  # not 0
    return [layer(rows, mark("line", clip=logarithmic), y=y, **encoding)]


def _learning_curves(results: Results) -> Spec:
    names = list(dict.fromkeys(_name(result.learner) for result in results))
    drawn = [result for result in results if _name(result.learner) in names[:_MOST_LEARNERS]]
    axis, rows, kinds = LogAxis(result.n for result in drawn), [], ["New points", "The sample"]
    for result in drawn:
        errors = [result.e_out, result.e_in]
        rows += records(x=axis.at(result.n), y=errors, on=kinds, series=_name(result.learner))
    dashes = {"scale": {"domain": kinds, "range": [[1, 0], DASHED]}, "legend": {"title": None}}
    layers = _errors(
        rows,
        drawn,
        x=axis.encoding("Sample size"),
        color=keyed(names[:_MOST_LEARNERS], columns=2),
        strokeDash=field("on", "nominal") | dashes,
    )
    notes = _first(_MOST_LEARNERS, len(names))
    if noise := results[0].noise:
        layers.append(level(noise, strokeDash=[1, 3]))
        notes.append(f"The dotted line is the noise, {figure(noise)}, which no learner can beat.")
    return {"title": heading("Learning curves", *notes), "layer": layers}


def _trade_offs(results: Results) -> Spec | None:
    """If the learners that stop early, and those that do not, each differ in one setting alone."""
    charts = []
    for stops in (False, True):
        if not (group := [r for r in results if (r.learner.epochs is not None) == stops]):
            continue
        settings = LearnerSettings.model_fields
        varied = [s for s in settings if len({getattr(r.learner, s) for r in group}) > 1]
        sweep = next((sweep for sweep in _SWEEPS if [sweep.setting] == varied), None)
        if not sweep or len(group) < 3:
            return None
        charts.append(_trade_off(group, sweep, results))
    sample = f"{counted(results[0].n, 'point')}, noise variance {figure(results[0].noise)}"
    title = heading("Bias against variance", sample)
    if len(charts) > 1:
        return panels(title, charts, 300, 240)
    return charts[0] | {"title": heading(title["text"], sample, *charts[0]["title"]["subtitle"])}


def _trade_off(group: Results, sweep: _Sweep, everything: Results) -> Spec:
    values = [getattr(result.learner, sweep.setting) for result in group]
    axis = LogAxis(values)
    xs, x = axis.at(values), axis.encoding(sweep.axis)
    if sweep.setting == "degree":
        xs, x = np.array(values), linear("x", sweep.axis, nice=False)
        x["axis"]["tickMinStep"] = 1
    parts = {
        "Error on new points": "e_out",
        "Bias²": "bias_squared",
        "Variance": "variance",
        "Error on the sample": "e_in",
    }
    rows = []
    for name, part in parts.items():
        rows += records(x=xs, y=[getattr(result, part) for result in group], series=name)
    layers = _errors(rows, everything, x=x, color=keyed(list(parts), [RED, BLUE, GREEN, PALE]))
    best = int(np.argmin([result.e_out for result in group]))
    point = records(x=xs[best], y=group[best].e_out)
    layers.append(layer(point, mark("point", color=RED, size=70), x=field("x"), y=field("y")))
    least = f"Least error: {figure(group[best].e_out)}, at {figure(values[best])}"
    return {"title": heading(sweep.title, least), "layer": layers}


def _bars(results: Results) -> Spec:
    names, rows = ["Noise", "Bias²", "Variance"], []
    for name, result in {_name(r.learner): r for r in results[:_MOST_BARS]}.items():
        ends = np.cumsum([0, result.noise, result.bias_squared, result.variance])
        rows += records(x=ends[:-1], x2=ends[1:], series=names, learner=name)
    colour = keyed(names, [GREY, BLUE, GREEN]) | {"legend": {"title": None}}
    y = field("learner", "nominal") | {"sort": None, "axis": {"title": None, "labelLimit": 300}}
    x = linear("x", "Mean squared error on new points", zero=True)
    notes = [counted(results[0].n, "point"), *_first(_MOST_BARS, len(results))]
    bars = layer(rows, mark("bar"), x=x, x2={"field": "x2"}, y=y, color=colour)
    return bars | {"title": heading("Bias and variance", *notes), "height": 150 + 8 * len(rows)}
