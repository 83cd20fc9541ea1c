"""The features of GeoJSON or Esri's JSON, or the objects of a list, read one at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

_BLOCK = 1 << 20
_LONGEST_VALUE = 64 * _BLOCK
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


def features(text: TextIO, members: dict[str, Any]) -> Iterator[Any]:
    """Puts the document's other members, such as `crs`, in `members`. Damage is a `ValueError`."""
    cursor = _Cursor(text)
    if cursor.take("["):
        yield from cursor.values()
    else:
        cursor.expect("{")
        has_features = False
        for _ in cursor.items("}"):
            key = cursor.value()
            cursor.expect(":")
            if key == "features" and cursor.take("["):
                has_features = True
                yield from cursor.values()
            else:
                members[key] = cursor.value()
        if not has_features:
            raise ValueError("It has no features.")
    cursor.expect("")


class _Cursor:
    def __init__(self, text: TextIO) -> None:
        self._text, self._held, self._at = text, "", 0

    def _read_more(self) -> bool:
        rest = len(self._held) - self._at
        more = self._text.read(max(_BLOCK, rest)) if rest < _LONGEST_VALUE else ""
        if more:
            self._held, self._at = self._held[self._at :] + more, 0
        return bool(more)

    def _next_letter(self) -> str:
        while True:
            self._at = space.end() if (space := _SPACE.match(self._held, self._at)) else self._at
            if self._at < len(self._held) or not self._read_more():
                return self._held[self._at : self._at + 1]

    def take(self, letter: str) -> bool:
        is_next = self._next_letter() == letter
        self._at += is_next
        return is_next

    def expect(self, letter: str) -> None:
        if not self.take(letter):
            raise ValueError(f"{letter!r} is missing.")

    def value(self) -> Any:
        self._next_letter()
        if len(self._held) - self._at < _BLOCK // 2:  # so that no number is cut in two
            self._read_more()
        while True:
            try:
                found, self._at = _DECODER.raw_decode(self._held, self._at)
                return found
            except json.JSONDecodeError:
                if not self._read_more():
                    raise

    def items(self, closing: str) -> Iterator[None]:
        if self.take(closing):
            return
        yield
        while self.take(","):
            yield
        self.expect(closing)

    def values(self) -> Iterator[Any]:
        return (self.value() for _ in self.items("]"))
