"""The language of a common name, from a code or a name, as a two-letter code where there is one."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global

from leafwise.leafsets.columns import header_key

# The languages in which a table may name a language: "German", "Deutsch", "allemand".
_NAMED_IN = ("hu", "fi", "no", "da", "sv", "pl", "pt", "nl", "it", "es", "fr", "de", "en")


@cache
def _codes() -> dict[str, str]:
    """Codes by spelling, from the Unicode CLDR. Latin is left out: its names are not common."""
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


def known_language(text: str) -> str | None:
    return _codes().get(header_key(text)) if text else None


def language_code(text: str) -> str:
    """Gives "de" for "German", "deu" and "de-AT". A language not known here stays as written."""
    if tag := re.fullmatch(r"([A-Za-z]{2,3})([-_][A-Za-z0-9]+)+", text):
        text = tag[1]
    return known_language(text) or text.casefold()
