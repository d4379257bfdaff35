"""Choose the rows that count, and make a sample of them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.compute.design import Design
from ridged.compute.problem import Sample
from ridged.errors import InvalidRequest, quoted
from ridged.notices import Notice, per_column
from ridged.tables import targets
from ridged.tables.columns import Column
from ridged.tables.observations import Observations, Role
from ridged.tables.targets import Classes

MissingPolicy = Literal["impute", "drop", "error"]

# Between these, a weight times the square of a squared error is still a float.
LARGEST, SMALLEST = 1e60, 1e-60


@dataclass(frozen=True)
class Selection:
    observations: Observations
    rows: Indices  # of the observations
    design: Design
    weights: Floats
    notices: list[Notice]

    @property
    def target(self) -> Column:
        assert self.observations.target is not None
        return self.observations.target.take(self.rows)

    def sample(self, classes: Classes | None) -> Sample:
        """For the binomial family if there are classes, and else for the gaussian."""
        places, offset = self.observations.places, self.observations.offset
        offset = np.zeros(len(self.rows)) if offset is None else offset[self.rows]
        self._check_size(offset, "offset")
        if classes:
            y = targets.indicators(self.target, classes, lambda row: self._place("target", row))
        else:
            y = targets.quantities(self.target, places.role("target"))
            self._check_size(y, "target")
        return Sample(self.design, y, self.weights, offset)

    def _place(self, role: Role, row: int) -> str:
        return self.observations.places.role(role, int(self.rows[row]))

    def _check_size(self, values: Floats, role: Role) -> None:
        row = int(abs(values).argmax())
        if _out_of_range(values[row : row + 1]).any():
            raise _range_error(f"The {role}", values[row], self._place(role, row))


def select_rows(observations: Observations, missing: MissingPolicy) -> Selection:
    """Leave out rows of weight 0, rows without a target, and as told rows with missing values."""
    features, places = observations.features, observations.places
    weights = np.ones(len(features)) if observations.weights is None else observations.weights
    kept, notices = weights > 0, []

    def drop(rows: Mask, reason: str) -> None:
        if count := int((kept & rows).sum()):
            kept[rows] = False
            message = f"Rows of `{places.root[1:]}` {reason} were left out: {count:,}."
            notices.append(Notice("rows_dropped", message, count=count))

    if observations.target is not None:
        drop(observations.target.missing, "without a target")
    if missing == "drop":
        drop(np.isnan(features.max(axis=1)), "with a missing value")
    if not kept.any():
        raise InvalidRequest(
            "No row is left once those with weight 0, no target or (if dropped) a missing value "
            "are set aside. Send at least one row that counts.",
            places.root,
        )
    rows = np.flatnonzero(kept)
    design = Design(features if kept.all() else features[rows])
    selection = Selection(observations, rows, design, weights[rows], notices)
    selection._check_size(selection.weights, "weights")
    _check_features(selection, missing)
    notices += _imputations(selection)
    return selection


def _check_features(selection: Selection, missing: MissingPolicy) -> None:
    design, observations = selection.design, selection.observations

    def locate(column: int, row: np.intp) -> tuple[str, str]:
        place = observations.places.cell(int(selection.rows[row]), column)
        return f"Feature {quoted(observations.names[column])}", place

    if missing == "error" and design.incomplete.size:
        column = int(design.incomplete[0])
        name, place = locate(column, np.isnan(design.columns(design.incomplete[:1])).argmax())
        remedy = 'Fill it in, or set "missing" to "impute" or "drop".'
        raise InvalidRequest(f"{name} has a missing value. {remedy}", place)
    sizes = np.maximum(-design.lows, design.highs)
    if (columns := np.flatnonzero(_out_of_range(sizes))).size:
        name, place = locate(int(columns[0]), np.nanargmax(abs(design.columns(columns[:1]))))
        raise _range_error(name, sizes[columns[0]], place)


def _imputations(selection: Selection) -> list[Notice]:
    design, observations = selection.design, selection.observations
    if not design.incomplete.size:
        return []
    counts = np.isnan(design.columns(design.incomplete)).sum(axis=0).tolist()
    names = [observations.names[column] for column in design.incomplete]
    part = observations.places.root[1:]
    return per_column(
        "missing_imputed",
        list(zip(names, counts, strict=True)),
        lambda name: f"Missing values of {name} in `{part}` were given the training rows' mean.",
    )


def _out_of_range(values: Floats) -> Mask:
    sizes = abs(values)
    return (sizes > LARGEST) | ((sizes < SMALLEST) & (sizes > 0))


def _range_error(what: str, value: float, at: str) -> InvalidRequest:
    return InvalidRequest(
        f"{what} reaches {abs(value):.3g}. A column's largest value must be 0, or between "
        f"{SMALLEST:g} and {LARGEST:g} in size. Change its units.",
        at,
    )
