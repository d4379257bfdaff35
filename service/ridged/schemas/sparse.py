"""`X` as rows, or in compressed sparse row form."""

import re
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from pydantic import PlainValidator, ValidationInfo, WithJsonSchema

from ridged.compute.arrays import Floats, Indices
from ridged.errors import quoted
from ridged.schemas.arrays import ROWS, read_matrix
from ridged.schemas.base import refusal
from ridged.schemas.limits import Limits

_COLUMN_CELLS = 100  # even an empty column has a name, a scale and coefficients
_ITEM = re.compile(r"`\$\[(\d+)\]`$")
_OPEN_BRACE = ord("{")
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_values = msgspec.json.Decoder(list[float | None]).decode
_counts = msgspec.json.Decoder(list[Annotated[int, msgspec.Meta(ge=0, le=2**53)]]).decode


class SparseRows(NamedTuple):
    """Row i has the values data[indptr[i]:indptr[i + 1]], in the columns that `indices` gives."""

    data: Floats
    indices: Indices
    indptr: Indices
    shape: tuple[int, int]


def _features(value: object, info: ValidationInfo) -> Floats | SparseRows:
    raw = value if isinstance(value, msgspec.Raw) else msgspec.Raw(msgspec.json.encode(value))
    if memoryview(raw)[0] != _OPEN_BRACE:
        return read_matrix(raw, info)
    return _sparse_rows(_members(raw), info.context or Limits())


def _sparse_rows(parts: dict[str, msgspec.Raw], limits: Limits) -> SparseRows:
    fields = "A sparse `X` has `data`, `indices`, `indptr` and `shape`."
    for name in sorted(parts.keys() - SparseRows._fields):
        raise refusal(f"Unknown field {quoted(name)}. {fields}", name)
    for name in SparseRows._fields:
        if name not in parts:
            raise refusal(f"This field is required. {fields}", name)
    remedy = "Send fewer values, rows or columns."
    longest = max(bytes(part).count(b",") for part in parts.values())
    limits.check("max_cells", longest, "stored values", remedy)
    shape = _whole_numbers(parts, "shape").tolist()
    if len(shape) != 2 or not all(shape):
        raise refusal("Expected [rows, columns], each at least 1.", "shape")
    what = f"stored values, counting {_COLUMN_CELLS} for each column"
    limits.check("max_cells", longest + _COLUMN_CELLS * shape[1], what, remedy)
    data = _decoded(parts, "data", _values, "a finite number, or null for a missing value")
    matrix = SparseRows(
        np.array(data, float),
        _whole_numbers(parts, "indices"),
        _whole_numbers(parts, "indptr"),
        (shape[0], shape[1]),
    )
    _check_rows(matrix)
    _check_columns(matrix)
    return matrix


def _decoded(parts: dict[str, msgspec.Raw], name: str, decode: Any, expected: str) -> Any:
    try:
        return decode(parts[name])
    except msgspec.DecodeError as error:
        if item := _ITEM.search(str(error)):
            raise refusal(f"Expected {expected}.", name, int(item[1])) from None
        raise refusal(f"Expected an array, each item {expected}.", name) from None


def _whole_numbers(parts: dict[str, msgspec.Raw], name: str) -> Indices:
    numbers = _decoded(parts, name, _counts, "an integer from 0")
    return np.fromiter(numbers, np.intp, len(numbers))


def _check_rows(matrix: SparseRows) -> None:
    data, indices, indptr, (n, _) = matrix
    if len(indices) != len(data):
        message = f"There are {len(indices):,} indices for {len(data):,} values. Give one each."
        raise refusal(message, "indices")
    if len(indptr) != n + 1:
        raise refusal(
            f"Expected {n + 1:,} positions: where each row starts, and where the last ends. "
            "A matrix that is compressed by column needs converting first.",
            "indptr",
        )
    if indptr[0]:
        raise refusal("Expected 0, where the first row starts.", "indptr", 0)
    if (falls := np.diff(indptr) < 0).any():
        message = "Expected a position no smaller than the one before."
        raise refusal(message, "indptr", int(falls.argmax()) + 1)
    if indptr[-1] != len(data):
        raise refusal(f"Expected {len(data):,}, the number of values.", "indptr", n)


def _check_columns(matrix: SparseRows) -> None:
    _, indices, indptr, (n, p) = matrix
    if (beyond := indices >= p).any():
        message = f"Expected a column from 0 to {p - 1:,}. Count from 0, or widen `shape`."
        raise refusal(message, "indices", int(beyond.argmax()))
    places = np.repeat(np.arange(n) * p, np.diff(indptr)) + indices
    if (places[1:] > places[:-1]).all():
        return
    order = places.argsort(kind="stable")
    if (again := np.diff(places[order]) == 0).any():
        message = "This row already has a value in this column. Add the two up, or remove one."
        raise refusal(message, "indices", int(order[again.argmax() + 1]))


def _list_of(items: dict[str, Any], description: str, **more: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "description": description, **more}


_COUNT = {"type": "integer", "minimum": 0}
_SPARSE_ROWS = {
    "type": "object",
    "title": "SparseRows",
    "description": "Compressed sparse rows, as in SciPy. A value that is not stored is 0.",
    "properties": {
        "data": _list_of(ROWS["items"]["items"], "The stored values, row after row."),
        "indices": _list_of(_COUNT, "The column of each, from 0."),
        "indptr": _list_of(_COUNT, "Where each row starts in `data`, and where the last ends."),
        "shape": _list_of(_COUNT | {"minimum": 1}, "Rows and columns.", minItems=2, maxItems=2),
    },
    "required": list(SparseRows._fields),
    "additionalProperties": False,
}
Features = Annotated[
    Floats | SparseRows, PlainValidator(_features), WithJsonSchema({"anyOf": [ROWS, _SPARSE_ROWS]})
]
