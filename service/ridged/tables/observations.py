"""A caller's columns, each in its role."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ridged.compute.arrays import Indices
from ridged.tables.columns import Column, Labels
from ridged.tables.frames import Frame, Site, View


class Role(NamedTuple):
    """A column that is not a feature, with a value for each of the frame's rows."""

    column: Column
    site: Site
    name: str = ""


@dataclass(frozen=True)
class Observations:
    frame: Frame
    rows: Indices  # those that the caller means, before any is dropped
    inputs: Sequence[str]  # the columns from which features are made
    numbers: View  # the numeric inputs
    labels: dict[str, Labels]  # the others
    targets: list[Role]
    weights: Role | None
    offset: Role | None

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.inputs if name not in self.labels]

    @property
    def part(self) -> str:
        """What a message calls them."""
        return f"`{self.frame.root[1:]}`" if self.frame.root else "the file"
