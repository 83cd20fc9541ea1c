"""What a label says: a scientific name, perhaps with a common one beside it, or something else.

This is kept out of `parse_name`, because the keys that it gives are stored and must not change.
"""

import difflib
import lzma
import re
from functools import cache, lru_cache
from importlib.resources import files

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
_TWO_PARTS = re.compile(
    r"(?s)(.+?)\s*(?:::\s*(.*)|(?:\s[-–—/]\s|,\s|\n)\s*(.+)|[(\[]([^()\[\]]+)[)\]])"
)
# A line break beside a rank or a hybrid's sign, or before or within brackets or quotation marks.
_WITHIN_A_NAME = re.compile(
    r"\n(?=[a-z]+\.|[xX] |[×'\"\u2018(\[]|[^(]*\)|[^']*'$)"
    r"|(?:(?<=\b[xX])|(?<=×)|(?<=sp\.)|(?<=var\.)|(?<=\bf\.))\n"
)
_WORDS = re.compile(r"(?:[^\W\d_]|[ '’,:;/-]|(?<=\bSt)\.)*")
_HYBRID_SIGNS = [
    # No epithet starts with these letters, though some start with "xa", "xe", "xi", "xo" or "xy".
    (re.compile(r"(?i)^(\w+[ _])x(?=[b-df-hj-np-tvwz][a-z]{3}|e[blmu]|a[cmu]|in[ct]|ye)"), r"\1× "),
    # "Malus X" and "Malus hybrid" are some hybrid of the genus, but "hybrida" is an epithet.
    (re.compile(r"(?i)^(\w+)(?: [x×]|(?: [x×])?[ -]hybrid(?:s|e[ns]?)?)(?= ['\"\u2018]|$)"), r"\1"),
    (re.compile(r"(?i)^(\w+) (\w{3,}) [x×](?= ['\"\u2018]|$)"), r"\1 × \2"),  # "ACER FREEMANII X"
]
# Model-labelled: garden hybrids and recent genera of trees that World Flora Online's list lacks.
_MORE_GENERA = """alniaria griffitharia laburnocytisus macrolearia pectinopitys phippsiomeles
    pyrocrataegus rhaphiobotrya robrichia scandosorbus thomsonaria weniomeles wilsonaria"""


@cache
def _plant_genera() -> frozenset[str]:
    """The generic names of World Flora Online (CC0), with their synonyms, in plain lower case."""
    listed = lzma.decompress((files(__package__) / "plant_genera.txt.xz").read_bytes()).decode()
    return frozenset(f"{listed} {_MORE_GENERA}".split())


def has_plant_genus(text: str) -> bool:
    """Whether this is a known genus of plants, or a name below one."""
    name = name_or_none(text)
    if name is None or name.rank == "label":
        return False
    return name.genus.lower().replace("-", "") in _plant_genera()


@lru_cache(maxsize=4096)
def likely_genus(word: str) -> str | None:
    """The genus that a word may be a slip for."""
    close = difflib.get_close_matches(word.lower(), _genera_from(word[:2].lower()), 1, 0.88)
    return close[0].capitalize() if close else None


@lru_cache(maxsize=1024)
def _genera_from(start: str) -> list[str]:
    return [genus for genus in _plant_genera() if genus.startswith(start)]


@lru_cache(maxsize=4096)
def split_label(text: str) -> tuple[str, str]:
    """The name, and the common name in "Red oak (Quercus rubra)" or "Acer rubrum :: Red Maple"."""
    text = _unwrapped(text)
    name, common = _parted(text) or (text, "")
    first, whole = name.partition("\n")[0], name_or_none(name)
    # Unless authors follow it, `doubt_about` reports a line break after a plant's name.
    if not has_plant_genus(first) or (whole and whole.key == parse_name(first).key):
        name = name.replace("\n", " ")
    return _with_hybrid_sign(name), common.replace("\n", " ")


def _unwrapped(text: str) -> str:
    """A cell with single spaces, and a line break only where its first name may end."""
    lines = text.replace("\t", "\n").splitlines()
    text = "\n".join(" ".join(line.split()) for line in lines if line.strip())
    text = _WITHIN_A_NAME.sub(" ", re.sub(r"(?<=\w-)\n|(?<=[(\[])\n", "", text))
    first, *rest = text.split("\n")
    return ("\n" if " " in first else " ").join([first, " ".join(rest)]).strip()


def _parted(text: str) -> tuple[str, str] | None:
    if len(text) >= 400 or not (match := _TWO_PARTS.fullmatch(text)):
        return None
    parts = [match[1], match[2] or match[3] or match[4] or ""]
    best, other = sorted(parts, key=_merit, reverse=True)
    if not is_scientific(best) or _merit(other) == (True, 1):
        return None
    if "\n" in text[match.end(1) : match.end(1) + 1] and other[:1].islower():
        return None  # a subspecies, a remark or a common name
    if match[2] is not None:
        return best, other
    cited = name_or_none(f"Acer rubrum ({other})")  # "(Marshall)"
    if (cited and cited.authorship) or not _WORDS.fullmatch(other.replace("\n", " ")):
        return None
    known, score = _merit(best)
    inverted = text[match.end(1)] == "," and parse_name(best).rank == "genus"  # "Magnolia, Star"
    return (
        (best, other) if (known and not inverted) or score > max(MAYBE, _merit(other)[1]) else None
    )


def _merit(text: str) -> tuple[bool, float]:
    name = _with_hybrid_sign(text)
    return has_plant_genus(name), latin_score(name)


def _with_hybrid_sign(name: str) -> str:
    """The name with its sign where botanists put it."""
    if name[:1] in ("x", "X") and not has_plant_genus(name) and has_plant_genus(name[1:]):
        return f"× {name[1:].lstrip()}"
    for pattern, mended in _HYBRID_SIGNS:
        if (hybrid := pattern.sub(mended, name)) != name and has_plant_genus(hybrid):
            return hybrid
    return name


def doubt_about(name: str) -> str:
    """Why a plant's name, as `split_label` gives it, names no one species. Empty if it does."""
    words = name.replace("?", " ").split()
    if not (words and has_plant_genus(words[0])):
        return ""
    if "?" in name:
        return f"'{name[:60]}' is in doubt. Settle it, or take the question mark away."
    if "\n" in name:
        return f"'{' '.join(words)[:80]}' has a line break or a tab after a whole name. Remove it."
    parts = re.split(r"\s*[(\[/;,]\s*|\s+(?:[-–—]|or|oder|ou)\s+", name.rstrip(")]"))
    if sum(_merit(part) == (True, 1) for part in parts) > 1:
        return f"'{name[:80]}' holds two scientific names. Keep one."
    return ""


def is_placeholder(text: str) -> bool:
    return bool(_NO_NAME.fullmatch(text))


def is_family(text: str) -> bool:
    return bool(_FAMILY.fullmatch(text))


def is_scientific(text: str) -> bool:
    """Whether this could be a genus, or a name below one."""
    name = name_or_none(text)
    if name is None or is_family(text):
        return False
    return has_latin_ending(name) or has_plant_genus(text)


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
