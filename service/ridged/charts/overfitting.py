"""The map of where a complex learner does worse than a simple one."""

import numpy as np

from ridged.charts.grammar import BLUE, INK, RED, Spec, field, heading, layer, mark, panels
from ridged.charts.text import figure
from ridged.charts.thinning import evenly
from ridged.schemas.studies import OverfittingAnswer, OverfittingCell

_AXES = {"n": "Sample size", "noise_variance": "Noise variance", "target_degree": "Target degree"}
_MOST_STEPS = 30
_MOST_PANELS = 6
_MOST_WRITTEN = 8  # along either side


def chart(answer: OverfittingAnswer) -> Spec:
    steps = {name: sorted({getattr(cell, name) for cell in answer.cells}) for name in _AXES}
    up, across = sorted(["noise_variance", "target_degree"], key=lambda name: -len(steps[name]))
    for name, most in (("n", _MOST_STEPS), (up, _MOST_STEPS), (across, _MOST_PANELS)):
        steps[name] = [steps[name][index] for index in evenly(len(steps[name]), most)]
    cells = [c for c in answer.cells if all(getattr(c, name) in steps[name] for name in _AXES)]
    # A few cells with few points are vast, and would leave all others white.
    limit = float(f"{np.quantile([abs(cell.median) for cell in cells], 0.7):.1g}") or 1.0
    written = max(len(steps["n"]) * min(len(steps[across]), 2), len(steps[up])) <= _MOST_WRITTEN
    maps = [
        _map([cell for cell in cells if getattr(cell, across) == step], up, limit, written)
        | {"title": heading(f"{_AXES[across]} {figure(step)}")}
        for step in steps[across]
    ]
    penalty = f" with λ = {figure(answer.lambda_)}" if answer.lambda_ else ""
    title = heading(
        "Where the complex learner overfits",
        f"Median error of degree {answer.complex_degree}{penalty}, less that of degree "
        f"{answer.simple_degree}. Red is overfitting.",
    )
    return panels(title, maps, *((480, 260) if len(maps) == 1 else (240, 200)))


def _map(cells: list[OverfittingCell], up: str, limit: float, written: bool) -> Spec:
    rows = [
        {"x": cell.n, "y": getattr(cell, up), "excess": cell.median, "text": figure(cell.median, 2)}
        for cell in cells
    ]
    axis = {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 4, "format": ",.4~g"}
    x = field("x", "ordinal") | {"axis": axis | {"title": _AXES["n"], "format": ","}}
    y = field("y", "ordinal") | {"axis": axis | {"title": _AXES[up]}, "sort": "descending"}
    domain = [-limit, 0, limit]
    scale = {"domain": domain, "range": [BLUE, "#f7f7f7", RED], "clamp": True, "interpolate": "lab"}
    ends = "(datum.value < 0 ? '≤ ' : datum.value > 0 ? '≥ ' : '') + format(datum.value, '~g')"
    legend = {"title": None, "values": domain, "labelExpr": ends}
    colour = field("excess") | {"scale": scale, "legend": legend}
    layers = [layer(rows, mark("rect", stroke="white", strokeWidth=1), x=x, y=y, color=colour)]
    if written:
        dark = {"test": f"abs(datum.excess) > {0.7 * limit}", "value": "white"}
        ink = {"condition": dark, "value": INK}
        layers.append(layer(rows, mark("text"), x=x, y=y, text=field("text", "nominal"), color=ink))
    return {"layer": layers}
