"""Photos that a table names by URL: in a Darwin Core Archive, an iNaturalist export, a manifest."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from leafwise.errors import InputError
from leafwise.leafsets.darwin_core import find_darwin_core
from leafwise.leafsets.files import named_as_table
from leafwise.leafsets.organ_spellings import organ_of
from leafwise.leafsets.records import Skipped
from leafwise.names import parse_name
from leafwise.sources.addresses import parse_target, web_link
from leafwise.sources.licences import DEFAULT_LICENCES, RESERVED, read_licence, refusal
from leafwise.sources.manifest_rows import manifest_rows
from leafwise.sources.occurrence_rows import occurrence_rows
from leafwise.sources.records import (
    RemotePhoto,
    TableRow,
    is_on_inaturalist,
    medium_size,
    photo_key,
)

DEFAULT_CAP = 100
ALREADY_HELD = "Already in the library."
NOT_A_URL = "Only http and https URLs are fetched."
_EXAMPLES_FOR_EACH_REASON = 5
_LONGEST_TEXT = 500


@dataclass
class PhotoTable:
    """Read once. The counts are whole when `photos` has been read to its end."""

    _rows: Iterator[TableRow]
    notes: list[str] = field(default_factory=list)  # what the reader chose
    left_out: Counter[str] = field(default_factory=Counter)  # by reason
    examples: list[Skipped] = field(default_factory=list)  # the first few of each reason

    def photos(
        self,
        licences: Collection[str] = DEFAULT_LICENCES,
        per_species: int = DEFAULT_CAP,
        held: Iterable[str] = (),
        stated: str = "",
    ) -> Iterator[RemotePhoto]:
        """The photos to fetch. The `held` URLs are not, but count towards their species' cap.

        `stated` is the licence of rows that give none.
        """
        held_keys = set(map(photo_key, held))
        taken: set[str] = set()
        counts: Counter[str] = Counter()
        for place, photo in self._rows:
            try:
                if isinstance(photo, str):
                    raise InputError(photo)
                if not photo.url.lower().startswith(("http://", "https://")):
                    raise InputError(NOT_A_URL)
                if not photo.species:
                    raise InputError("The row gives no species.")
                # There, a photo without a licence is one whose owner has kept all rights.
                unstated = RESERVED if is_on_inaturalist(photo.url) else stated
                licence = read_licence(photo.licence or unstated)
                if reason := refusal(licence, licences):
                    raise InputError(reason)
                name, key = parse_name(photo.species), photo_key(photo.url)
                if key in taken:
                    raise InputError("Listed twice.")
                if counts[name.key] >= per_species:
                    raise InputError(f"Past the cap of {per_species} for a species.")
                parse_target(photo.url)
                taken.add(key)
                counts[name.key] += 1
                if key in held_keys:
                    raise InputError(ALREADY_HELD)
            except InputError as error:
                self._leave_out(place, str(error))
            else:
                yield _tidied(replace(photo, licence=str(licence)))

    def _leave_out(self, place: str, reason: str) -> None:
        self.left_out[reason] += 1
        if self.left_out[reason] <= _EXAMPLES_FOR_EACH_REASON:
            self.examples.append(Skipped(place, reason))


def find_photo_table(
    files: Mapping[str, Path], species_column: str | None = None
) -> PhotoTable | None:
    """The photos that these files name by URL; None if they name none that way."""
    if archive := find_darwin_core(files):
        rows = occurrence_rows(archive)
        return PhotoTable(rows) if rows else None
    names = set(map(posixpath.basename, files))
    notes: list[str] = []
    tables = [
        rows
        for name, path in files.items()
        if named_as_table(name) or len(files) == 1
        if (rows := manifest_rows(name, path, names, species_column, notes))
    ]
    return PhotoTable(chain.from_iterable(tables), notes) if tables else None


def _tidied(photo: RemotePhoto) -> RemotePhoto:
    return replace(
        photo,
        url=medium_size(photo.url) if is_on_inaturalist(photo.url) else photo.url,
        credit=photo.credit[:_LONGEST_TEXT],
        source_url=web_link(photo.source_url) or web_link(photo.url),
        plant_id=photo.plant_id[:_LONGEST_TEXT],
        organ=organ_of(photo.organ) or "",
        date=photo.date[:40],
    )
