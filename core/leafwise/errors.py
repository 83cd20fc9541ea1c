"""Errors that a user can act on. A message names the cause and the fix; a code never changes."""


class LeafwiseError(Exception):
    """The base of every error that Leafwise raises on purpose."""

    code = "error"
    photo: int | None = None  # which of several photos it is about, counted from 0

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        if code is not None:
            self.code = code


class InputError(LeafwiseError, ValueError):
    """A value or a file that cannot be used as it is."""

    code = "invalid_input"


class PhotoError(InputError):
    """A photo that cannot be decoded."""

    code = "unreadable_photo"


class TooLargeError(InputError):
    """Input past one of the limits."""

    code = "too_large"


class NotFoundError(LeafwiseError):
    code = "not_found"


class ConflictError(LeafwiseError):
    """A request that the present state rules out."""

    code = "conflict"


class ForbiddenError(LeafwiseError):
    code = "forbidden"


class BusyError(LeafwiseError):
    """A rate limit or a full queue: the same request will work later."""

    code = "busy"

    def __init__(self, message: str, code: str | None = None, retry_after: int = 5) -> None:
        super().__init__(message, code)
        self.retry_after = retry_after


class UnavailableError(LeafwiseError):
    """Something that Leafwise depends on is down or missing."""

    code = "unavailable"
