"""Choose the columns that a fit learns from."""

from collections.abc import Mapping

from ridged.errors import InvalidRequest, quoted
from ridged.notices import Notice, per_column
from ridged.operations.context import Context
from ridged.operations.keys import key_columns
from ridged.operations.sources import observe, open_frame
from ridged.schemas.data import Data, MatrixData, TableRoles
from ridged.schemas.document import Roles
from ridged.schemas.validation import Method
from ridged.tables.frames import Frame
from ridged.tables.observations import Observations


def observe_training(
    data: Data, context: Context, method: Method | None = None
) -> tuple[Observations, Roles, list[Notice]]:
    frame = open_frame(data, "/data", context)
    context.admit_cells(frame.cells(frame.rows, len(frame.names)))
    reserved = key_columns(method, frame)
    for name, at in reserved.items():
        frame.require(name, at)
    table = TableRoles() if isinstance(data, MatrixData) else data
    candidates, forced = _candidates(frame, table, reserved), set(table.categorical or ())
    types = {name: "categorical" if name in forced else frame.type_of(name) for name in candidates}
    dates = [name for name in candidates if types[name] == "datetime"]
    naming = [] if table.features else [name for name in candidates if types[name] == "row_name"]
    left_out = {*dates, *naming}
    if not (inputs := [name for name in candidates if name not in left_out]):
        raise InvalidRequest(
            "No column is left to predict from. Dates, and text that differs in every row, are "
            "features only if `categorical` lists them.",
            "/data",
        )
    categorical = [name for name in inputs if types[name] != "numeric"]
    if frame.streamed:  # these columns are held whole even so
        context.admit_cells(frame.rows * (len(categorical) + len(table.targets)))
    observations = observe(frame, data, inputs, categorical)
    roles = Roles(
        target=table.target,
        weights=table.weights,
        offset=table.offset,
        needs_offset=observations.offset is not None,
        row_names=table.row_names or next(iter(naming), None),
        missing_values=table.missing_values or [],
    )
    surprising = [name for name in naming if name != "row_name"]  # as an unnamed index is called
    return observations, roles, _about_left_out(dates, surprising)


def _candidates(frame: Frame, table: TableRoles, reserved: Mapping[str, str]) -> list[str]:
    for field in ("features", "exclude", "categorical"):
        for index, name in enumerate(getattr(table, field) or ()):
            frame.require(name, f"/data/{field}/{index}")
    for name in table.targets:
        frame.require(name, "/data/target")
    for field in ("weights", "offset", "row_names"):
        if (name := getattr(table, field)) is not None:
            frame.require(name, f"/data/{field}")
    if table.features:
        for name in sorted(set(table.targets).intersection(table.features)):
            raise InvalidRequest(
                f"{quoted(name)} is the target, and would predict itself. Remove it here.",
                f"/data/features/{table.features.index(name)}",
            )
        return table.features
    taken = {*table.targets, table.weights, table.offset, table.row_names}
    taken.update(table.where or (), table.exclude or (), reserved)
    return [name for name in frame.names if name not in taken]


def _about_left_out(dates: list[str], naming: list[str]) -> list[Notice]:
    def notices(names: list[str], reason: str) -> list[Notice]:
        return per_column(
            "column_left_out",
            [(name, None) for name in names],
            lambda name: f"{name} {reason}. To fit its values as levels, list it in `categorical`.",
        )

    return notices(dates, "holds dates or times, and is not a feature") + notices(
        naming, "names the rows, and is not a feature"
    )
