"""What a label says: a scientific name, perhaps with a common one beside it, or something else.

This is kept out of `parse_name`, because the keys that it gives are stored and must not change.
"""

import re
from functools import lru_cache

from leafwise.names import has_latin_ending, looks_latin, name_or_none, parse_name

# The values of `latin_score` between 0 and 1.
MAYBE = 0.5  # "Acer", but also "Eiche"
LIKELY = 0.6  # "Acer Rubrum", but also "Costa Rica"

_NO_NAME = re.compile(
    r"(?i)[\s\"'“”„〃.,;:?*/_=–—-]*|ditto|dito|idem|do\.|same as above|unknown( species| tree)?"
    r"|unidentified|undetermined|indet\.?|tbd|(sub)?total|unbekannt|inconnue?|desconocid[oa]"
)
_FAMILY = re.compile(r"(?i)(family:? )?[a-z]+(aceae|oideae|idae|osae|itae|ferae|ineae)\b.*")
_ABBREVIATED = re.compile(r"([A-Z][a-z]?)\. ?(?=[a-z×])")
_TWO_PARTS = re.compile(r"(.+?)\s*(?:::\s*(.*)|\s[-–—/]\s+(.+)|[(\[]([^()\[\]]+)[)\]])")
_WORDS = re.compile(r"(?:[^\W\d_]|[ '’,:;/-])*")
# No epithet starts with these letters, though some start with "xa", "xe", "xi", "xo" or "xy".
_HYBRID_X = re.compile(r"^(\w+[ _])x(?=[b-df-hj-np-tvwz][a-z]{3}|e[blmu]|a[cmu]|in[ct])")


@lru_cache(maxsize=4096)
def split_label(text: str) -> tuple[str, str]:
    """The name, and the common name in "Red oak (Quercus rubra)" or "Acer rubrum :: Red Maple"."""
    name, common = text, ""
    if len(text) < 400 and (match := _TWO_PARTS.fullmatch(text)):
        parts = [match[1], match[2] or match[3] or match[4] or ""]
        best, other = sorted(parts, key=latin_score, reverse=True)
        whole = name_or_none(text)
        cited = match[4] and whole and whole.authorship  # "Acer rubrum (Marshall)"
        plain = latin_score(best) > MAYBE and not cited and _WORDS.fullmatch(other)
        if is_scientific(best) and (plain or match[2] is not None) and latin_score(other) < 1:
            name, common = best, other
    hybrid = _HYBRID_X.sub(r"\1× ", name)
    return hybrid if is_scientific(hybrid) else name, common


def is_placeholder(text: str) -> bool:
    return bool(_NO_NAME.fullmatch(text))


def is_family(text: str) -> bool:
    return bool(_FAMILY.fullmatch(text))


def is_scientific(text: str) -> bool:
    """Whether this could be a genus, or a name below one."""
    name = name_or_none(text)
    return name is not None and has_latin_ending(name) and not is_family(text)


@lru_cache(maxsize=4096)
def latin_score(text: str) -> float:
    """1 for "Acer rubrum" and 0 for "Red maple". Between lie names that only might be Latin."""
    if not is_scientific(text):
        return MAYBE if _ABBREVIATED.match(text) else 0
    name = parse_name(text)
    if name.rank == "genus":
        return MAYBE
    if text.replace("_", " ").split()[:2] == name.scientific.split()[:2] or name.authorship:
        return 1
    if looks_latin(name):
        return LIKELY if text.istitle() else 1
    return MAYBE


def in_full(text: str, genus: str) -> str:
    """Gives "Acer rubrum" for "A. rubrum", if that is the genus's initial."""
    match = _ABBREVIATED.match(text)
    return f"{genus} {text[match.end() :]}" if match and genus.startswith(match[1]) else text
