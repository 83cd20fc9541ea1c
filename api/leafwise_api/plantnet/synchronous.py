"""An identification within one request, as Pl@ntNet's clients expect it."""

import time
from collections.abc import Sequence
from typing import IO

from leafwise.errors import (
    ConflictError,
    InputError,
    LeafwiseError,
    TooLargeError,
    UnavailableError,
)
from leafwise_api.schemas.identifications import Identification
from leafwise_api.service import caller, links, service, state
from leafwise_db.jobs import queues
from leafwise_db.operations import identifications as operations
from leafwise_db.submissions import identifications

# Below the minute after which most proxies and HTTP libraries give up.
PATIENCE_SECONDS = 50.0

_ERRORS_BY_CODE: dict[str, type[LeafwiseError]] = {
    "empty_library": ConflictError,
    "weights_missing": ConflictError,
    "photo_too_large": TooLargeError,
    "too_many_pixels": TooLargeError,
    **dict.fromkeys(
        ("not_an_image", "unsupported_format", "truncated_photo", "unreadable_photo"), InputError
    ),
}


def identify(photos: Sequence[IO[bytes]], question: operations.Question) -> Identification:
    """The finished identification. No database connection is held while it is waited for."""
    room = service().waiting_room
    if room.is_full:
        raise UnavailableError("Too many requests are waiting. Send this one again shortly.")
    job_id = operations.submit(state(), caller(), photos, question).id
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        room.wait(job_id, deadline - time.monotonic())
        with state().read() as tx:
            result = Identification.of(tx, identifications.get(tx, caller(), job_id), links(tx))
        if result.status in queues.FINAL:
            break
        if room.is_full or room.closed or time.monotonic() >= deadline:
            # The client has no id to come back with. Its next try must not queue behind this one.
            with state().write() as tx:
                operations.delete(tx, caller(), job_id)
            raise UnavailableError("No worker answered in time. Send the request again shortly.")
    if error := result.error:
        raise _ERRORS_BY_CODE.get(error.code, LeafwiseError)(error.detail, error.code)
    return result
