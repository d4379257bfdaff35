"""From a request's data to a frame, and to the columns that are not features."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ridged.compute.arrays import Indices
from ridged.compute.sparse import csr
from ridged.errors import InvalidRequest, NotFound, pointer, quoted
from ridged.operations.context import Context
from ridged.operations.streaming import source_of
from ridged.schemas.data import ColumnsData, Data, MatrixData, RowsData, TableRoles
from ridged.schemas.sparse import SparseRows
from ridged.tables.columns import Column, Label, Numbers, listed
from ridged.tables.frames import (
    ColumnsFrame,
    Frame,
    MatrixFrame,
    RowsFrame,
    Site,
    SparseFrame,
    StoredFrame,
    StreamedFrame,
)
from ridged.tables.observations import Observations, Role
from ridged.tables.spelling import Lookup

_Roles = tuple[list[Role], Role | None, Role | None]  # targets, weights, offset


def default_names(count: int) -> list[str]:
    return [f"x{column}" for column in range(count)]


def matrix_frame(
    data: MatrixData, root: str, names: Sequence[str], missing: Sequence[Label]
) -> Frame:
    if isinstance(data.X, SparseRows):
        return SparseFrame(root, csr(*data.X), names, missing)
    return MatrixFrame(root, data.X, names, missing)


def open_frame(data: Data, root: str, context: Context, missing: Sequence[Label] = ()) -> Frame:
    """`missing` are the missing values, unless the data lists its own."""
    if isinstance(data, MatrixData):
        names = data.feature_names or default_names(data.X.shape[1])
        return matrix_frame(data, root, names, missing)
    missing = missing if data.missing_values is None else data.missing_values
    if isinstance(data, RowsData):
        return RowsFrame(root, data.rows, missing)
    if isinstance(data, ColumnsData):
        return ColumnsFrame(root, data.columns, missing)
    try:
        table = context.store.datasets.open(context.owner, data.dataset).table
    except NotFound as error:
        raise NotFound(error.detail, f"{root}/dataset") from None
    if source := source_of(table, context):
        return StreamedFrame(root, table, source, missing, at=f"{root}/dataset")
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


def _lists(frame: Frame, data: MatrixData) -> _Roles:
    def role(field: str, values: list[float] | None) -> Role | None:
        site = Site.array(f"{frame.root}/{field}")
        return None if values is None else Role(Numbers(np.array(values)), site)

    at, targets = f"{frame.root}/y", []
    if isinstance(data.y, list):
        targets = [
            Role(frame.unmarked(column), Site(at, at, f"/{index}"), f"y{index}")
            for index, column in enumerate(data.y)
        ]
    elif data.y is not None:
        targets = [Role(frame.unmarked(data.y), Site.array(at), "y")]
    return targets, role("weights", data.weights), role("offset", data.offset)


def _columns(frame: Frame, data: TableRoles) -> _Roles:
    def role(field: str, name: str, read: Callable[[str], Column]) -> Role:
        frame.require(name, at := f"{frame.root}/{field}")
        return Role(read(name), frame.site(name)._replace(column=at), name)

    targets = [
        role("target", name, frame.labels if name in (data.categorical or ()) else frame.column)
        for name in data.targets
    ]
    weights = None if data.weights is None else role("weights", data.weights, frame.quantities)
    offset = None if data.offset is None else role("offset", data.offset, frame.quantities)
    return targets, weights, offset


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
