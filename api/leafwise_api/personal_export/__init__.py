"""All of one person's data as a ZIP: a page to read, the photos, and each record as JSON."""

import zipfile
from collections.abc import Iterator
from importlib.resources import files

from jinja2 import Environment
from pydantic_core import to_json

from leafwise.errors import NotFoundError
from leafwise.formats.zip_sink import Sink
from leafwise.photos.file_types import format_of
from leafwise_api.personal_export import records
from leafwise_db.access.keys import Caller
from leafwise_db.schema.columns import now
from leafwise_db.state import State


def archive(state: State, caller: Caller) -> Iterator[bytes]:
    """It holds no database connection while the client reads."""
    state.store.check()  # once the reply has begun, an error can only cut it short
    return _zipped(_members(state, caller))


def _zipped(members: Iterator[tuple[str, bytes]]) -> Iterator[bytes]:
    sink = Sink()
    with zipfile.ZipFile(sink, "w") as zipped:
        for name, content in members:
            zipped.writestr(name, content)
            yield sink.take()
    yield sink.take()


def _members(state: State, caller: Caller) -> Iterator[tuple[str, bytes]]:
    shown: dict[str, list[tuple[records.Summary, str, list[str]]]] = {}
    for kind, record in records.of(state, caller):
        folder = f"{kind}/{record.summary.at:%Y-%m-%d_%H%M%S}_{record.document['id'][:8]}"
        yield f"{folder}/record.json", to_json(record.document, indent=2)
        photos = []
        for number, path in enumerate(record.photos, 1):
            try:
                content = state.store.get(path)
            except NotFoundError:  # deleted, or expired, since the row was read
                continue
            photos.append(
                f"{folder}/photo-{number}.{'png' if format_of(content) == 'PNG' else 'jpg'}"
            )
            yield photos[-1], content
        shown.setdefault(kind, []).append((record.summary, folder, photos))
    page = Environment(autoescape=True).from_string(
        files(__name__).joinpath("page.html").read_text("utf-8")
    )
    yield (
        "index.html",
        page.render(kinds=records.KINDS, shown=shown, at=now()).encode(errors="replace"),
    )
