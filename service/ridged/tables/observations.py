"""A caller's rows with each column in its role, before any row is dropped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from ridged.compute.arrays import Floats
from ridged.tables.columns import Column

Role = Literal["target", "weights", "offset"]


class Places(Protocol):
    """JSON pointers to where values came from."""

    @property
    def root(self) -> str: ...

    def cell(self, row: int, feature: int) -> str: ...

    def role(self, role: Role, row: int | None = None) -> str: ...


@dataclass(frozen=True)
class MatrixPlaces:
    root: str
    columns: Sequence[int] | None = None  # where each feature stood, if they were reordered

    def cell(self, row: int, feature: int) -> str:
        return f"{self.root}/X/{row}/{self.columns[feature] if self.columns else feature}"

    def role(self, role: Role, row: int | None = None) -> str:
        field = f"{self.root}/{'y' if role == 'target' else role}"
        return field if row is None else f"{field}/{row}"


@dataclass(frozen=True)
class Observations:
    features: Floats  # NaN where missing
    names: list[str]
    target: Column | None
    weights: Floats | None
    offset: Floats | None
    places: Places
