"""Where a ZIP is written that is sent while it is being made."""


class Sink:
    """A stream with no `seek`, so that zipfile never goes back to what has been sent."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._pieces.append(data)
        return len(data)

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)

    def flush(self) -> None:
        """There is nothing to do before `take`."""

    def close(self) -> None:
        self._pieces.clear()
