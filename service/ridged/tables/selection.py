"""Choose the rows that count, and make a sample of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ridged.compute.arrays import Floats, Indices, Mask
from ridged.compute.design import Design
from ridged.compute.problem import Sample
from ridged.errors import InvalidRequest, quoted
from ridged.notices import Notice
from ridged.tables.columns import Numbers
from ridged.tables.encoding import Coded, Encoding
from ridged.tables.expansion import Expansion
from ridged.tables.frames import Site
from ridged.tables.observations import Observations, Role
from ridged.tables.targets import Target

MissingPolicy = Literal["impute", "drop", "error"]

# Between these, a weight times the square of a squared error is still a float.
LARGEST, SMALLEST = 1e60, 1e-60
_NO_GAPS = 'Fill it in, or set "missing" to "impute" or "drop".'


def counted_rows(
    observations: Observations, missing: MissingPolicy
) -> tuple[Indices, list[Notice]]:
    """Leave out rows of weight 0, rows without a target, and as told rows with missing values."""
    rows, notices = observations.rows, []

    def without(dropped: Mask, reason: str) -> Indices:
        if count := int(dropped.sum()):
            message = f"Rows of {observations.part} {reason} were left out: {count:,}."
            notices.append(Notice("rows_dropped", message, count=count))
        return rows[~dropped] if count else rows

    if observations.weights:
        rows = rows[_weights(observations, rows) > 0]
    if observations.targets:
        gaps = np.logical_or.reduce([role.column.missing for role in observations.targets])
        rows = without(gaps[rows], "without a target")
    if missing == "drop" and rows.size:
        rows = without(_have_gaps(observations, rows), "with a missing value")
    if not rows.size:
        raise InvalidRequest(
            "No row is left once those with weight 0, no target or (if dropped) a missing value "
            "are set aside. Send at least one row that counts.",
            observations.frame.root,
        )
    return rows, notices


@dataclass(frozen=True)
class Selection:
    observations: Observations
    rows: Indices  # of the frame
    encoding: Encoding
    coded: Coded

    @classmethod
    def of(
        cls, observations: Observations, rows: Indices, encoding: Encoding, missing: MissingPolicy
    ) -> Selection:
        selection = cls(observations, rows, encoding, encoding.code(observations, rows))
        selection._check_sizes()
        if encoding.expansion:
            selection._check_expansion(encoding.expansion)
        if missing == "error":
            selection._check_complete()
        return selection

    @cached_property
    def design(self) -> Design:
        return self.encoding.design(self.coded)

    @property
    def weights(self) -> Floats:
        return _weights(self.observations, self.rows)

    @property
    def offset(self) -> Floats:
        if not (offset := self.observations.offset):
            return np.zeros(len(self.rows))
        return _checked(_filled(offset, self.rows, "offset"), "The offset", offset.site, self.rows)

    def sample(self, target: Target) -> Sample:
        roles = self.observations.targets
        y = target.values(roles, self.rows)
        for role, values in zip(roles, np.atleast_2d(y), strict=False):
            _checked(values, "The target", role.site, self.rows)
        return Sample(self.design, y, self.weights, self.offset)

    def _check_sizes(self) -> None:
        numbers = self.coded.numbers
        sizes = np.fmax(-numbers.ranges.lows, numbers.ranges.highs)
        if (beyond := _out_of_range(sizes)).any():
            column = int(beyond.argmax())
            name, values = self.encoding.numeric[column], numbers.columns(np.array([column]))
            site = self.observations.frame.site(name)
            _checked(np.nan_to_num(values[:, 0]), f"Feature {quoted(name)}", site, self.rows)

    def _check_expansion(self, expansion: Expansion) -> None:
        """A polynomial of a column is largest at the column's ends, or else at most 1."""
        ends = np.array(self.coded.numbers.ranges[:2])
        sizes = abs(expansion.expand(np.nan_to_num(ends))).max(axis=0)
        tiny = expansion.domains is None and _out_of_range(sizes)
        if (beyond := ~(sizes <= LARGEST) | tiny).any():
            name = self.encoding.numeric[int(beyond.argmax()) // expansion.degree]
            raise self.observations.frame.site(name).refusal(
                f"The polynomials of {quoted(name)} leave the range from {SMALLEST:g} to "
                f"{LARGEST:g}. Use a lower degree, or a Legendre basis whose domain covers it."
            )

    def _check_complete(self) -> None:
        numbers = self.coded.numbers
        gaps = {name: own.missing[self.rows] for name, own in self.observations.labels.items()}
        if (first := numbers.incomplete[:1]).size:
            gaps[self.encoding.numeric[first[0]]] = np.isnan(numbers.columns(first))[:, 0]
        for name, missing in gaps.items():
            if missing.any():
                raise self.observations.frame.site(name).refusal(
                    f"Feature {quoted(name)} has a missing value. {_NO_GAPS}",
                    self.rows[missing.argmax()],
                )


def _have_gaps(observations: Observations, rows: Indices) -> Mask:
    gaps = observations.numbers.design(rows).rows_with_gaps()
    for labels in observations.labels.values():
        gaps |= labels.missing[rows]
    return gaps


def _weights(observations: Observations, rows: Indices) -> Floats:
    if not (role := observations.weights):
        return np.ones(len(rows))
    weights = _filled(role, rows, "weight")
    if (weights < 0).any():
        message = "A weight is a count, and cannot be negative. Use 0 to leave the row out."
        raise role.site.refusal(message, rows[weights.argmin()])
    return _checked(weights, "The weight", role.site, rows)


def _filled(role: Role, rows: Indices, what: str) -> Floats:
    assert isinstance(role.column, Numbers)
    values = role.column.values[rows]
    if (gaps := np.isnan(values)).any():
        raise role.site.refusal(f"This row has no {what}. Give it one.", rows[gaps.argmax()])
    return values


def _checked(values: Floats, what: str, site: Site, rows: Indices) -> Floats:
    row = abs(values).argmax()
    if _out_of_range(abs(values[row : row + 1])).any():
        raise site.refusal(
            f"{what} reaches {abs(values[row]):.3g}. A column's largest value must be 0, or "
            f"between {SMALLEST:g} and {LARGEST:g} in size. Change its units.",
            rows[row],
        )
    return values


def _out_of_range(sizes: Floats) -> Mask:
    return (sizes > LARGEST) | ((sizes < SMALLEST) & (sizes > 0))
