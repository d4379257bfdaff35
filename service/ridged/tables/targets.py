"""Target columns as the numbers that a family fits, and back."""

from collections.abc import Sequence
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
class Quantities:
    """One numeric target, or with `names` a row for each of several."""

    transform: Transform = "none"
    names: list[str] | None = None

    def values(self, roles: Sequence[Role], rows: Indices) -> Floats:
        _check_count(roles, len(self.names) if self.names else 1)
        values = [self._values(role, rows) for role in roles]
        return np.array(values) if self.names else values[0]

    def restored(self, values: Floats) -> Floats:
        """In the target's own units."""
        return np.exp(values) if self.transform == "log" else values

    def _values(self, role: Role, rows: Indices) -> Floats:
        column = role.column.take(rows)
        if isinstance(column, Labels):
            raise role.site.refusal(
                f"Least squares needs numbers, but the target holds {listed(column.levels)}. "
                + _family_for(column)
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


@dataclass(frozen=True)
class Classes:
    labels: list[Label]
    binary: bool  # then the positive one is last, and else each has an indicator

    @classmethod
    def two(cls, role: Role, rows: Indices, positive: Label | None) -> Classes:
        labels = _labels(role, rows)
        if len(levels := labels.levels) > 2:
            raise role.site.refusal(
                f"The target has {len(levels):,} labels: {listed(levels)}. The binomial family "
                f"takes two. {_family_for(labels)}"
                + _IF_QUANTITIES
                * isinstance(role.column, Numbers)
            )
        index = 1 if positive is None else Lookup(levels).find(positive)
        if index is None:
            raise InvalidRequest(
                f"{quoted(positive)} is not a label of the target. Use one of {listed(levels)}.",
                "/positive_class",
            )
        return cls([levels[1 - index], levels[index]], binary=True)

    @classmethod
    def several(cls, role: Role, rows: Indices) -> Classes:
        levels = _labels(role, rows).levels
        if len(levels) > max(len(rows) / 2, _FEW_CLASSES):
            raise role.site.refusal(
                f"The target has {len(levels):,} labels in {len(rows):,} rows, so most are no "
                f"class.{_IF_QUANTITIES}"
            )
        return cls(list(levels), binary=False)

    def codes(self, roles: Sequence[Role], rows: Indices) -> Indices:
        """Each row's position among the classes."""
        _check_count(roles, 1)
        labels, lookup = roles[0].column.take(rows).as_labels(), Lookup(self.labels)
        found = np.array([lookup.find(level) for level in labels.levels], float)[labels.codes]
        if (strangers := np.flatnonzero(np.isnan(found))).size:
            stranger = quoted(labels.levels[labels.codes[strangers[0]]])
            raise roles[0].site.refusal(
                f"{stranger} is not a class of the model. Use one of {listed(self.labels)}.",
                rows[strangers[0]],
            )
        return np.asarray(found, np.intp)

    def values(self, roles: Sequence[Role], rows: Indices) -> Floats:
        codes = self.codes(roles, rows)
        y = codes if self.binary else codes == np.arange(len(self.labels))[:, None]
        return y.astype(float)


Target = Quantities | Classes

_FEW_CLASSES = 20
_IF_QUANTITIES = ' For quantities, set "family": "gaussian".'


def _labels(role: Role, rows: Indices) -> Labels:
    labels = role.column.take(rows).as_labels()
    if len(labels.levels) == 1:
        raise role.site.refusal(
            f"Every row that counts has the label {listed(labels.levels)}. "
            "A classifier needs rows of two classes."
        )
    return labels


def _family_for(labels: Labels) -> str:
    family = "multinomial" if len(labels.levels) > 2 else "binomial"
    return f'To classify them, set "family": "{family}".'


def _check_count(roles: Sequence[Role], count: int) -> None:
    if len(roles) != count:
        message = f"There are {len(roles):,} targets here, and the model has {count:,}. Give those."
        raise roles[0].site.refusal(message)
