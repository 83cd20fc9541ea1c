"""Request bodies as clients really send them. `body_limits` keeps them within bounds."""

import io
import json
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.exceptions import BadRequest
from werkzeug.formparser import FormDataParser
from werkzeug.sansio import multipart

from leafwise.errors import TooLargeError
from leafwise_api.http.body_limits import BoundedRequest

# A part is a file by its name. Many HTTP libraries send files without a filename, and text with.
FILE_FIELDS = frozenset({"photo", "images", "archive", "checklist", "register"})

_MULTIPART = "multipart/form-data"
_URLENCODED = "application/x-www-form-urlencoded"
_BLOCK = 1 << 16
_MAX_TEXT_BYTES = 1_000_000
# A part this short with no filename is a blank input, or a path that was sent in place of its file.
_LONGEST_PATH = 255


class _FormParser(FormDataParser):
    def parse(
        self,
        stream: IO[bytes],
        mimetype: str,
        content_length: int | None,
        options: dict[str, str] | None = None,
    ) -> tuple[IO[bytes], MultiDict[str, str], MultiDict[str, FileStorage]]:
        if mimetype != _MULTIPART:
            return super().parse(stream, mimetype, content_length, options)
        fields: MultiDict[str, str] = MultiDict()
        files: MultiDict[str, FileStorage] = MultiDict()
        for name, part in self._parts(stream, (options or {}).get("boundary", "")):
            is_file = name in FILE_FIELDS and (part.filename or part.stream.tell() > _LONGEST_PATH)
            part.stream.seek(0)
            if is_file:
                part.filename = part.filename or name
                files.add(name, part)
            else:
                fields.add(name, _text_of(part))
        return stream, fields, files

    def _parts(self, stream: IO[bytes], boundary: str) -> list[tuple[str, FileStorage]]:
        parts: list[tuple[str, FileStorage]] = []
        text_bytes = 0
        for event in _events(stream, boundary):
            if isinstance(event, multipart.Field | multipart.File):
                if len(parts) == self.max_form_parts:
                    raise _too_large(f"has more than {len(parts)} parts")
                parts.append(self._begin(event))
            elif isinstance(event, multipart.Data):
                name, part = parts[-1]
                text_bytes += 0 if name in FILE_FIELDS else len(event.data)
                if text_bytes > _MAX_TEXT_BYTES:
                    raise _too_large(f"has over {_MAX_TEXT_BYTES:,} bytes in {name[:40]!r}")
                part.stream.write(event.data)
        return parts

    def _begin(self, event: multipart.Field | multipart.File) -> tuple[str, FileStorage]:
        name = (event.name or "").removesuffix("[]")
        filename = event.filename if isinstance(event, multipart.File) else ""
        if name not in FILE_FIELDS:
            return name, FileStorage(io.BytesIO(), filename, headers=event.headers)
        declared = event.headers.get("Content-Length", type=int)
        return name, FileStorage(self.stream_factory(None, None, filename, declared), filename)


def _text_of(part: FileStorage) -> str:
    """Java's libraries send Latin-1, and say so."""
    is_latin = part.mimetype_params.get("charset", "").upper() == "ISO-8859-1"
    return part.stream.read().decode("latin-1" if is_latin else "utf-8-sig", errors="replace")


def _too_large(fault: str) -> TooLargeError:
    return TooLargeError(
        f"The form {fault}. Send files under the names that /docs gives, such as `photo`.",
        "request_too_large",
    )


def _events(stream: IO[bytes], boundary: str) -> Iterator[multipart.Event]:
    if not boundary:
        raise BadRequest("The Content-Type names no boundary. Let your HTTP library set it.")
    try:
        decoder = multipart.MultipartDecoder(boundary.encode("ascii"), _MAX_TEXT_BYTES)
        while not isinstance(event := decoder.next_event(), multipart.Epilogue):
            if isinstance(event, multipart.NeedData):
                decoder.receive_data(stream.read(_BLOCK) or None)
            else:
                yield event
    except ValueError:
        raise BadRequest(
            "The multipart body is cut short, or has another boundary than its Content-Type."
        ) from None


class ApiRequest(BoundedRequest):
    form_data_parser_class = _FormParser

    def get_json(self, force: bool = False, silent: bool = False, cache: bool = True) -> Any:
        """JSON under any content type, or a form in its place. No body means no options."""
        return self._document

    @cached_property
    def _document(self) -> Any:
        text = b"" if self.mimetype == _MULTIPART else self.get_data().strip()
        if not text or (self.mimetype == _URLENCODED and text[:1].isalpha()):
            return {name: value for name, value in self.form.items() if value}
        try:
            return json.loads(text)
        except RecursionError:
            raise BadRequest("The JSON is nested too deeply.") from None
        except ValueError as error:
            raise BadRequest(f"The body is not JSON: {error}.") from None
