"""Finding a species' photos, near a place first and then anywhere."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from leafwise.leafsets.records import Skipped
from leafwise.sources.addresses import web_link
from leafwise.sources.inaturalist.client import PAGE_SIZE, INaturalist, Observation, Photo, Query
from leafwise.sources.inaturalist.photo_choice import (
    LEAF_SHARE,
    OTHER_ORGAN_SHARE,
    Candidate,
    choose,
)
from leafwise.sources.inaturalist.places import Place
from leafwise.sources.inaturalist.species import Species
from leafwise.sources.licences import DEFAULT_LICENCES, RESERVED, read_licence, refusal
from leafwise.sources.remote_photos import RemotePhoto, medium_size, observation_plant_id, photo_key

DEFAULT_PER_SPECIES = 56  # accuracy still climbs up to here, which is as far as it was measured
# The values of the annotations "Leaves" (36) and "Flowers and Fruits" (12).
_ORGANS = {38: "leaf", 39: "leaf", 13: "flower", 14: "fruit"}
_NO_LEAVES = {37, 40}  # "Breaking Leaf Buds" and "No Live Leaves"
_FLOWER_BUDS = 15
_SEASONAL_FROM = 30  # degrees of latitude, beyond which many trees are bare for five months
_LEAVES = {"term_id": 36, "term_value_id": "38,39"}
_FLOWERS_OR_FRUIT = {"term_id": 12, "term_value_id": "13,14"}
_PHOTOS_PER_OBSERVATION = 5
_COUNTED_PER_OBSERVER = 3  # so that a search goes on until it has several observers' photos
_MAX_PAGES = 10
_IDS_PER_REQUEST = 100  # so that the URL stays short
_SMALLEST_PAGE = 50
_CANDIDATES_PER_PHOTO = 4


@dataclass(frozen=True)
class _Search:
    """A search runs until `share` of the photos wanted could come from those that it `serves`."""

    near: bool
    query: Query
    share: float
    serves: Callable[[Candidate], bool]
    in_season: bool = False  # or else, in spring, all of the newest observations are of twigs


_SEARCHES = (
    _Search(True, _LEAVES, LEAF_SHARE, lambda found: found.subject == "leaf"),
    _Search(True, {}, 2, lambda found: True, in_season=True),
    _Search(False, _LEAVES, LEAF_SHARE, lambda found: found.subject == "leaf"),
    _Search(
        False, _FLOWERS_OR_FRUIT, 2 * OTHER_ORGAN_SHARE, lambda found: found.in_flower_or_fruit
    ),
    _Search(False, {"quality_grade": "research"}, 1, lambda found: True, in_season=True),
    _Search(False, {}, 1, lambda found: True),
)


def choose_photos(
    api: INaturalist,
    species: Species,
    place: Place | None,
    per_species: int = DEFAULT_PER_SPECIES,
    licences: Collection[str] = DEFAULT_LICENCES,
    held: Iterable[str] = (),
    avoid: Iterable[str] = (),
) -> list[RemotePhoto]:
    """The photos that bring a species up to `per_species`, the best first.

    `held` are the URLs of its photos in the library. Those in `avoid`, such as dead links and
    photos that an admin removed, are not taken and do not count.
    """
    held_keys, avoided = set(map(photo_key, held)), set(map(photo_key, avoid))
    codes = [kind.lower().replace(" ", "-") for kind in licences if kind.startswith("CC")]
    if len(held_keys) >= per_species or not codes:
        return []
    base = {"taxon_id": species.taxon_id, "photos": "true", "photo_license": ",".join(codes)}
    per_page = min(PAGE_SIZE, max(_SMALLEST_PAGE, _CANDIDATES_PER_PHOTO * per_species))
    pool: dict[str, Candidate] = {}
    for search in _SEARCHES:
        if search.near and place is None:
            continue
        query = {**base, **(place.query if search.near and place else {}), **search.query}
        if search.in_season and place and (winter := _winter(place.lat)):
            query["month"] = ",".join(str(each) for each in range(1, 13) if each not in winter)
        pages = islice(api.observations(query, per_page), _MAX_PAGES)
        while _lacks(search, pool.values(), per_species) and (page := next(pages, None)):
            for observation in page:
                for found in _candidates(observation, species, licences, search.near):
                    if (key := photo_key(found.photo.url)) not in avoided:
                        pool.setdefault(key, found)
    return choose(
        [found for key, found in pool.items() if key not in held_keys],
        [found for key, found in pool.items() if key in held_keys],
        per_species - len(held_keys),
        per_species,
    )


def confirm_licences(
    api: INaturalist, photos: Sequence[RemotePhoto], licences: Collection[str] = DEFAULT_LICENCES
) -> list[RemotePhoto | Skipped]:
    """Give photos from a CSV export their own licence and credit, or say why they are left out.

    Other photos are returned unchanged, as is an export's photo that is hosted elsewhere.
    """
    doubtful = {
        each.url: each.licence_of_observation
        for each in photos
        if each.licence_of_observation and api.serves(each.url)
    }
    ids = sorted(set(doubtful.values()))
    own: dict[str, RemotePhoto] = {}
    for start in range(0, len(ids), _IDS_PER_REQUEST):
        some = ",".join(map(str, ids[start : start + _IDS_PER_REQUEST]))
        for page in api.observations({"id": some}):
            own |= {
                photo_key(medium_size(photo.url)): _remote(each, photo, "")
                for each in page
                for photo in each.photos
            }

    def confirmed(photo: RemotePhoto) -> RemotePhoto | Skipped:
        if (found := own.get(photo_key(medium_size(photo.url)))) is None:
            return Skipped(photo.url, "The photo is no longer on iNaturalist.")
        if reason := refusal(read_licence(found.licence), licences):
            return Skipped(photo.url, reason)
        return replace(found, species=photo.species)

    return [confirmed(photo) if photo.url in doubtful else photo for photo in photos]


def _lacks(search: _Search, pool: Iterable[Candidate], per_species: int) -> bool:
    observers = {
        found.photo.plant_id: found.observer
        for found in pool
        if found.confirmed and not found.may_be_bare and search.serves(found)
    }
    counts = Counter(observers.values()).values()
    enough = math.ceil(search.share * per_species)
    return sum(min(count, _COUNTED_PER_OBSERVER) for count in counts) < enough


def _winter(lat: float | None) -> Collection[int]:
    if lat is None or abs(lat) < _SEASONAL_FROM:
        return ()
    return (11, 12, 1, 2, 3) if lat > 0 else (5, 6, 7, 8, 9)


def _is_in_winter(observation: Observation) -> bool:
    lat = re.match(r"-?\d+(\.\d+)?", observation.location)
    month = re.match(r"\d+-(\d\d)", observation.observed_on)
    return bool(lat and month and int(month[1]) in _winter(float(lat[0])))


def _candidates(
    observation: Observation, species: Species, licences: Collection[str], near: bool
) -> Iterator[Candidate]:
    taxon = observation.taxon
    if observation.spam or not taxon or species.taxon_id not in (taxon.id, *taxon.ancestor_ids):
        return
    confirmed = observation.quality_grade == "research" or (
        observation.num_identification_agreements > 0
        and not observation.num_identification_disagreements
    )
    # Few people look at planted trees, so one that nobody disputes is kept as a last resort.
    if not confirmed and (observation.num_identification_disagreements or not observation.captive):
        return
    noted = {note.controlled_value_id for note in observation.annotations if note.vote_score >= 0}
    organs = frozenset(_ORGANS[value] for value in noted & _ORGANS.keys())
    if "leaf" not in organs and (noted & _NO_LEAVES or (_FLOWER_BUDS in noted and not organs)):
        return
    may_be_bare = "leaf" not in organs and _is_in_winter(observation)
    for position, photo in enumerate(observation.photos[:_PHOTOS_PER_OBSERVATION]):
        remote = _remote(observation, photo, species.name)
        unusable = photo.hidden or photo.flags or not photo.url
        if unusable or refusal(read_licence(remote.licence), licences):
            continue
        # An annotation belongs to the whole observation, so it is trusted only for the first photo.
        if position == 0 and len(organs) == 1:
            remote = replace(remote, organ=min(organs))
        observer = observation.user.login
        yield Candidate(remote, observer, organs, near, confirmed, position == 0, may_be_bare)


def _remote(observation: Observation, photo: Photo, species: str) -> RemotePhoto:
    observer = observation.user.name or observation.user.login
    credit = photo.attribution
    if not credit or credit == "no rights reserved":  # the line of a CC0 photo names nobody
        credit = ", ".join(filter(None, [observer, credit]))
    return RemotePhoto(
        url=medium_size(photo.url),
        species=species,
        licence=str(read_licence(photo.license_code or RESERVED)),
        credit=credit,
        source_url=web_link(observation.uri)
        or f"https://www.inaturalist.org/observations/{observation.id}",
        plant_id=observation_plant_id(observation.id),
        date=observation.observed_on,
    )
