"""Pick the field `file` out of a multipart form, as the form streams by."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from ridged.errors import InvalidRequest, pointer, quoted

_REMEDY = "Send one file in the field `file`, as curl -F file=@data.csv does."


class FileField:
    def __init__(self, content_type: str, keep: Callable[[memoryview], None]) -> None:
        self.file_name: str | None = None
        self._header = bytearray()
        self._disposition = b""
        self._found = self._ended = False
        if not (boundary := parse_options_header(content_type)[1].get(b"boundary")):
            raise InvalidRequest(f"The form's Content-Type has no boundary. {_REMEDY}", at="")
        with _well_formed():
            self._parser = MultipartParser(
                boundary,
                {
                    "on_header_field": self._add_to_header,
                    "on_header_value": self._add_to_header,
                    "on_header_end": self._end_header,
                    "on_headers_finished": self._begin_field,
                    "on_part_data": lambda data, start, end: keep(memoryview(data)[start:end]),
                    "on_end": self._end_form,
                },
            )

    def write(self, chunk: bytes) -> None:
        with _well_formed():
            self._parser.write(chunk)

    def finish(self) -> None:
        if not self._ended:
            raise InvalidRequest(f"The form stops before its last boundary. {_REMEDY}", at="")
        if not self._found:
            raise InvalidRequest(f"The form has no file. {_REMEDY}", at="/file")

    def _add_to_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _end_header(self) -> None:
        name = b"content-disposition"
        if self._header.lower().startswith(name):
            self._disposition = bytes(self._header[len(name) :])
        self._header.clear()

    def _begin_field(self) -> None:
        options = parse_options_header(self._disposition)[1]
        field, self._disposition = _text(options.get(b"name", b"")), b""
        if self._found and field == "file":
            raise InvalidRequest(f"The form has more than one file. {_REMEDY}", at="/file")
        if field != "file":  # an option that was ignored could mean a file that is misread
            raise InvalidRequest(
                f"The form has the field {quoted(field)}. {_REMEDY} Options go in the query.",
                at=pointer(field),
            )
        self._found, self.file_name = True, _text(options.get(b"filename", b"")) or None

    def _end_form(self) -> None:
        self._ended = True


def _text(raw: bytes) -> str:
    return "".join(filter(str.isprintable, raw.decode(errors="replace")))[:255]


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except FormParserError:
        raise InvalidRequest(f"The body is not a well-formed form. {_REMEDY}", at="") from None
