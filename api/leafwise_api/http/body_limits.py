"""Reading a request's body within bounds, and refusing it the moment it passes one."""

from tempfile import SpooledTemporaryFile
from typing import IO, Any

from flask import Request, g
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge, RequestTimeout

from leafwise.errors import InputError, TooLargeError, UnavailableError
from leafwise.photos.limits import Limits
from leafwise_api.service import state
from leafwise_db.submissions import uploads

_PHOTO_ROUTES = ("/api/v1/identifications", "/api/v1/contributions", "/v2/")
_IN_MEMORY_BYTES = 128_000
_MAX_PARTS = 64
# An upload is on disk twice: as received and as stored, or as an archive and unpacked.
_COPIES_OF_AN_UPLOAD = 2
_SPACE_CHECKED_EVERY = 1_000_000
# JSON takes many times its size once parsed. Only an admin has cause to send more: an area.
_MAX_FIELDS_BYTES = 1_000_000
# A photo's size in pixels is usually in its first block, and else behind its metadata.
_HEADER_WITHIN = (32_000, 250_000, 1_000_000)


class _RefusedError(Exception):
    """Carries a refusal out of the form parser, which swallows every ValueError."""


class _Spool(SpooledTemporaryFile[bytes]):
    """Checks the free space as it writes: uploads run in parallel, and some declare no length."""

    def __init__(self) -> None:
        super().__init__(_IN_MEMORY_BYTES)

    def write(self, data: Any) -> int:
        if self.tell() % _SPACE_CHECKED_EVERY + len(data) >= _SPACE_CHECKED_EVERY:
            state().require_space(self.tell())
        return super().write(data)


class _PhotoSpool(_Spool):
    def __init__(self, limits: Limits) -> None:
        super().__init__()
        self._limits = limits

    def write(self, data: Any) -> int:
        before = self.tell()
        after = before + len(data)
        if after > self._limits.photo_bytes:
            raise _RefusedError from _photo_too_large(self._limits)
        written = super().write(data)
        if any(before < mark <= after for mark in _HEADER_WITHIN):
            self._check_pixels()
            self.seek(after)
        return written

    def _check_pixels(self) -> None:
        try:
            uploads.check_header(self, self._limits)
        except InputError as error:
            # Other errors may only mean that the rest of the file has not arrived yet.
            if error.code == "too_many_pixels":
                raise _RefusedError from error


def _photo_too_large(limits: Limits) -> TooLargeError:
    return TooLargeError(
        f"The photo is too large: the limit is {limits.photo_bytes:,} bytes. Send a smaller one.",
        "photo_too_large",
    )


class BoundedRequest(Request):
    max_form_parts = _MAX_PARTS

    def _get_file_stream(
        self,
        total_content_length: int | None,
        content_type: str | None,
        filename: str | None = None,
        content_length: int | None = None,
    ) -> IO[bytes]:
        limits = state().settings.limits
        spool: IO[bytes]
        if not self.path.startswith(_PHOTO_ROUTES):
            spool = _Spool()
        elif (content_length or 0) > limits.photo_bytes:
            raise _RefusedError from _photo_too_large(limits)
        else:
            spool = _PhotoSpool(limits)
        vars(self).setdefault("_spools", []).append(spool)
        return spool

    def close(self) -> None:
        """Also the parts of a form that was not read to its end."""
        super().close()
        for spool in vars(self).pop("_spools", ()):
            spool.close()

    def _load_form_data(self) -> None:
        if self.mimetype == "application/x-www-form-urlencoded" and "form" not in vars(self):
            self.get_data()
        elif self.mimetype == "multipart/form-data" and "form" not in vars(self):
            declared = self.content_length or 0
            if declared <= (self.max_content_length or 0):  # or it is refused as too large
                state().require_space(_COPIES_OF_AN_UPLOAD * declared)
        try:
            super()._load_form_data()
        except _RefusedError as refusal:
            raise refusal.__cause__ or refusal from None
        except ClientDisconnected:
            raise _incomplete() from None
        except OSError as error:
            raise UnavailableError(
                f"The upload cannot be kept ({error.strerror}). Try again shortly.", "no_space"
            ) from error

    def get_data(
        self, cache: bool = True, as_text: bool = False, parse_form_data: bool = False
    ) -> Any:
        if "stream" not in vars(self) and not ("caller" in g and g.caller.role == "admin"):
            self.max_content_length = min(self.max_content_length or 0, _MAX_FIELDS_BYTES)
        try:
            data = super().get_data(cache, False, parse_form_data)
        except ClientDisconnected:
            raise _incomplete() from None
        # A body of undeclared length is silently cut off at the limit.
        if self.content_length is None and len(data) == self.max_content_length:
            raise RequestEntityTooLarge
        return data.decode(errors="replace") if as_text else data


def _incomplete() -> RequestTimeout:
    return RequestTimeout("The request stopped, or came too slowly. Send it again.")
