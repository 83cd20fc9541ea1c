"""Whether a species is a tree or a shrub, which iNaturalist does not record."""

from functools import cache
from importlib.resources import files


def is_woody(name: str) -> bool:
    genus, epithet, *_ = [*name.replace("×", " ").split(), "", ""]
    if genus not in _genera():
        return False
    mostly_woody, exceptions = _genera()[genus]
    return mostly_woody != (epithet in exceptions)


@cache
def _genera() -> dict[str, tuple[bool, frozenset[str]]]:
    genera: dict[str, tuple[bool, frozenset[str]]] = {}
    for line in (files(__package__) / "woody_genera.txt").read_text("utf-8").splitlines():
        words = line.partition("#")[0].split()
        if words[1:2] in (["except"], ["only"]):
            earlier = genera.get(words[0], (True, frozenset[str]()))[1]
            genera[words[0]] = (words[1] == "except", earlier.union(words[2:]))
        else:
            genera |= dict.fromkeys(words, (True, frozenset[str]()))
    return genera
