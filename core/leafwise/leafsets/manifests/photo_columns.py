"""The further columns of a manifest that name photos, as in a survey with leaf and bark."""

import re
from collections.abc import Callable, Sequence

from leafwise.leafsets.manifests.provenance import organ_of
from leafwise.leafsets.tables.columns import cell, header_key
from leafwise.photos.organs import Organ

# Pictures that are made from a photo, or show no plant.
_NO_PHOTOS = re.compile(r"mask|thumb|preview|segment|annot|truth|outline|contour|signature|qrcode")
# A word for a photo is split off and kept, as in "Blattfoto".
_BETWEEN_WORDS = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])|((?i:photo|foto|image|picture|bild))s?")


def more_photos(
    header: Sequence[str], rows: Sequence[Sequence[str]], first: int, find: Callable[[str], str]
) -> list[int]:
    """The columns that mostly name photos which those before do not.

    `find` gives the photo that a cell names, or nothing. URLs may be other sizes of one photo, so
    their headers must differ from the first's only in an organ or a number.
    """
    columns, seen = [], {find(cell(row, first)) for row in rows}
    for at, text in enumerate(header):
        if at == first or _NO_PHOTOS.search(header_key(text)):
            continue
        found = [find(cell(row, at)) for row in rows if cell(row, at)]
        new = [photo for photo in found if photo and photo not in seen]
        is_remote = any("://" in photo for photo in new)
        if 2 * len(new) > len(found) and (not is_remote or _stem(text) == _stem(header[first])):
            columns.append(at)
            seen.update(new)
    return columns


def organs_of(header: Sequence[str], columns: Sequence[int]) -> dict[int, Organ | None]:
    """What sets each header apart, if it is an organ: "tree-photo_leaf" is no photo of a tree."""
    shared = set.intersection(*(set(_words(header[at])) for at in columns))
    own = {at: [word for word in _words(header[at]) if word not in shared] for at in columns}
    return {at: next(filter(None, map(_organ, reversed(own[at]))), None) for at in columns}


def _words(heading: str) -> list[str]:
    return [word.casefold() for word in _BETWEEN_WORDS.split(heading) if word]


def _organ(word: str) -> Organ | None:
    return organ_of(word) or organ_of(word.removesuffix("n"))  # "Rindenfoto"


def _stem(heading: str) -> list[str]:
    return [word for word in _words(heading) if not _organ(word)]
