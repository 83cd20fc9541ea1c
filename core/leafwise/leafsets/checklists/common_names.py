"""The columns of a checklist that hold common names, and the language of each."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from babel import Locale
from babel.core import get_global

from leafwise.leafsets.labels import is_placeholder
from leafwise.leafsets.tables.columns import cell, find_column, find_columns, header_key
from leafwise.names import ENGLISH_TREES

_LANGUAGE = "language lang languagecode sprache langue"
_COMMON = re.compile(r"(.*?)(?:(?:common|vernacular|local)names?|vernacular|common)(.*?)\d*")
_NAMED = re.compile(r"(?:name|nombre|nome|nom)?(.+?)(?:names?|naam|namn)?\d*")
# What may stand beside "common name" in a header that still means the species' own.
_OF_THE_SPECIES = re.compile(r"|s|preferred|other|national|species|spc|sp|tree|plant")
# A header for the species, which holds common names if a language follows: "Baumart deutsch".
_SPECIES_IN = re.compile(
    r"(?:(?:baum|pflanzen)?art(?:name)?|species(?:name)?|especie|espece|specie|soort)(.+)"
    r"|(.+?)(?:(?:baum|pflanzen)?art(?:name)?|species(?:name)?)"
)
_SHORT_FOR = {"dt": "de", "dtsch": "de", "deutsche": "de", "deutscher": "de", "engl": "en"}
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
        self.used = {*self.columns, *find_columns(header, _LANGUAGE)[:1]}

    def read(self, row: Sequence[str], beside_name: str = "") -> list[tuple[str, str]]:
        """Each common name with its language, also those that stood `beside_name`."""
        stated = language_code(given) if (given := cell(row, self._language)) else self._default
        cells = [(language or stated, cell(row, at)) for at, language in self.columns.items()]
        cells.append((stated, beside_name))
        return [(language, name) for language, text in cells if text for name in _names(text)]


def _unwrapped(text: str) -> str:
    """A cell's lines are names of their own if each has several words; else they were wrapped."""
    lines = re.sub(r"(?<=\w-)\s*\n\s*", "", text).strip().splitlines()
    return ("\n" if all(len(line.split()) > 1 for line in lines) else " ").join(lines)


def may_be_several(text: str) -> bool:
    """Whether lines that were read as one name may be a list, as "Feldahorn" and "Maßholder"."""
    return "\n" not in _unwrapped(text) and bool(re.search(r"[^\W_]\s*\n\s*[A-ZÀ-Þ]", text))


def _names(text: str) -> list[str]:
    """The names in a cell: two in "Red maple, swamp maple", but one in "Alder, Green"."""
    names = []
    for part in re.split(r"[;|\n]|: ", _unwrapped(text)):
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
    word = (match[1] or match[2]) if (match := _SPECIES_IN.fullmatch(key)) else ""
    # A few letters are more often a word than a language's code: "species_sci", "art_nr".
    is_word = len(word) > 3 or word in {*_NAMED_IN, *_SHORT_FOR} - {*_NO_LANGUAGE}
    if is_word and (code := _known_language(word)):
        return code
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
    return names | aliases | codes | _SHORT_FOR


def _known_language(text: str) -> str | None:
    return _codes().get(header_key(text)) if text else None


def language_code(text: str) -> str:
    """Gives "de" for "German", "deu" and "de-AT". A language not known here stays as written."""
    if tag := re.fullmatch(r"([A-Za-z]{2,3})([-_][A-Za-z0-9]+)+", text):
        text = tag[1]
    return _known_language(text) or text.casefold()
