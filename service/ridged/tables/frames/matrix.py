"""A matrix of numbers, with a name for each column."""

from collections.abc import Sequence

from ridged.compute.arrays import Floats
from ridged.tables.columns import Label, Labels
from ridged.tables.frames.base import Frame, Site, View
from ridged.tables.table import ColumnType


class MatrixFrame(Frame):
    def __init__(
        self, root: str, values: Floats, names: Sequence[str], missing_values: Sequence[Label] = ()
    ) -> None:
        super().__init__(root, missing_values)
        self._values, self.rows, self.origin = values, values.shape[0], f"{root}/feature_names"
        self.names: dict[str, int] = {name: column for column, name in enumerate(names)}

    def type_of(self, name: str) -> ColumnType:
        return "numeric"

    def numbers(self, names: Sequence[str]) -> View:
        return View.of(self._values, [self.names[name] for name in names], self._numeric_markers)

    def site(self, name: str) -> Site:
        return Site(f"{self.root}/X", f"{self.root}/X", f"/{self.names[name]}")

    def _labels(self, name: str) -> Labels:
        return self.quantities(name).as_labels()
