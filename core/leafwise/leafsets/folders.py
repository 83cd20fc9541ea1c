"""The folder-per-species layout: which of the folders above a photo names its species."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from statistics import fmean

from leafwise.errors import InputError
from leafwise.leafsets.labels import doubt_about, has_plant_genus, split_label
from leafwise.leafsets.records import Entry, LeafSet, Skipped
from leafwise.leafsets.tables.columns import listed
from leafwise.names import ENGLISH_TREES, Name, looks_latin, name_or_none, parse_name

_Chain = tuple[str, ...]

_PLANT = re.compile(
    r"(?i)(plant|tree|individual|specimen|shrub)[ _#.-]*(\d+[a-z]?|(?<=[ _-])[a-z])"
)
# Folders that sort photos by something other than species.
_SORTING = re.compile(
    r"(?i)((train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval|holdout|images?|imgs?|photos?|fotos?"
    r"|pictures?|pics|scans?|data|raw|originals?|resized|cropped|edited|jpe?g|png|tiff?|heic"
    r"|rgb|lab|field|upper|lower|top|bottom|front|back|adaxial|abaxial|side|underside|spring|summer"
    r"|autumn|fall|winter|dcim|camera|new|old|more|extra|misc|set|untitled|folder|leaves|files"
    r"|unsorted|batch|fold|split|part|day)[ _-]*)+(\(?\d+\)?)?"
    r"|leaf|\d{3}(apple|canon|nikon|_pana|media)|(19|20)\d\d[-_.]\d\d([-_.]\d\d)?"
)
# These are classes in some sets, and only sub-folders in others.
_NUMBERED = re.compile(r"(?i)(leaf|sample|site|plot)?[ _#.-]*\d+")
_CLASS = re.compile(r"(?i)(class|species|label|taxon)[ _-]*\d+")
# How much a folder's name is like a species': "7", "Berlin", "Tilia", "Red Maple" (but also
# "Costa Rica"), "Acer rubrum".
_NUMBER, _ANY, _GENUS, _PLANT_NAME, _BINOMIAL = range(5)
_LOOSE = "Not in a species folder. Move it into one, or list it in a manifest."


def read_folders(photos: Mapping[str, Path], root_name: str) -> LeafSet:
    """Label photos by their folders. `root_name` counts only if it is a scientific name."""
    chains = {name: tuple(name.split("/")[:-1]) for name in photos}
    tree = _Tree(set(chains.values()), root_name)
    species_of = cache(tree.species)
    entries, skipped = [], []
    for name, chain in chains.items():
        try:
            if (species := species_of(chain)) is None:
                raise InputError(_LOOSE)
            parse_name(species)
            if "?" in species and (doubt := doubt_about(species.replace("_", " "))):
                raise InputError(doubt)
        except InputError as error:
            skipped.append(Skipped(name, str(error)))
            continue
        plant = next((part for part in chain if _PLANT.fullmatch(part) and part != species), None)
        provenance = {"plant_id": f"{species}/{plant}"} if plant else {}
        entries.append(Entry(name, photos[name], split_label(species)[0], provenance))
    notes = [
        f"The species were taken from folders such as '{at[-1]}', not from those above them in "
        f"'{'/'.join(at)}'. If that is wrong, list the photos in a manifest."
        for at in sorted(tree.unsure)[:1]
    ]
    found = sorted({entry.species for entry in entries})
    if 0 < 2 * len(odd := [name for name in found if not has_plant_genus(name)]) < len(found):
        notes.append(f"These folders name no known genus of plants: {listed(odd)}.")
    return LeafSet(entries, skipped, notes=notes)


class _Tree:
    """Walks down from the root until a folder looks more like a species than those within it.

    A Latin ending alone does not make a species of a folder with named folders in it, since
    "Panama" has such an ending too.
    """

    def __init__(self, chains: Iterable[_Chain], root_name: str) -> None:
        self.root_name = root_name
        self.with_photos = set(map(_without_sorting, chains))
        self.children: dict[_Chain, set[str]] = {}
        for chain in self.with_photos:
            for depth, part in enumerate(chain):
                self.children.setdefault(chain[:depth], set()).add(part)
        # Siblings are scored together, so that "Tilia" beside "Acer rubrum" counts as a species,
        # and "Costa Rica" beside "Peru" does not.
        self.level = {at: fmean(map(_name_score, names)) for at, names in self.children.items()}
        self.best_below = dict(self.level)
        for at in sorted(self.children, key=len, reverse=True):
            if at:
                self.best_below[at[:-1]] = max(self.best_below[at[:-1]], self.best_below[at])
        self.photo_share = {
            at: fmean((*at, name) in self.with_photos for name in names)
            for at, names in self.children.items()
        }
        self.evident = {at for at, names in self.children.items() if any(map(_is_evident, names))}
        self.unsure: set[_Chain] = set()  # chosen only for being the innermost
        self.genera = {at for at in self.children if at and self._holds_epithets(at)}

    def species(self, folders: _Chain) -> str | None:
        if self._root_is_species():
            return self.root_name
        chain = _without_sorting(folders)
        if not self.children:
            return next(filter(_PLANT.fullmatch, folders), None)  # "tree_1" is the only label
        for depth, name in enumerate(chain, 1):
            at, inner = chain[:depth], "".join(chain[depth : depth + 1])
            if at in self.genera:
                return f"{name} {inner}".strip()
            if inner and _genus(inner) == _genus(name) and _name_score(inner) > _GENUS:
                continue  # "Acer/Acer rubrum", "Acer rubrum/Acer rubrum 'Red Sunset'"
            if self._is_species(at):
                self._check(at, inner)
                return name
            if not inner and _genus(name) in map(_genus, self.children[at]):
                return name
        return None

    def _check(self, at: _Chain, inner: str) -> None:
        """Refuse a choice of level that is ambiguous, and note one that is only likely."""
        parent = at[:-1]
        if parent in self.evident:
            return
        if inner and self.best_below[at] > _NUMBER and self.photo_share[parent] < 0.5:
            raise InputError(
                f"Either '{at[-1]}' or '{inner}' could be the species. Keep only the species' "
                "folders, give them scientific names, or list the photos in a manifest."
            )
        if any(len(self.children[at[:depth]]) > 1 for depth in range(len(parent))):
            self.unsure.add(at)

    def _is_species(self, at: _Chain) -> bool:
        if at not in self.children:
            return True
        parent, below = at[:-1], self.best_below[at]
        if _name_score(at[-1]) == _BINOMIAL:
            return below < _BINOMIAL
        if len(self.children[parent]) == 1:
            return False  # it wraps the set
        if self.level[parent] == below:
            return self.photo_share[parent] >= 0.5 and (at in self.with_photos or below > _ANY)
        return self.level[parent] > below

    def _root_is_species(self) -> bool:
        name = _parsed(self.root_name)
        if name is None or name.rank == "label":
            return False
        capital = self.root_name[0].isupper()
        if self.children:
            return (
                capital and _name_score(self.root_name) == _BINOMIAL and self.best_below[()] <= _ANY
            )
        if name.rank == "genus":
            return capital and looks_latin(name)
        return looks_latin(name) or (capital and looks_latin(parse_name(name.genus)))

    def _holds_epithets(self, at: _Chain) -> bool:
        """Whether the layout is "Acer/rubrum"."""
        names = self.children[at]
        if _name_score(at[-1]) != _GENUS or not all(map(str.islower, names)):
            return False
        latin = (name.isalpha() and _name_score(f"{at[-1]} {name}") == _BINOMIAL for name in names)
        return at[-1].istitle() and fmean(latin) >= 0.5


def _without_sorting(chain: _Chain) -> _Chain:
    return tuple(part for part in chain if not (_SORTING.fullmatch(part) or _PLANT.fullmatch(part)))


def _parsed(folder: str) -> Name | None:
    return name_or_none(split_label(folder)[0])


def _genus(folder: str) -> str:
    name = _parsed(folder)
    return name.genus if name else folder


def _is_evident(folder: str) -> bool:
    """Whether a name cannot be a place's or a person's: "Acer mono", "Red Maple", "class 3"."""
    name, score = _parsed(folder), _name_score(folder)
    if name is None or name.rank == "label":
        return score == _PLANT_NAME
    written = name.rank != "genus" and folder.replace("_", " ").startswith(name.scientific)
    return score == _BINOMIAL or (written and score == _GENUS)


def _name_score(folder: str) -> int:
    name = _parsed(folder)
    if name is None or _NUMBERED.fullmatch(folder):
        return _NUMBER
    if name.rank == "label":
        named = name.key.split()[-1] in ENGLISH_TREES or _CLASS.fullmatch(folder)
        return _PLANT_NAME if named else _ANY
    if name.rank == "genus" or not looks_latin(name):
        return _GENUS if looks_latin(parse_name(name.genus)) else _ANY
    initial = re.escape(name.key.split()[1][0])  # the epithet's, in lower case
    return _BINOMIAL if re.search(f"[ _×-]{initial}", folder) else _PLANT_NAME
