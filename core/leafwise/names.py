"""Species names as people write them, and when two of them mean one species.

A label is read as a botanical name only as far as it looks like one. Whatever is not understood
stays in the name and in its key, because two species merged by mistake cannot be told apart later.
"""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from leafwise.errors import InputError

_LONGEST = 200
_WORD = re.compile(r"[a-zëïæœ]{2,}(-[a-zëïæœ]+)*|[a-z]-[a-z]{3,}")
_PLAIN_LETTERS = str.maketrans({"ë": "e", "ï": "i", "æ": "ae", "œ": "oe"})
_QUOTES = str.maketrans(dict.fromkeys('\u2018\u2019\u201a\u201c\u201d\u201e\u00b4`"', "'"))
_GENUS_ENDING = re.compile(r"(a|u[sm]|[iyoae]s|[aeiy]x|er|on|go|[ehlnoëp]e|ar)$")
_RARER_GENUS_ENDING = re.compile(r"(ops|ans|ens|be|ome|ae|bal|io|i)$")  # Juglans, Phoebe, Litchi
_EPITHET_ENDING = re.compile(r"(a|ae|u[sm]|is|i|[ae]ns|des|[aeio]x|ior|jor|nor|lor|ense|[ai]le)$")
_CULTIVAR = re.compile(r" (?:(?:cv\.? ?)?'(\S.*)'(?= |$)|cv(?:\. ?| )([^' ].*))", re.IGNORECASE)
_NUMBERING = re.compile(r"\d{1,4}(?:[.)] ?| - |[ -])(?=\D)")
_RANKS = {
    **dict.fromkeys(["subsp", "ssp", "subspecies"], "subsp."),
    **dict.fromkeys(["var", "variety"], "var."),
    **dict.fromkeys(["f", "fo", "forma"], "f."),
    **{rank: f"{rank}." for rank in ["subvar", "convar", "nothosubsp", "nothovar"]},
}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ANY_SPECIES = _words("sp spp spec species")
_DOUBTS = _words("cf aff")
_REMARKS = _words("agg aggr group complex hybrid no nr cv sp spp cf aff sect subg subgen")
_AUTHOR_LINKS = _words("& et ex and in non nec sensu emend")
_AUTHOR_PARTICLES = _words("de del della den der di du da dos la le van von y f fil al bis")
# Common authors, who are recognised even where no full stop marks their name as an abbreviation.
_AUTHORS = _words(
    """l linnaeus linné aiton blume britton buckley bunge carrière crantz dc desf dode ehrh fortune
    franco hance hayata hook kitag koch koehne kunth lam lamarck lindl loudon makino marsh marshall
    maxim michaux michx mill miller moench nakai nutt nuttall pall pax pursh raf rehder roth sarg
    scop siebold small spach sweet swingle thunb thunberg torr walter wangenh willd zucc"""
)
ENGLISH_TREES = _words(
    """alder apple ash aspen beech birch cedar cherry chestnut cypress dogwood elder elm fir hazel
    hickory holly ivy juniper larch lime linden maple oak olive palm pear pine plane plum poplar
    spruce sycamore walnut willow"""
)
# Words of vernacular names and of class labels. None is a genus, and none is an epithet.
_EVERYDAY = ENGLISH_TREES | _words(
    """black blue brown golden gray green grey orange purple red silver survey collection
    white yellow common eastern northern southern western american chinese european japanese giant
    great large little small sugar sweet water wild young old healthy diseased leaf leaves needle
    needles plant plants tree trees shrub shrubs flower flowers class classes label type group
    sample samples specimen specimens species unknown other others data dataset flora herbarium
    image images photo photos picture pictures scans set site test train the and of my new"""
)


@dataclass(frozen=True)
class Name:
    """Two names with one `key` are one species. A label that is no Latin name is its own genus."""

    scientific: str
    key: str
    genus: str
    authorship: str
    # "genus", "species" (or anything below it), "formula" for a cross, or "label".
    rank: str = "label"


@lru_cache(maxsize=65536)
def parse_name(text: str) -> Name:
    """Read a scientific name or any other label. Raises `InputError` if it is blank or huge."""
    label = _printable(text)
    spaced = " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").split())
    if not spaced:
        raise InputError("The species name is empty.", "invalid_name")
    if max(len(label), len(spaced)) > _LONGEST:
        raise InputError(
            f"The species name '{label[:40]}…' is longer than {_LONGEST} characters.",
            "invalid_name",
        )
    spaced = spaced.translate(_QUOTES)
    name = _botanical(spaced)
    if name is None:
        return Name(label, _fold(spaced), label, "")
    # The stored form must parse to the same key, or else the label is kept as written. If
    # "Acer Palmatum Bloodgood" were stored as "Acer palmatum Bloodgood", it would end in an author.
    again = name if name.scientific == spaced else _botanical(name.scientific)
    return name if again and again.key == name.key else replace(name, scientific=label)


def name_or_none(text: str) -> Name | None:
    try:
        return parse_name(text)
    except InputError:
        return None


def name_key(text: str) -> str:
    """The key of a name, or the text itself if it is blank or too long to be a name."""
    return name.key if (name := name_or_none(text)) else text


def split_cultivar(name: str) -> tuple[str, str]:
    """The name without its cultivar, and the cultivar without its quotes, or else ""."""
    parsed = parse_name(name)
    match = _CULTIVAR.search(parsed.scientific) if parsed.rank in ("genus", "species") else None
    if match is None:
        return name, ""
    return parsed.scientific[: match.start()], (match[1] or match[2]).strip()


def with_cultivar(name: str, cultivar: str) -> str:
    return f"{name} '{cultivar}'" if cultivar else name


@lru_cache(maxsize=65536)
def _binomial(name: str) -> tuple[str, ...]:
    """The genus and the epithet, as far as the name has them."""
    base = parse_name(split_cultivar(name)[0])
    words = [word for word in base.key.split() if word.rstrip(".") not in _DOUBTS]
    if base.rank == "formula":
        return base.genus.lower(), base.key
    return (base.key,) if base.rank == "label" else tuple(words[:2])


def agree(name: str, other: str) -> bool:
    """Whether they name one species, of any variety or cultivar, or a species and its genus."""
    return all(one == two for one, two in zip(_binomial(name), _binomial(other), strict=False))


def near_misses(name: str, known: Iterable[str]) -> list[str]:
    """Up to three known names that `name` may be a slip for, likeliest first; never its own."""
    parsed = parse_name(name)
    key = parsed.key
    # Words after a binomial that are no rank and no cultivar may be an author or a remark.
    explained = parsed.rank != "species" or re.search(r"'|\. [a-z]", parsed.scientific)
    stem = "" if explained else " ".join(key.split()[:2])
    matcher = difflib.SequenceMatcher(b=key, autojunk=False)
    found: dict[str, tuple[float, str]] = {}
    for other in known:
        other_key = parse_name(other).key
        if other_key == key:
            continue
        if similarity := 0.9 if other_key == stem else _similarity(other_key, key, matcher):
            found.setdefault(other_key, (-similarity, other))
    return [other for _, other in sorted(found.values())[:3]]


def _similarity(other: str, key: str, matcher: difflib.SequenceMatcher[str]) -> float:
    genus, _, rest = key.partition(" ")
    other_genus, _, other_rest = other.partition(" ")
    if rest and rest == other_rest and genus.rstrip(".") == other_genus[0]:
        return 0.9  # "A. rubrum"
    matcher.set_seq1(other)
    if matcher.real_quick_ratio() < 0.8 or matcher.quick_ratio() < 0.8:
        return 0
    if re.findall(r"\d+|\b\w\b", key) != re.findall(r"\d+|\b\w\b", other):
        return 0  # numbered and lettered classes are meant to differ by one character
    # A long shared genus must not make two plainly different epithets look alike.
    parts = [(genus, other_genus), (rest, other_rest)] if rest and other_rest else [(key, other)]
    if min(difflib.SequenceMatcher(None, *pair).ratio() for pair in parts) < 0.7:
        return 0
    return ratio if (ratio := matcher.ratio()) >= 0.83 else 0


def _printable(text: str) -> str:
    # Joiners are part of the spelling in Persian and the Indic scripts.
    kept = "".join(
        letter
        for letter in text
        if letter.isspace()
        or (letter in "\u200c\u200d" and any(0x600 <= ord(other) < 0xE00 for other in text))
        or unicodedata.category(letter) not in ("Cc", "Cf", "Cs")
    )
    return " ".join(unicodedata.normalize("NFC", kept).split())


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text.casefold())


def _botanical(text: str) -> Name | None:
    if numbering := _NUMBERING.match(text):  # "12. Celtis australis", but not "12 oak"
        name = _single(text[numbering.end() :])
        words = text[numbering.end() :].lower().split()
        sure = len(words) > 1 and (
            _is_latin(words[0], words[1]) or words[1].rstrip(".") in _ANY_SPECIES
        )
        return name if sure else None
    joined = re.fullmatch(r"([A-Za-z][a-z]{2,})(?:[-.+]|(?=[A-Z]))([A-Za-z][a-z]{2,})", text)
    if joined and _is_latin(joined[1].lower(), joined[2].lower()):
        text = f"{joined[1]} {joined[2]}"
    text = " ".join(re.sub("[×\u2715\u2716\u2a2f]", " × ", text).split())
    text = re.sub(r"(?<!\S)[xX](?= [^\W\d])", "×", text)
    return _formula(text) or _single(text)


def _formula(text: str) -> Name | None:
    """A cross named by its parents: "Populus alba × tremula", "Populus alba × P. tremula"."""
    first_text, *others = text.split(" × ")
    first = _single(first_text) if others else None
    if first is None or first.rank != "species":
        return None
    parents = [first]
    for other in others:
        head, _, tail = other.partition(" ")
        if head.rstrip(".").upper() == first.genus[0]:
            other = f"{first.genus} {tail}"
        elif not _is_epithet(tail.partition(" ")[0]):
            other = f"{first.genus} {other}"
        parent = _single(other)
        if parent is None or parent.rank != "species":
            return None
        parents.append(parent)
    scientific = " × ".join(parent.scientific for parent in parents)
    key = " × ".join(sorted(parent.key for parent in parents))
    return Name(scientific, key, first.genus, "", "formula")


def _single(text: str) -> Name | None:
    cultivar, after = "", ""
    if match := _CULTIVAR.search(text):
        cultivar = (match[1] or match[2]).strip()
        text, after = text[: match.start()], text[match.end() :]
    text = re.sub(r"(?i)\b(subsp|ssp|var)\.(?=\w)", r"\1. ", text)
    tokens = text.split()
    shown = [tokens.pop(0)] if tokens[:1] == ["×"] else []
    if not tokens or not _is_word(tokens[0]):
        return None
    genus = _plain(tokens.pop(0)).capitalize()
    shown.append(genus)
    keyed = [genus]

    marker = tokens[0].lower().rstrip(".") if tokens else ""
    rank, authorship = "genus", ""
    if marker in _ANY_SPECIES:
        if tokens[1:]:  # "Carex sp. 2" is not "Carex sp. 3"
            shown += ["sp.", *tokens[1:]]
            keyed += ["sp.", *tokens[1:]]
    elif (species := _below_genus(genus, tokens)) is not None:
        rank, authorship = "species", species.authorship
        shown += species.shown
        keyed += species.keyed
    elif tokens:
        if not _GENUS_ENDING.search(genus) or not _is_authorship(tokens, bare=False):
            return None
        authorship = " ".join(tokens)
    if cultivar:
        shown.append(f"'{cultivar}'")
        keyed.append(cultivar)
    if rest := after.split():
        if _is_authorship(rest, bare=False):
            authorship = " ".join(rest)
        else:
            shown += rest
            keyed += rest
    return Name(" ".join(shown), _fold(" ".join(keyed)), genus, authorship, rank)


@dataclass
class _Parts:
    shown: list[str]
    keyed: list[str]
    authorship: str = ""


def _below_genus(genus: str, tokens: list[str]) -> _Parts | None:
    """The epithets, ranks and authors after a genus, or None if there is no epithet."""
    parts = _Parts([], [])
    if tokens[:1] == ["×"]:  # the sign is no part of the name, and is often left out
        parts.shown.append("×")
    elif tokens and (doubt := tokens[0].lower().rstrip(".")) in _DOUBTS:
        parts = _Parts([f"{doubt}."], [f"{doubt}."])
    tokens = tokens[len(parts.shown) :]
    if not tokens or not _is_epithet(tokens[0]):
        return None
    epithet, lower_case = _plain(tokens[0]), tokens[0].islower()
    latin = bool(_EPITHET_ENDING.search(epithet) or re.search(r"(a|u[sm]|is|x)$", genus))
    if not (latin or lower_case or _GENUS_ENDING.search(genus) or "." in "".join(tokens)):
        return None
    parts.shown.append(epithet)
    parts.keyed.append(epithet.replace("-", ""))

    def close(words: list[str]) -> None:
        if _is_authorship(words, bare=lower_case and latin):
            parts.authorship = " ".join(words)
        else:
            parts.shown += words
            parts.keyed += words

    pending: list[str] = []
    position = 1
    while position < len(tokens):
        token, following = tokens[position], "".join(tokens[position + 1 : position + 2])
        rank = _RANKS.get(token.lower().rstrip("."))
        # "f." is also "filius" after an author, and "F." an initial.
        if rank == "f." and lower_case and not (token + following).islower():
            rank = None
        if rank and _is_epithet(following):
            close(pending)
            pending, parts.authorship = [], ""
            parts.shown += [rank, _plain(following)]
            parts.keyed.append(_plain(following).replace("-", ""))
            position += 2
        else:
            pending.append(token)
            position += 1
    close(pending)
    return parts


def _plain(word: str) -> str:
    return word.lower().translate(_PLAIN_LETTERS)


def _is_word(token: str) -> bool:
    return bool(_WORD.fullmatch(token.lower())) and token.lower() not in _EVERYDAY


def _is_epithet(token: str) -> bool:
    word = token.lower()
    reserved = (_AUTHORS, _AUTHOR_LINKS, _AUTHOR_PARTICLES, _REMARKS, _RANKS)
    return len(word) > 2 and _is_word(word) and not any(word in words for words in reserved)


def _is_latin(genus: str, epithet: str) -> bool:
    endings = _GENUS_ENDING.search(genus) and _EPITHET_ENDING.search(epithet)
    return bool(endings) and _is_word(genus) and _is_epithet(epithet)


def _is_authorship(tokens: list[str], *, bare: bool) -> bool:
    """Whether words cite authors. With `bare`, one capitalised word is taken for a surname."""
    text = " ".join(tokens)
    words = re.findall(r"[^\s(),;:\[\]]+", re.sub(r",? \(?(1[789]|20)\d\d\b", "", text))
    if not words or not all(re.fullmatch(r"(?:[^\W\d_]|[.'&-])+", word) for word in words):
        return False
    stems = [word.lower().rstrip(".") for word in words]
    if any(stem in _REMARKS or not stem for stem in stems):
        return False
    if stems[-1] in _AUTHORS - _EVERYDAY:
        return True
    if len(words) == 1 and len(stems[0]) == 1:
        return False  # "Carex nigra B" labels a variant
    small = _AUTHOR_LINKS | _AUTHOR_PARTICLES
    surnames = [word for word, stem in zip(words, stems, strict=True) if stem not in small]
    if not surnames or any(word.islower() and "." not in word for word in surnames):
        return False
    if "." in text or re.search(r"\) ?\w| (&|ex|et) ", text):
        return True
    plain = stems[-1] in _EVERYDAY - _AUTHORS or text.startswith(("(", "[", "-"))
    return bare and len(surnames) == 1 and not plain


def looks_latin(name: Name) -> bool:
    """Whether a name has Latin endings, and is not just written in the form of a binomial."""
    words = name.key.split()
    if name.rank == "genus":
        return bool(_GENUS_ENDING.search(words[0]))
    return name.rank != "label" and (_is_latin(words[0], words[1]) or bool(name.authorship))


def has_latin_ending(name: Name) -> bool:
    """A looser test than `looks_latin`: the genus or the epithet has one, or an author follows."""
    if name.rank == "label":
        return False
    epithet = "" if name.rank == "genus" else name.key.split()[1]
    genus = _GENUS_ENDING.search(name.genus) or _RARER_GENUS_ENDING.search(name.genus)
    return bool(genus or _EPITHET_ENDING.search(epithet) or name.authorship)
