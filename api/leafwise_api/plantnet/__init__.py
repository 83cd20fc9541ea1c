"""Pl@ntNet's API v2, so that its clients can switch to Leafwise by changing one URL."""

from http import HTTPStatus

PREFIX = "/v2"
# Names the identification behind a reply, which /api/v1 can then refine, confirm or delete.
IDENTIFICATION_HEADER = "Leafwise-Identification"


def serves(path: str) -> bool:
    return f"{path}/".startswith(f"{PREFIX}/")


def status_for(status: int) -> int:
    """Pl@ntNet answers 400 to all invalid input."""
    return 400 if status == 422 else status


def error_document(status: int, message: str) -> dict[str, object]:
    return {"statusCode": status, "error": HTTPStatus(status).phrase, "message": message}
