"""Two generated datasets that every owner has. They are made on first use, and never stored."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from ridged.schemas.datasets import DatasetEntry, UploadedFile
from ridged.schemas.reading import ReadAs
from ridged.store.records import Dataset
from ridged.tables.table import ColumnType, Field, Table

Columns = dict[str, list[Any]]

_TYPES: dict[type, ColumnType] = {float: "numeric", str: "categorical", bool: "boolean"}
_CREATED_AT = datetime(2027, 1, 1, tzinfo=UTC)


def _rents(rng: np.random.Generator, rows: int = 300) -> Columns:
    district = rng.choice(4, rows)
    area = rng.lognormal(4.15, 0.35, rows).round(1)
    rooms = np.clip(area / 25 + rng.normal(0, 0.5, rows), 1, 7).round()
    km = (rng.gamma(2, 0.9, rows) + np.array([0.2, 1.5, 3, 6])[district]).round(1)
    rent = 350 + 11 * area + 40 * rooms - 28 * km + np.array([180, 90, 0, -40])[district]
    return {
        "area": _with_gaps(area, rng, 4),
        "rooms": rooms.tolist(),
        "km_to_centre": _with_gaps(km, rng, 5),
        "district": np.array(["centre", "harbour", "north", "suburbs"])[district].tolist(),
        "rent": (rent + rng.normal(0, 90, rows)).round().tolist(),
    }


def _loans(rng: np.random.Generator, rows: int = 400) -> Columns:
    housing = rng.choice(3, rows)
    years = rng.gamma(2, 3.5, rows).round()
    income = rng.lognormal(10.5 + 0.02 * years, 0.35).round(-2)
    debt_ratio = rng.beta(2.5, 5, rows).round(2)
    risk = 6 * debt_ratio - income / 30_000 - 0.12 * years + np.array([0, -0.6, 0.7])[housing]
    return {
        "income": _with_gaps(income, rng, 6),
        "debt_ratio": debt_ratio.tolist(),
        "years_employed": _with_gaps(years, rng, 4),
        "housing": np.array(["mortgage", "own", "rent"])[housing].tolist(),
        "late": (risk + rng.logistic(size=rows) > 0.7).tolist(),
    }


def _with_gaps(values: np.ndarray, rng: np.random.Generator, count: int) -> list[float | None]:
    gaps = 1 + rng.choice(len(values) - 1, count, replace=False)  # the first row gives the type
    return [None if row in gaps else value for row, value in enumerate(values.tolist())]


EXAMPLES: dict[str, Callable[[np.random.Generator], Columns]] = {
    "ds_example_regression": _rents,
    "ds_example_classification": _loans,
}


@cache
def example(dataset_id: str) -> tuple[DatasetEntry, Dataset]:
    columns = EXAMPLES[dataset_id](np.random.default_rng(0))
    table, content = _table(columns), orjson.dumps(columns)
    entry = DatasetEntry(
        id=dataset_id,
        rows=table.rows,
        column_count=len(columns),
        read_as=ReadAs(format="arrow", compressed=False),
        warnings=[],
        file=UploadedFile(name=None, size=len(content), sha256=sha256(content).hexdigest()),
        created_at=_CREATED_AT,
        read_only=True,
    )
    return entry, Dataset(dataset_id, table, entry.file.sha256, entry.read_as.model_dump())


def _table(columns: Columns) -> Table:
    fields = [_field(name, cells) for name, cells in columns.items()]
    numeric = [columns[field.name] for field in fields if field.type == "numeric"]
    numbers = np.array(numeric, float).T.copy()
    numbers.flags.writeable = False  # as a mapped table is
    texts = {
        field.name: [str(cell).lower() for cell in columns[field.name]]
        for field in fields
        if field.type != "numeric"
    }
    return Table(fields, numbers, pa.table(texts))


def _field(name: str, cells: list[Any]) -> Field:
    kind = _TYPES[type(cells[0])]
    whole = kind == "numeric" and all(cell is None or cell.is_integer() for cell in cells)
    return Field(name, kind, cells.count(None), whole)
