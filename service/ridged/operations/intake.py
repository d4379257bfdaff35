"""Read data that a fit has not seen, the way that the fit read its own."""

from collections.abc import Sequence
from dataclasses import dataclass

from ridged.compute.arrays import Floats, Indices
from ridged.compute.problem import Sample
from ridged.errors import InvalidRequest, quoted
from ridged.notices import Notice, per_column
from ridged.operations import findings
from ridged.operations.context import Context
from ridged.operations.sources import default_names, matrix_frame, observe, open_frame
from ridged.schemas.data import Data, MatrixData, TableRoles
from ridged.schemas.document import Roles
from ridged.tables.columns import Label, listed
from ridged.tables.encoding import UNSEEN, Encoding
from ridged.tables.frames import Frame, SparseFrame
from ridged.tables.observations import Observations
from ridged.tables.selection import MissingPolicy, Selection, counted_rows
from ridged.tables.targets import Target


@dataclass(frozen=True)
class Intake:
    encoding: Encoding
    roles: Roles
    missing: MissingPolicy
    lows: Floats  # of the numeric inputs, in the training rows
    highs: Floats

    def frame(self, data: Data, root: str, context: Context) -> Frame:
        """Columns are matched by name, or by position where either side has no names."""
        frame, inputs = (
            open_frame(data, root, context, self.roles.missing_values),
            self.encoding.inputs,
        )
        if not isinstance(data, MatrixData):
            return frame
        if data.feature_names and (self._fits(frame) or inputs != default_names(len(inputs))):
            return frame
        if (width := data.X.shape[1]) != len(inputs):
            raise InvalidRequest(
                f"These rows have {width:,} values, and the model takes {len(inputs):,}: "
                f"{listed(inputs)}. Send those.",
                f"{root}/X/shape/1" if isinstance(frame, SparseFrame) else f"{root}/X/0",
            )
        return matrix_frame(data, root, inputs, self.roles.missing_values)

    def observe(self, frame: Frame, data: MatrixData | TableRoles, *, scored: bool) -> Observations:
        """With the target and the weights only if the rows are to be `scored`."""
        inputs = self.encoding.inputs
        if not self._fits(frame):
            absent = [name for name in inputs if name not in frame.names]
            raise InvalidRequest(
                f"The model needs {listed(absent)}, which the data lacks. {frame.hint(absent[0])} "
                "To have a value imputed, send null.",
                frame.origin,
            )
        if isinstance(data, TableRoles):
            data = self._with_default_roles(frame, data, scored)
        if (data.offset is not None) != self.roles.needs_offset:
            remedy = "an offset. Give one" if self.roles.needs_offset else "no offset. Remove it"
            raise InvalidRequest(f"The model was fitted with {remedy}.", f"{frame.root}/offset")
        observations = observe(frame, data, inputs, list(self.encoding.codings))
        if scored and not observations.targets:
            field = "y" if isinstance(data, MatrixData) else "target"
            raise InvalidRequest("Scoring needs the target. Give it.", f"{frame.root}/{field}")
        return observations

    def select(
        self, observations: Observations, rows: Indices, context: Context
    ) -> tuple[Selection, list[Notice]]:
        context.admit_cells(self.encoding.cells(observations.frame, len(rows)))
        selection = Selection.of(observations, rows, self.encoding, self.missing)
        notices = findings.imputations(selection) + _unseen_levels(selection)
        return selection, notices + self._outside_range(selection)

    def sample(
        self, frame: Frame, data: MatrixData | TableRoles, target: Target, context: Context
    ) -> tuple[Sample, list[Notice]]:
        observations = self.observe(frame, data, scored=True)
        rows, dropped = counted_rows(observations, self.missing)
        selection, notices = self.select(observations, rows, context)
        return selection.sample(target), dropped + notices

    def _fits(self, frame: Frame) -> bool:
        return all(name in frame.names for name in self.encoding.inputs)

    def _with_default_roles(self, frame: Frame, data: TableRoles, scored: bool) -> TableRoles:
        own = self.roles
        weights = own.weights if own.weights in frame.names else None
        roles = {
            "target": _either(data.target, own.target) if scored else None,
            "weights": _either(data.weights, weights) if scored else None,
            "offset": _either(data.offset, own.offset),
        }
        unchanged = (data.target, data.weights, data.offset) == tuple(roles.values())
        return data if unchanged else data.model_copy(update=roles)

    def _outside_range(self, selection: Selection) -> list[Notice]:
        numbers, part = selection.coded.numbers, selection.observations.part
        beyond = (numbers.ranges.lows < self.lows) | (numbers.ranges.highs > self.highs)
        if not (columns := beyond.nonzero()[0]).size:
            return []
        counts = numbers.count_outside(columns, self.lows, self.highs)
        names = [self.encoding.numeric[column] for column in columns.tolist()]
        return per_column(
            "outside_training_range",
            list(zip(names, counts.tolist(), strict=True)),
            lambda name: f"Values of {name} in {part} lie outside those of the training rows.",
        )


def _either(given: object, default: object) -> object:
    return default if given is None else given


def _unseen_levels(selection: Selection) -> list[Notice]:
    found: list[tuple[str, int | None]] = []
    examples: dict[str, Sequence[Label]] = {}
    for name, codes in selection.coded.codes.items():
        if (rows := selection.rows[codes == UNSEEN]).size:
            found.append((name, len(rows)))
            examples[quoted(name)] = selection.observations.labels[name].take(rows).levels
    return per_column(
        "unseen_level",
        found,
        lambda name: (
            f"The training rows never had {listed(examples[name], 3) or 'a missing value'} in "
            f"{name}. There, all of its indicators are 0."
        ),
    )
