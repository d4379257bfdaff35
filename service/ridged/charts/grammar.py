"""The pieces of Vega-Lite that the charts share, and their common look."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ridged.charts.text import figure
from ridged.compute.arrays import Floats

Spec = dict[str, Any]

PALETTE = [
    *("#1f6fb2", "#d9620f", "#22894f", "#c22f3e", "#7d54b0"),
    *("#8a5a44", "#c8489a", "#0e8f9b", "#8a8200", "#3c4650"),
]
BLUE, ORANGE, GREEN, RED = PALETTE[:4]
INK, GREY, PALE = "#22282e", "#66707a", "#c3cad1"
DASHED = [5, 4]
TINY = 1e-290  # Vega fails to find ticks for an axis much shorter than this

_DECIMALS = 9  # with all 17 digits, the renderer may read a tick back as a neighbouring number
_TEXT = {"labelFontSize": 12, "titleFontSize": 12, "labelColor": INK, "titleColor": INK}
_CONFIG = {
    "aria": False,  # Vega-Lite would write titles into an expression for each mark
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "axis": _TEXT | {"titleFontWeight": "normal", "gridColor": "#edf0f2", "domainColor": GREY},
    "legend": _TEXT | {"orient": "bottom", "titleFontWeight": "normal", "labelLimit": 280},
    "title": {"anchor": "start", "fontSize": 15, "color": INK, "subtitleColor": GREY, "offset": 10},
    "text": {"fontSize": 12, "color": INK},
    "line": {"strokeWidth": 2, "strokeJoin": "round"},
    "point": {"filled": True, "opacity": 1},
    "range": {"category": PALETTE},
}


def finished(chart: Spec, width: int = 620, height: int = 400) -> Spec:
    """A whole specification. The size is a single panel's, with its titles and labels."""
    schema = {"$schema": "https://vega.github.io/schema/vega-lite/v6.json"}
    size = {"width": width, "height": height, "autosize": {"type": "fit", "contains": "padding"}}
    return schema | ({} if "concat" in chart else size) | chart | {"padding": 8, "config": _CONFIG}


def heading(text: str, *subtitle: str) -> Spec:
    return {"text": text, "subtitle": list(subtitle)} if subtitle else {"text": text}


def panels(title: Spec, charts: Sequence[Spec], width: int = 230, height: int = 200) -> Spec:
    small = {"fontSize": 13, "frame": "group", "offset": 6}
    sized = [c | {"width": width, "height": height, "title": c["title"] | small} for c in charts]
    return {"title": title, "columns": 2 if len(charts) == 4 else 3, "concat": sized}


def records(**columns: Any) -> list[Spec]:
    """Rows from columns. A single value stands for a column of it."""
    arrays = np.broadcast_arrays(*(np.atleast_1d(values) for values in columns.values()))
    rows = zip(*(_drawable(array).tolist() for array in arrays), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _drawable(array: np.ndarray) -> np.ndarray:
    return np.where(abs(array) < TINY, 0.0, array) if array.dtype.kind == "f" else array


def layer(rows: list[Spec], mark: Spec, **encoding: Spec) -> Spec:
    return {"data": {"values": rows}, "mark": mark, "encoding": encoding}


def mark(kind: str, **style: Any) -> Spec:
    return {"type": kind, **style}


def field(name: str, kind: str = "quantitative") -> Spec:
    return {"field": name, "type": kind}


def linear(name: str, title: str, *, orient: str | None = None, **scale: Any) -> Spec:
    axis = {"title": title, "tickCount": 6, "labelExpr": "format(datum.value, ',.7~g')"}
    axis |= {"orient": orient} if orient else {}
    return field(name) | {"axis": axis, "scale": {"zero": False} | scale}


def keyed(names: Sequence[str], colours: Sequence[str] = PALETTE, columns: int = 4) -> Spec:
    """A colour for each value of the field `series`, with a legend."""
    scale = {"domain": list(names), "range": list(colours[: len(names)])}
    legend = {"title": None, "columns": columns, "symbolType": "stroke", "symbolStrokeWidth": 3}
    return field("series", "nominal") | {"scale": scale, "legend": legend | {"symbolOpacity": 1}}


def level(y: float, **style: Any) -> Spec:
    return layer(records(y=y), mark("rule", color=GREY, **style), y=field("y"))


class LogAxis:
    """Positions are logarithms, and 0 has a place of its own, beyond a break in the axis."""

    def __init__(self, values: Iterable[float]) -> None:
        self._values = np.unique(np.array(list(values), float))
        logs = np.log10(self._values[self._values > 0])
        logs = logs if logs.size else np.zeros(1)
        self._low, self._high = float(logs[0]), float(logs[-1])
        self._gap = (self._high - self._low) / 5 or 1.0
        self._zero = self._low - self._gap

    def at(self, values: Any) -> Floats:
        with np.errstate(divide="ignore"):
            positions: Floats = np.where(np.equal(values, 0), self._zero, np.log10(values))
        return positions.round(_DECIMALS)

    def encoding(self, title: str, name: str = "x") -> Spec:
        ticks = {float(self.at(value)): figure(value) for value in self._ticks()}
        if self._values[0] == 0:
            ticks = {self._zero: "0"} | ({self._low - self._gap / 2: "//"} if ticks else {}) | ticks
        places = [round(place, _DECIMALS) for place in ticks]
        labels = f"{list(ticks.values())}[indexof({places}, datum.value)]"
        axis = {"title": title, "values": places, "labelExpr": labels, "labelFlush": False}
        ends = self.at(self._values[[0, -1]])
        domain = (ends if np.ptp(ends) else ends + np.array([-1, 1])).tolist()
        scale = {"domain": domain, "nice": False, "zero": False}
        return field(name) | {"axis": axis, "scale": scale}

    def _ticks(self) -> list[float]:
        positive = self._values[self._values > 0].tolist()
        span = self._high - self._low
        if len(positive) <= 8 and (np.diff(np.log10(positive)) > span / 9).all():
            return list(positive)
        step = math.ceil(span / 6) or 1
        leads = (1,) if span > 3.5 else (1, 3) if span > 2 else (1, 2, 5)
        powers = range(math.floor(self._low), math.floor(self._high) + 1)
        ticks = [float(f"{lead}e{k}") for k in powers if k % step == 0 for lead in leads]
        ticks = [tick for tick in ticks if positive[0] <= tick <= positive[-1]]
        return ticks if len(ticks) > 1 else [positive[0], positive[-1]]
