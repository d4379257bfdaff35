"""Field types that are NumPy arrays in Python and JSON arrays on the wire."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import msgspec
import numpy as np
from pydantic import PlainSerializer, PlainValidator, ValidationInfo, WithJsonSchema

from ridged.compute.arrays import Floats
from ridged.errors import Overflow, quoted
from ridged.schemas.base import refusal
from ridged.schemas.limits import Limits
from ridged.tables.columns import Column, Label, Labels, Numbers, packed

_CHUNK_BYTES = 2**18  # Python floats are made and freed a cache's worth at a time
_ROW_BREAK = re.compile(rb"\]\s*,")
_CELL = re.compile(r"`\$\[(\d+)\](?:\[(\d+)\])?`$")
_decode_rows = msgspec.json.Decoder(list[list[float | None]]).decode

_NUMBER = {"type": "number"}
_NOT_FINITE = "Expected a finite number, or null for a missing value."
_KINDS = {bool: "a boolean", int: "a number", float: "a number", str: "text"}


def _array_of(items: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"type": "array", "items": items, **more}


def _one_of(*types: str) -> dict[str, Any]:
    return {"anyOf": [{"type": name} for name in types]}


def read_matrix(value: object, info: ValidationInfo | None) -> Floats:
    """From undecoded JSON, so that a large matrix never exists as Python objects."""
    text = memoryview(value if isinstance(value, msgspec.Raw) else msgspec.json.encode(value))
    limits: Limits = (info and info.context) or Limits()
    blocks: list[Floats] = []
    done = 0
    for rows in _row_chunks(text):
        if not rows or not (blocks or rows[0]):
            raise refusal("Expected at least one row, with at least one value.")
        width = blocks[0].shape[1] if blocks else len(rows[0])
        if set(map(len, rows)) != {width}:
            index = next(index for index, row in enumerate(rows) if len(row) != width)
            raise refusal(
                f"This row has {len(rows[index])} values, but the first has {width}. "
                "Give every row the same length, with null for a missing value.",
                done + index,
            )
        done += len(rows)
        limits.check("max_cells", done * width, "rows × columns", "Send fewer rows or columns.")
        blocks.append(packed(rows, width))
    return np.concatenate(blocks)


def _row_chunks(text: memoryview) -> Iterator[list[list[float | None]]]:
    """In a matrix, `],` only ever ends a row. In anything else, decoding fails before a cut."""
    start, done = 0, 0
    while start < len(text):
        cut = _ROW_BREAK.search(text, start + _CHUNK_BYTES)
        stop = cut.end() if cut else len(text)
        parts = (b"[" if start else b"", text[start : stop - bool(cut)], b"]" if cut else b"")
        try:
            rows = _decode_rows(b"".join(parts))
        except msgspec.DecodeError as error:
            raise _cell_refusal(str(error), done) from None
        yield rows
        start, done = stop, done + len(rows)


def _cell_refusal(message: str, rows_before: int) -> ValueError:
    if not (cell := _CELL.search(message)):
        return refusal("Expected an array of rows, each an array of numbers.")
    row = rows_before + int(cell[1])
    if cell[2] is None:
        return refusal("Expected a row: an array of numbers. One feature is [[1], [2]].", row)
    return refusal(
        "Expected a finite number, or null for a missing value. Write numbers without quotes. "
        "For booleans or categories, send `rows` or `columns` instead of `X`.",
        row,
        int(cell[2]),
    )


def label(value: object) -> Label:
    if not isinstance(value, Label) or (not isinstance(value, str) and abs(value) > 1.797e308):
        raise refusal("Expected a label: a finite number, a boolean or text.")
    return float(value) if isinstance(value, int) and abs(value) >= 2**63 else value


def column(values: object) -> Column:
    """Numbers, or labels of one kind, with null for a missing value."""
    if not isinstance(values, list):
        raise refusal("Expected an array with one value per row.")
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float}:
        return Numbers(_finite(values), whole=types == {int})
    if types in ({bool}, {str}):
        return Labels.of(values)
    filled = [(row, value) for row, value in enumerate(values) if value is not None]
    first = _KINDS.get(type(filled[0][1]))
    row, value = next(pair for pair in filled if not first or _KINDS.get(type(pair[1])) != first)
    if type(value) not in _KINDS:
        raise refusal("Expected a number, a boolean, text or null.", row)
    raise refusal(
        f"{quoted(value)} is {_KINDS[type(value)]}, but the first value is {first}. "
        "Use one kind throughout, with null for a missing value.",
        row,
    )


def _finite(values: list[float | None]) -> Floats:
    try:
        numbers = np.array(values, float)
        if not np.isinf(numbers).any():
            return numbers
    except OverflowError:
        pass
    row = next(row for row, value in enumerate(values) if value and abs(value) > 1.797e308)
    raise refusal(_NOT_FINITE, row)


def _records(rows: object) -> list[dict[str, Any]]:
    """Cells are checked when their column is used, so that an unused one may hold anything."""
    if not (isinstance(rows, list) and rows):
        raise refusal("Expected an array of at least one row, each an object.")
    if set(map(type, rows)) != {dict}:
        row = next(index for index, row in enumerate(rows) if not isinstance(row, dict))
        raise refusal("Expected an object of column names and values. Arrays go in `X`.", row)
    return rows


def _column_lists(columns: object) -> dict[str, list[Any]]:
    if not (isinstance(columns, dict) and columns):
        raise refusal("Expected an object with an array of values for each column.")
    first = next(iter(columns.values()))
    for name, values in columns.items():
        if not (isinstance(values, list) and values):
            raise refusal("Expected an array with one value per row.", name)
        if len(values) != len(first):
            raise refusal(
                f"This column has {len(values):,} values, but the first has {len(first):,}. "
                "Give every column the same length, with null for a missing value.",
                name,
            )
    return columns


def _targets(values: object, info: ValidationInfo) -> Column | list[Column]:
    """One column, or from a matrix a column for each of its own."""
    if not (isinstance(values, list) and values and isinstance(values[0], list)):
        return column(values)
    matrix = read_matrix(values, info)
    for row, place in np.argwhere(np.isnan(matrix)).tolist():
        if values[row][place] is not None:  # an infinity, which was encoded as null
            raise refusal(_NOT_FINITE, row, place)
    return [Numbers(own) for own in matrix.T]


def _values_or_names(value: object) -> Column | str | list[str]:
    """Whether texts are values or the names of columns is known only beside the table."""
    texts = isinstance(value, list) and set(map(type, value)) == {str}
    return value if isinstance(value, str) or texts else column(value)  # type: ignore[return-value]


def _array(dimensions: int, value: object) -> Floats:
    """For an answer, or from an imported document. JSON has no NaN, and the encoder would write
    null without a word."""
    if isinstance(value, np.ndarray):
        array: Floats = np.ascontiguousarray(value, float) + 0.0  # and no −0
        if not np.isfinite(array).all():
            raise Overflow
        return array
    read = column(value) if dimensions == 1 else Numbers(read_matrix(value, None))
    if isinstance(read, Labels) or read.missing.any():
        raise refusal("Expected only numbers.")
    return read.values


_AS_IS = PlainSerializer(lambda array: array)

ROWS = _array_of(_array_of(_one_of("number", "null"), minItems=1), minItems=1)
_ANY_CELL = _one_of("number", "boolean", "string", "null")
Targets = Annotated[
    Column | list[Column],
    PlainValidator(_targets),
    WithJsonSchema(_array_of({"anyOf": [*_ANY_CELL["anyOf"], ROWS["items"]]})),
]
ValuesOrNames = Annotated[
    Column | str | list[str],
    PlainValidator(_values_or_names),
    _AS_IS,
    WithJsonSchema({"anyOf": [_array_of(_ANY_CELL), {"type": "string"}]}),
]
ValuesOrName = Annotated[
    Column | str,
    PlainValidator(lambda value: value if isinstance(value, str) else column(value)),
    _AS_IS,
    WithJsonSchema({"anyOf": [_array_of(_ANY_CELL), {"type": "string"}]}),
]
Records = Annotated[
    list[dict[str, Any]],
    PlainValidator(_records),
    WithJsonSchema(_array_of({"type": "object", "additionalProperties": True}, minItems=1)),
]
ColumnLists = Annotated[
    dict[str, list[Any]],
    PlainValidator(_column_lists),
    WithJsonSchema(
        {"type": "object", "additionalProperties": _array_of({}, minItems=1), "minProperties": 1}
    ),
]
AnyLabel = Annotated[
    Label, PlainValidator(label), _AS_IS, WithJsonSchema(_one_of("number", "boolean", "string"))
]
_NUMBERS = _array_of(_NUMBER)
Vector = Annotated[Floats, PlainValidator(partial(_array, 1)), _AS_IS, WithJsonSchema(_NUMBERS)]
Grid = Annotated[
    Floats, PlainValidator(partial(_array, 2)), _AS_IS, WithJsonSchema(_array_of(_NUMBERS))
]
Grids = Annotated[
    Floats,
    PlainValidator(partial(_array, 3)),
    _AS_IS,
    WithJsonSchema(_array_of(_array_of(_NUMBERS))),
]
GridWithGaps = Annotated[
    Floats,
    PlainValidator(lambda array: np.ascontiguousarray(array)),
    _AS_IS,
    WithJsonSchema(_array_of(_array_of(_one_of("number", "null")))),
]
