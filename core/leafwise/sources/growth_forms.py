"""Whether a species is a tree, a shrub or neither, which iNaturalist does not record."""

from enum import IntEnum
from functools import cache
from importlib.resources import files

_INDOORS_FROM = 40  # degrees of latitude, beyond which frost keeps the tender species in pots


class Form(IntEnum):
    """In the order in which they get photos."""

    TREE = 0
    SHRUB = 1
    OTHER = 2  # woody too: climbers, brambles, dwarf shrubs and house plants
    HERB = 3


def growth_form(name: str, lat: float | None = None) -> Form:
    genus, epithet, *_ = [*name.replace("×", " ").split(), "", ""]
    mostly_woody, exceptions = _genera().get(genus, (False, frozenset()))
    if mostly_woody == (epithet in exceptions):
        return Form.HERB
    kind = _kinds().get(f"{genus}_{epithet}") or _kinds().get(genus, "tree")
    if kind == "tender":
        return Form.OTHER if abs(lat or 0) >= _INDOORS_FROM else Form.TREE
    return Form[kind.upper()]


def _lines(file: str) -> list[list[str]]:
    text = (files("leafwise.sources") / file).read_text("utf-8")
    return [line.partition("#")[0].split() for line in text.splitlines()]


@cache
def _genera() -> dict[str, tuple[bool, frozenset[str]]]:
    """For each genus, whether most of its species are woody, and the epithets of the others."""
    genera: dict[str, tuple[bool, frozenset[str]]] = {}
    for words in _lines("woody_genera.txt"):
        if words[1:2] in (["except"], ["only"]):
            earlier = genera.get(words[0], (True, frozenset[str]()))[1]
            genera[words[0]] = (words[1] == "except", earlier.union(words[2:]))
        else:
            genera |= dict.fromkeys(words, (True, frozenset[str]()))
    return genera


@cache
def _kinds() -> dict[str, str]:
    return {name: words[0] for words in _lines("growth_forms.txt") for name in words[1:]}
