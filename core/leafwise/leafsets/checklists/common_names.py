"""The columns of a checklist that hold common names, and the language of each."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from babel import Locale
from babel.core import get_global

from leafwise.leafsets.labels import is_placeholder
from leafwise.leafsets.tables.columns import cell, find_column, header_key
from leafwise.names import ENGLISH_TREES

_LANGUAGE = "language lang languagecode sprache langue"
_COMMON = re.compile(r"(.*?)(?:(?:common|vernacular|local)names?|vernacular|common)(.*?)\d*")
_NAMED = re.compile(r"(?:name|nombre|nome|nom)?(.+?)(?:names?|naam|namn)?\d*")
# What may stand beside "common name" in a header that still means the species' own.
_OF_THE_SPECIES = re.compile(r"|s|preferred|other|national|species|spc|sp|tree|plant")
_COMMON_IN = {
    "deutschername": "de",
    "trivialname": "de",
    "volksname": "de",
    "nederlandsenaam": "nl",
    "svensktnamn": "sv",
    "nomcommun": "fr",
    "nomvernaculaire": "fr",
    "nombrecomun": "es",
    "nomecomum": "pt",
    "nomecomune": "it",
}
# These are no language codes in a header: "st_name" is a street's name, not a Southern Sotho one.
_NO_LANGUAGE = ("id", "no", "st", "co", "sc", "ss")

# The languages in which a table may name a language: "German", "Deutsch", "allemand".
_NAMED_IN = ("hu", "fi", "no", "da", "sv", "pl", "pt", "nl", "it", "es", "fr", "de", "en")


class CommonColumns:
    def __init__(self, header: Sequence[str], default: str, taken: Collection[int] = ()) -> None:
        self._default = language_code(default)
        self._language = find_column(header, _LANGUAGE)
        found = {at: _header_language(text) for at, text in enumerate(header) if at not in taken}
        self.columns = {at: language for at, language in found.items() if language is not None}

    def read(self, row: Sequence[str], beside_name: str = "") -> list[tuple[str, str]]:
        """Each common name with its language, also those that stood `beside_name`."""
        stated = language_code(given) if (given := cell(row, self._language)) else self._default
        cells = [(language or stated, cell(row, at)) for at, language in self.columns.items()]
        cells.append((stated, beside_name))
        return [(language, name) for language, text in cells if text for name in _names(text)]


def _names(text: str) -> list[str]:
    """The names in a cell: two in "Red maple, swamp maple", but one in "Alder, Green"."""
    names = []
    for part in re.split(r"[;|\n]|: ", text):
        first, *rest = pieces = [" ".join(piece.split()) for piece in part.split(",")]
        inverted = len(rest) == 1 and (
            re.fullmatch(r"\w+-?", rest[0]) or first.lower() in ENGLISH_TREES
        )
        names += [", ".join(pieces)] if inverted else pieces
    return [name for name in names if name != "0" and not is_placeholder(name)]


def _header_language(header: str) -> str | None:
    """None if the column holds no common names, and empty if it does not say in what language."""
    key = header_key(re.sub(r"[()\[\]]", " ", header))
    if match := _COMMON.fullmatch(key):
        rest = match[1] + match[2]
        if code := _known_language(rest) or (rest and _known_language(rest.removeprefix("in"))):
            return code
        if tag := re.search(r"[ _:@(\[.-]([a-z]{2,3})([-_][A-Za-z]{2,4})?[)\]]?$", header):
            return language_code(tag[1])
        return "" if _OF_THE_SPECIES.fullmatch(rest) else None
    if key in _COMMON_IN:
        return _COMMON_IN[key]
    match = _NAMED.fullmatch(key)
    if match and match[1] not in _NO_LANGUAGE and (match[1] != key or len(key) > 3):
        return _known_language(match[1])
    return None


@cache
def _codes() -> dict[str, str]:
    """Codes by spelling, from the Unicode CLDR. Latin is left out: it has no common names."""
    listed = map(str, Locale("en").languages)
    codes = {code: code for code in listed if len(code) == 2 and code != "la"}
    aliases = {old: new for old, new in get_global("language_aliases").items() if new in codes}
    names = {
        header_key(name): str(code)
        for language in _NAMED_IN
        for code, name in Locale(language).languages.items()
        if code in codes
    }
    return names | aliases | codes


def _known_language(text: str) -> str | None:
    return _codes().get(header_key(text)) if text else None


def language_code(text: str) -> str:
    """Gives "de" for "German", "deu" and "de-AT". A language not known here stays as written."""
    if tag := re.fullmatch(r"([A-Za-z]{2,3})([-_][A-Za-z0-9]+)+", text):
        text = tag[1]
    return _known_language(text) or text.casefold()
