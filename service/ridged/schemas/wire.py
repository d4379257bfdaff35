"""JSON bytes to a request model, and an answer model to JSON bytes."""

import json
import re
from typing import Any

import msgspec
import orjson
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json

from ridged.errors import Fault, InvalidRequest, MalformedJson, pointer
from ridged.schemas.limits import Limits

# The way to the values that are left undecoded, for the `Features` type to read.
_MATRICES: dict[str, Any] = {"data": {"X": None}, "test": {"X": None}}
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
# A stretch of whole strings and other text, which is kept, or a word that is no JSON number.
_KEPT_OR_NOT_FINITE = re.compile(r'((?:"(?:[^"\\]++|\\.)*+"?|[^"NI]++)++)|NaN|Infinity', re.DOTALL)
_SQUARE = bytes.maketrans(b"{}", b"[]")
_UNSTRUCTURED = bytes(set(range(256)) - set(b'[]{}"'))

_MESSAGES = {
    "missing": "This field is required.",
    "finite_number": "Expected a finite number.",
    "model_type": "Expected an object.",
    "model_attributes_type": "Expected an object.",
}


def decode[Model: BaseModel](model: type[Model], body: bytes, limits: Limits) -> Model:
    try:
        document = _document(body.decode(json.detect_encoding(body)), limits)
        return model.model_validate(document, context=limits)
    except ValidationError as error:
        faults = [_fault(details, document) for details in error.errors(include_input=False)]
        raise InvalidRequest(
            f"{faults[0].pointer or 'The body'}: {faults[0].message}", faults=faults
        ) from None
    except (UnicodeDecodeError, msgspec.DecodeError) as error:
        reason = error.reason if isinstance(error, UnicodeDecodeError) else error
        raise MalformedJson(f"The body is not valid JSON in UTF-8: {reason}.") from None
    except RecursionError:
        _check_nesting(limits.max_nesting + 1, limits)
        raise


def encode(answer: BaseModel, exclude: set[str] | None = None) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z
    return orjson.dumps(answer.model_dump(exclude=exclude), option=options)


def _document(text: str, limits: Limits) -> Any:
    try:
        return _value(text, _MATRICES, 0, limits)
    except msgspec.DecodeError as error:
        # NaN and Infinity are not JSON, but encoders write them. Spelled as a number that is out
        # of range, they reach the validator, which points at them.
        respelled = _KEPT_OR_NOT_FINITE.sub(lambda found: found[1] or "1e999", text)
        try:
            return _value(respelled, _MATRICES, 0, limits)
        except msgspec.DecodeError:
            raise error from None


def _value(
    text: str | msgspec.Raw, matrices: dict[str, Any] | None, depth: int, limits: Limits
) -> Any:
    if matrices is None:
        return text
    if matrices:
        try:
            members = _members(text)
        except msgspec.ValidationError:
            pass  # not an object
        else:
            return {
                name: _value(raw, matrices.get(name, {}), depth + 1, limits)
                for name, raw in members.items()
            }
    source = text.encode() if isinstance(text, str) else bytes(text)
    try:
        value = from_json(source, allow_inf_nan=False)
    except ValueError as error:
        if "recursion" in str(error):
            raise RecursionError from None
        raise msgspec.DecodeError(str(error)) from None
    _check_nesting(depth + _depth(source), limits)
    return value


def _depth(source: bytes) -> int:
    """Of valid JSON, from its brackets: to visit a table's cells would cost more than its parse."""
    if b"\\" in source:
        source = source.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = source.translate(_SQUARE, _UNSTRUCTURED).replace(b'""', b"")
    brackets, depth = b"".join(marks.split(b'"')[::2]), 0  # those outside text
    while brackets:
        brackets, depth = brackets.replace(b"[]", b""), depth + 1
    return depth


def _check_nesting(depth: int, limits: Limits) -> None:
    limits.check("max_nesting", depth, "levels of nesting", "No field needs so many.")


def _is_tag(step: str | int, value: dict[str, Any]) -> bool:
    return str(step).startswith("<") or step in (value.get("family"), value.get("type"))


def _fault(details: ErrorDetails, document: Any) -> Fault:
    """Pydantic's locations also name the branches of unions, which a pointer must leave out."""
    steps, value = [], document
    for step in details["loc"]:
        if isinstance(value, list) and isinstance(step, int):
            value = value[step]
        elif isinstance(value, dict) and (step in value or not _is_tag(step, value)):
            value = value.get(step)
        else:
            continue
        steps.append(step)
    steps += details.get("ctx", {}).get("place", ())
    message = _MESSAGES.get(details["type"], details["msg"])
    return Fault(pointer(*steps), message if message.endswith(".") else f"{message}.")
