"""From a request's data to a frame, and to the columns that are not features."""

from collections.abc import Mapping, Sequence

import numpy as np

from ridged.compute.arrays import Indices
from ridged.errors import InvalidRequest, NotFound, pointer, quoted
from ridged.operations.context import Context
from ridged.schemas.data import ColumnsData, Data, MatrixData, RowsData, TableRoles
from ridged.tables.columns import Label, Numbers, listed
from ridged.tables.frames import ColumnsFrame, Frame, MatrixFrame, RowsFrame, Site, StoredFrame
from ridged.tables.observations import Observations, Role
from ridged.tables.spelling import Lookup


def default_names(count: int) -> list[str]:
    return [f"x{column}" for column in range(count)]


def open_frame(data: Data, root: str, context: Context, missing: Sequence[Label] = ()) -> Frame:
    """`missing` are the missing values, unless the data lists its own."""
    if isinstance(data, MatrixData):
        names = data.feature_names or default_names(data.X.shape[1])
        return MatrixFrame(root, data.X, names, missing)
    missing = missing if data.missing_values is None else data.missing_values
    if isinstance(data, RowsData):
        return RowsFrame(root, data.rows, missing)
    if isinstance(data, ColumnsData):
        return ColumnsFrame(root, data.columns, missing)
    try:
        table = context.store.open_dataset(context.owner, data.dataset).table
    except NotFound as error:
        raise NotFound(error.detail, f"{root}/dataset") from None
    return StoredFrame(root, table, missing, at=f"{root}/dataset")


def observe(
    frame: Frame,
    data: MatrixData | TableRoles,
    inputs: Sequence[str],
    categorical: Sequence[str],
) -> Observations:
    levelled = set(categorical)
    numbers = frame.numbers([name for name in inputs if name not in levelled])
    labels = {name: frame.labels(name) for name in categorical}
    if isinstance(data, MatrixData):
        return Observations(
            frame, np.arange(frame.rows), inputs, numbers, labels, *_lists(frame, data)
        )
    rows = _rows_where(frame, data.where or {})
    return Observations(frame, rows, inputs, numbers, labels, *_columns(frame, data))


def _lists(frame: Frame, data: MatrixData) -> list[Role | None]:
    columns = {
        "y": None if data.y is None else frame.unmarked(data.y),
        "weights": None if data.weights is None else Numbers(np.array(data.weights)),
        "offset": None if data.offset is None else Numbers(np.array(data.offset)),
    }
    return [
        None if column is None else Role(column, Site.array(f"{frame.root}/{field}"))
        for field, column in columns.items()
    ]


def _columns(frame: Frame, data: TableRoles) -> list[Role | None]:
    def role(field: str, name: str | None) -> Role | None:
        if name is None:
            return None
        frame.require(name, at := f"{frame.root}/{field}")
        site = frame.site(name)._replace(column=at)
        if field != "target":
            return Role(frame.quantities(name), site)
        as_levels = name in (data.categorical or ())
        return Role(frame.labels(name) if as_levels else frame.column(name), site)

    return [role("target", data.target), role("weights", data.weights), role("offset", data.offset)]


def _rows_where(frame: Frame, where: Mapping[str, Label | None]) -> Indices:
    rows = np.arange(frame.rows)
    for name, wanted in where.items():
        frame.require(name, at := frame.root + pointer("where", name))
        labels = frame.labels(name).take(rows)
        rows = rows[labels.codes == (-1 if wanted is None else Lookup(labels.levels).find(wanted))]
        if not rows.size:
            raise InvalidRequest(
                f"No row is left with {'null' if wanted is None else quoted(wanted)} in "
                f"{quoted(name)}. Its values there are {listed(labels.levels) or 'all missing'}.",
                at,
            )
    return rows
