"""The log: a JSON object on each line of standard output."""

import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson


def line(moment: float, level: str, event: str, fields: dict[str, Any]) -> bytes:
    entry = {"time": datetime.fromtimestamp(moment, UTC), "level": level, "event": event, **fields}
    return orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z)


def log(event: str, *, failed: bool = False, **fields: Any) -> None:
    """With `failed`, the exception that is being handled is added."""
    level = logging.ERROR if failed else logging.INFO
    logging.getLogger("ridged").log(level, event, exc_info=failed, extra={"fields": fields})


def configure() -> None:
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(_Json())
    logging.basicConfig(handlers=[handler], force=True)
    for name in ("ridged", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote a caller's data, so only its type and place are kept.
            stack = traceback.extract_tb(error.__traceback__)
            fields["exception"] = type(error).__name__
            fields["stack"] = [f"{each.filename}:{each.lineno} {each.name}" for each in stack]
        event = record.getMessage().strip()
        return line(record.created, record.levelname.lower(), event, fields).decode().rstrip()
