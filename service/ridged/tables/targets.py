"""A target column as the numbers that a family fits, and back."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ridged.compute.arrays import Floats, Indices
from ridged.errors import InvalidRequest, quoted
from ridged.tables.columns import Label, Labels, Numbers, listed
from ridged.tables.observations import Role
from ridged.tables.spelling import Lookup

Transform = Literal["none", "log"]


@dataclass(frozen=True)
class Quantity:
    transform: Transform = "none"

    def values(self, role: Role, rows: Indices) -> Floats:
        column = role.column.take(rows)
        if isinstance(column, Labels):
            remedy = 'Set "family": "binomial" to classify them.'
            if len(column.levels) != 2:
                remedy = _too_many_classes(column) + " For gaussian, send numbers."
            raise role.site.refusal(
                f"The gaussian family needs numbers, but the target holds "
                f"{listed(column.levels)}. {remedy}"
            )
        if self.transform == "none":
            return column.values
        if column.values.min() <= 0:
            raise role.site.refusal(
                f"The target is {column.values.min():g}, which has no logarithm. "
                "Leave such rows out, or remove `target_transform`.",
                rows[column.values.argmin()],
            )
        return np.log(column.values)

    def restored(self, values: Floats) -> Floats:
        """In the target's own units."""
        return np.exp(values) if self.transform == "log" else values


@dataclass(frozen=True)
class Classes:
    labels: list[Label]  # the positive one last

    @classmethod
    def two(cls, role: Role, rows: Indices, positive: Label | None) -> "Classes":
        labels = role.column.take(rows).as_labels()
        levels = labels.levels
        if len(levels) == 1:
            raise role.site.refusal(
                f"Every row that counts has the label {listed(levels)}. "
                "The binomial family needs rows of two classes."
            )
        if len(levels) > 2:
            numeric = isinstance(role.column, Numbers)
            raise role.site.refusal(
                f"The target has {len(levels):,} labels: {listed(levels)}. "
                + _too_many_classes(labels)
                + ' For quantities, set "family": "gaussian".' * numeric
            )
        index = 1 if positive is None else Lookup(levels).find(positive)
        if index is None:
            raise InvalidRequest(
                f"{quoted(positive)} is not a label of the target. Use one of {listed(levels)}.",
                "/positive_class",
            )
        return cls([levels[1 - index], levels[index]])

    def values(self, role: Role, rows: Indices) -> Floats:
        """Each row's position among the classes."""
        labels, lookup = role.column.take(rows).as_labels(), Lookup(self.labels)
        y = np.array([lookup.find(level) for level in labels.levels], float)[labels.codes]
        if (strangers := np.flatnonzero(np.isnan(y))).size:
            stranger = quoted(labels.levels[labels.codes[strangers[0]]])
            raise role.site.refusal(
                f"{stranger} is not a class of the model. Use one of {listed(self.labels)}.",
                rows[strangers[0]],
            )
        return y


Target = Quantity | Classes


def _too_many_classes(labels: Labels) -> str:
    if len(labels.levels) < 2:
        return ""
    return (
        "The binomial family takes exactly two. More need the multinomial family, which ridged "
        "does not fit: relabel the target as one class against the rest."
    )
