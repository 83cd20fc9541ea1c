"""Which of the photos that a table names by URL are fetched, by their licence and species."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from leafwise.errors import InputError
from leafwise.leafsets.manifests.entries import NO_SPECIES
from leafwise.leafsets.manifests.provenance import PROVENANCE, organ_of
from leafwise.leafsets.manifests.reading import is_url
from leafwise.leafsets.records import Row, Skipped
from leafwise.leafsets.tables.columns import has_value, header_key
from leafwise.names import parse_name
from leafwise.sources.addresses import parse_target, web_link
from leafwise.sources.licences import DEFAULT_LICENCES, RESERVED, read_licence, refusal
from leafwise.sources.remote_photos import (
    RemotePhoto,
    is_on_inaturalist,
    medium_size,
    observation_plant_id,
    photo_key,
)

DEFAULT_CAP = 100
ALREADY_HELD = "Already in the library."
_NOT_IDENTIFIED = "Not identified to a species."
_EXAMPLES_FOR_EACH_REASON = 5
_LONGEST_TEXT = 500
_CREDIT = f"{PROVENANCE['credit']} author username userlogin {PROVENANCE['collector']}"
_SOURCE = f"{PROVENANCE['source_url']} source page url link"


class PhotoSelection:
    """Takes rows one at a time, and keeps only the photos to fetch and counts of the rest.

    The `held` URLs are not fetched again, but count towards their species' cap. `stated` is the
    licence of rows that give none.
    """

    def __init__(
        self,
        licences: Collection[str] = DEFAULT_LICENCES,
        per_species: int = DEFAULT_CAP,
        held: Iterable[str] = (),
        stated: str = "",
    ) -> None:
        self.photos: list[RemotePhoto] = []
        self.left_out: Counter[str] = Counter()  # the number of rows, by reason
        self.examples: list[Skipped] = []  # the first few rows of each reason
        self._licences, self._per_species, self._stated = licences, per_species, stated
        self._held = set(map(photo_key, held))
        self._taken: set[str] = set()
        self._counts: Counter[str] = Counter()

    def add(self, row: Row) -> None:
        try:
            self.photos.append(self._accepted(_photo_of(row)))
        except InputError as error:
            reason = str(error)
            self.left_out[reason] += 1
            if self.left_out[reason] <= _EXAMPLES_FOR_EACH_REASON:
                # The reason is counted, so only the example quotes the cell.
                detail = row.fault if reason == NO_SPECIES else ""
                self.examples.append(Skipped(row.place, detail or reason))

    def _accepted(self, photo: RemotePhoto) -> RemotePhoto:
        # On iNaturalist, a photo without a licence is one whose owner has kept all rights.
        on_inaturalist = is_on_inaturalist(photo.url)
        licence = read_licence(photo.licence or (RESERVED if on_inaturalist else self._stated))
        if reason := refusal(licence, self._licences):
            raise InputError(reason)
        species, key = parse_name(photo.species).key, photo_key(photo.url)
        if key in self._taken:
            raise InputError("Listed twice.")
        if self._counts[species] >= self._per_species:
            raise InputError(f"Past the cap of {self._per_species} for a species.")
        parse_target(photo.url)
        self._taken.add(key)
        self._counts[species] += 1
        if key in self._held:
            raise InputError(ALREADY_HELD)
        return replace(
            photo,
            url=medium_size(photo.url) if on_inaturalist else photo.url,
            licence=str(licence),
            source_url=web_link(photo.source_url) or web_link(photo.url),
        )


def _photo_of(row: Row) -> RemotePhoto:
    cells = {header_key(key): text for key, text in reversed(row.provenance.items())}

    def first(spellings: str) -> str:
        return next(filter(has_value, filter(None, map(cells.get, spellings.split()))), "")

    is_export = {"id", "imageurl"} <= row.headers and row.headers & {"qualitygrade", "userlogin"}
    if not row.file:
        raise InputError("The row names no photo.")
    if not is_url(row.file):
        raise InputError("Only http and https URLs are fetched.")
    if not row.species:
        raise InputError(_NOT_IDENTIFIED if is_export else NO_SPECIES)
    if row.fault:
        raise InputError(row.fault)
    photo = RemotePhoto(
        row.file,
        row.species,
        # A blank in the photo's own column is not filled from that of its record.
        licence=licence if has_value(licence := row.provenance.get("licence", "")) else "",
        credit=first(_CREDIT)[:_LONGEST_TEXT],
        source_url=first(_SOURCE),
        plant_id=first(PROVENANCE["plant_id"])[:_LONGEST_TEXT],
        organ=organ_of(first("organ part")) or "",
        date=first(PROVENANCE["date"])[:40],
    )
    return _from_inaturalist_export(photo, first("id")) if is_export else photo


def _from_inaturalist_export(photo: RemotePhoto, observation: str) -> RemotePhoto:
    """The licence in iNaturalist's CSV is the observation's, so the photo's is asked for later."""
    if not re.fullmatch(r"[0-9]{1,18}", observation):
        raise InputError("The observation's id is not a whole number.")
    if parse_name(photo.species).rank not in ("species", "formula"):
        raise InputError(_NOT_IDENTIFIED)
    return replace(
        photo,
        licence=photo.licence or RESERVED,
        credit=f"{photo.credit or 'An observer'}, on iNaturalist",
        plant_id=observation_plant_id(int(observation)),
        licence_of_observation=int(observation),
    )
