"""The folder-per-species layout: which of the folders above a photo names its species."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from leafwise.errors import InputError
from leafwise.leafsets.records import Entry, Skipped
from leafwise.names import Name, looks_latin, parse_name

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
_LOOSE = "Not in a species folder. Move it into one, or list it in a manifest."


def read_folders(photos: Mapping[str, Path], root_name: str) -> tuple[list[Entry], list[Skipped]]:
    """Label photos by their folders. `root_name` counts only if it is a scientific name."""
    chains = {name: tuple(name.split("/")[:-1]) for name in photos}
    tree = _Tree(set(chains.values()), root_name)
    labels = {chain: tree.species(chain) for chain in set(chains.values())}
    entries, skipped = [], []
    for name, chain in chains.items():
        species = labels[chain]
        try:
            if species is None:
                raise InputError(_LOOSE)
            parse_name(species)
        except InputError as error:
            skipped.append(Skipped(name, str(error)))
            continue
        plant = next((part for part in chain if _PLANT.fullmatch(part) and part != species), None)
        provenance = {"plant_id": f"{species}/{plant}"} if plant else {}
        entries.append(Entry(name, photos[name], species, provenance))
    return entries, skipped


class _Tree:
    def __init__(self, chains: Iterable[_Chain], root_name: str) -> None:
        self.root_name = root_name
        self.children: dict[_Chain, set[str]] = defaultdict(set)
        for chain in chains:
            chain = _without_sorting(chain)
            for depth, part in enumerate(chain):
                self.children[chain[:depth]].add(part)
        self.species_levels = {
            parent
            for parent, names in self.children.items()
            if 2 * sum(_certainty(name) > 1 for name in names) >= len(names)
        }
        self.wrapping: _Chain = ()
        while len(only := self.children.get(self.wrapping, set())) == 1:
            deeper = (*self.wrapping, *only)
            if deeper not in self.children:
                break
            self.wrapping = deeper

    def species(self, folders: _Chain) -> str | None:
        chain = _without_sorting(folders)
        certainties = [_certainty(part) for part in chain]
        best = max(certainties, default=0)
        if best > 1:
            return chain[max(depth for depth, one in enumerate(certainties) if one == best)]
        if len(chain) > 1 and _is_split_binomial(*chain[-2:]):
            return " ".join(chain[-2:])
        below = chain[len(self.wrapping) :]
        if not below:
            return self._outside_species_folders(folders, chain)
        for depth in range(len(self.wrapping), len(chain)):
            if chain[: depth + 1] in self.species_levels and not _is_genus(chain[depth]):
                if depth + 1 == len(chain):
                    return None  # beside the species folders
            elif chain[:depth] in self.species_levels:
                return chain[depth]  # "Quercus" among "Acer rubrum" and "Alnus incana"
        if _certainty(self.root_name) > 2 and all(map(_NUMBERED.fullmatch, chain)):
            return self.root_name
        return next((part for part in reversed(below) if not _NUMBERED.fullmatch(part)), below[0])

    def _outside_species_folders(self, folders: _Chain, chain: _Chain) -> str | None:
        if self.children:
            return None
        if _certainty(self.root_name) > 0 or _is_genus(self.root_name):
            return self.root_name
        return next(filter(_PLANT.fullmatch, folders), None)  # "tree_1" is all the label there is


def _without_sorting(chain: _Chain) -> _Chain:
    return tuple(part for part in chain if not (_SORTING.fullmatch(part) or _PLANT.fullmatch(part)))


def _parsed(folder: str) -> Name | None:
    try:
        return parse_name(folder)
    except InputError:
        return None


def _certainty(folder: str) -> int:
    """How surely a folder names a species: "Acer rubrum" 3, "Costa Rica" 2, "Acer mono" 1."""
    name = _parsed(folder)
    if name is None or name.rank in ("genus", "label"):
        return 0
    if not looks_latin(name):
        return 1
    return 3 if name.key.split()[1][:3] in folder else 2


def _is_genus(folder: str) -> bool:
    name = _parsed(folder)
    return name is not None and name.rank == "genus" and folder[0].isupper() and looks_latin(name)


def _is_split_binomial(genus: str, epithet: str) -> bool:
    """Whether the folders are "Acer/rubrum"."""
    return _is_genus(genus) and epithet[0].islower() and _certainty(f"{genus} {epithet}") > 0
