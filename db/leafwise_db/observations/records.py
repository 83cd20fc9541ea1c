"""An observation's row and photos: filling them in, reading, editing and deleting them."""

import hmac
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, Literal

from sqlalchemy import func, select

from leafwise.errors import ForbiddenError, InputError
from leafwise.names import parse_name
from leafwise.photos.file_types import format_of
from leafwise.sources.licences import read_licence
from leafwise_db import versions
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import regions, revisions, species
from leafwise_db.observations import doubts, sensitive
from leafwise_db.observations.doubts import name_of as name_of
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import (
    GLOBAL,
    Contribution,
    Document,
    Identification,
    Observation,
    Region,
    Species,
)
from leafwise_db.state import Transaction
from leafwise_db.storage import scrubbing, tombstones, trash
from leafwise_db.submissions import contributions, identifications, uploads
from leafwise_db.trees import records as trees

Status = Literal["unconfirmed", "confirmed", "rejected"]

DEFAULT_LICENCE = "CC BY 4.0"
# The three that GBIF publishes records under, from the freest to the strictest.
LICENCE_URLS = {
    "CC0 1.0": "http://creativecommons.org/publicdomain/zero/1.0/legalcode",
    "CC BY 4.0": "http://creativecommons.org/licenses/by/4.0/legalcode",
    "CC BY-NC 4.0": "http://creativecommons.org/licenses/by-nc/4.0/legalcode",
}
KEPT_RESULTS = 5
_EARLIEST_YEAR = 1900
_CLOCK_SLACK = timedelta(days=1)
_KEPT_NAMES = 20
# In degrees: how far outside its area a region keeps a record that no other region is around, and
# how far a record may move within a region that has no area.
_BORDER, _LONGEST_MOVE = 0.1, 0.5
# What an admin's confirmation vouches for, besides the name.
_VOUCHED = ("lat", "lon", "accuracy_m", "observed_at", "tree_id", *trees.MEASURED)


@dataclass(frozen=True)
class Sighting:
    """What the observer says."""

    lat: float
    lon: float
    species: int | str | None = None  # None for the first result, if that is confident
    accuracy_m: float | None = None
    observed_at: datetime | None = None  # None for when the photos were sent
    tree_id: str = ""
    notes: str = ""
    credit: str = ""
    licence: str = DEFAULT_LICENCE
    girth_cm: float | None = None
    height_m: float | None = None
    condition: str = ""
    planted: bool | None = None
    state: trees.TreeState = "standing"


def folder(observation_id: str) -> str:
    return f"observations/{observation_id}"


def photo_path(observation_id: str, position: int) -> str:
    return f"{folder(observation_id)}/{position}"


def photo_paths(observation: Observation) -> list[str]:
    return [photo_path(observation.id, position) for position in range(len(observation.photos))]


def local_time(observed_at: datetime, utc_offset_minutes: int) -> datetime:
    return observed_at.astimezone(timezone(timedelta(minutes=utc_offset_minutes)))


def fill(
    tx: Transaction,
    observation: Observation,
    identification: Identification,
    files: list[bytes],
    sighting: Sighting,
) -> None:
    result = identification.result or {}
    organs = identifications.organs_of(identification)
    observation.identification_id = identification.id
    asked = identification.job.region
    observation.region_id = _region(tx, asked, sighting.lat, sighting.lon, sighting.tree_id)
    observation.state = sighting.state
    observation.photos = [
        {"organ": organ, "hint": photo.hint, "media_type": f"image/{format_of(file)}".lower()}
        for organ, photo, file in zip(organs, identification.photos, files, strict=True)
    ]
    observation.answer = {
        "verdict": result["verdict"],
        "top_k": identification.top_k,
        "newest_species": tx.scalar(select(func.max(Species.id))),
        "results": [
            {"species": each["species"], "score": each["score"]}
            for each in result["results"][:KEPT_RESULTS]
        ],
    }
    observed_at = sighting.observed_at or identification.created_at
    _apply(tx, observation, asdict(sighting) | {"observed_at": observed_at})


def _region(tx: Transaction, asked: Region, lat: float, lon: float, tree_id: str) -> int:
    """The one asked for, unless the place is inside another and not inside it, or far from it.

    A visit to one of its trees stays in it wherever it is, and is then flagged if that is far.
    """
    if (tree := trees.by_number(tx, asked.id, tree_id)) and not tree.from_visits:
        return asked.id
    around = [region.id for region in regions.around(tx, lat, lon)]
    if asked.id != GLOBAL and asked.slug is not None:
        area = regions.area_of(asked)
        if not area or asked.id in around or (not around and area.distance(lat, lon) < _BORDER):
            return asked.id
    return around[0] if around else GLOBAL


def _apply(tx: Transaction, observation: Observation, changes: dict[str, Any]) -> None:
    for name, value in changes.items():
        if name == "species":
            _name(tx, observation, value)
        elif name == "observed_at":
            _date(observation, value)
        else:
            setattr(observation, name, _known_licence(value) if name == "licence" else value)


def _known_licence(text: str) -> str:
    """The licence's name, however it was spelt."""
    given = read_licence(text)
    for name in LICENCE_URLS:
        known = read_licence(name)
        if given.kind == known.kind and given.version in ("", known.version):
            return name
    raise InputError(
        f"An observation's licence is one of {', '.join(LICENCE_URLS)}, since GBIF takes no other.",
        "unknown_licence",
    )


def _name(tx: Transaction, observation: Observation, reference: int | str | None) -> None:
    """A new name creates no species: a public key could fill the list with them."""
    observation.is_chosen = reference is not None
    if reference is None:
        is_gone = observation.state == "gone"  # its photos then show whatever is there now
        if observation.answer["verdict"] == "no_leaf" and not is_gone:
            raise InputError("The identification found no plant, so name one.", "no_species")
        if observation.answer["verdict"] != "confident" or is_gone:
            observation.given_name = observation.given_key = ""
            observation.doubt = doubts.about(tx, observation)
            return
        reference = doubts.results(tx, observation)[0].species.id
    known = (species.find if isinstance(reference, int) else species.find_in_use)(tx, reference)
    if known is None:
        species.require_a_name(str(reference))
    name = parse_name(known.scientific_name if known else str(reference))
    observation.given_name, observation.given_key = name.scientific, name.key
    observation.given_species_id = known.id if known else None
    observation.doubt = doubts.about(tx, observation)


def _date(observation: Observation, moment: datetime) -> None:
    if moment.year < _EARLIEST_YEAR or moment > now() + _CLOCK_SLACK:
        raise InputError(
            f"The time {moment.date()} is in the future, or before {_EARLIEST_YEAR}. "
            "Check the camera's clock.",
            "invalid_time",
        )
    observation.observed_at = moment.astimezone(UTC)
    observation.utc_offset_minutes = (moment.utcoffset() or timedelta()) // timedelta(minutes=1)


def id_for(tx: Transaction, caller: Caller, observation_id: str) -> str:
    """Exports publish ids, and an app key is public. So a caller with no client id, who could be
    anyone, is given the id with a secret after it, and only that opens the record for them.
    """
    if not caller.is_anonymous:
        return observation_id
    key = revisions.install(tx).link_secret.encode()
    secret = hmac.digest(key, ascii(("observation", observation_id)).encode(), "sha256")
    return f"{observation_id}-{secret[:12].hex()}"


def get(tx: Transaction, caller: Caller, reference: str) -> Observation:
    """Only its owner and its region's admins may know that an observation exists."""
    observation = tx.get(Observation, reference.partition("-")[0])
    if observation and caller.is_anonymous:
        expected = id_for(tx, caller, observation.id)
        if not hmac.compare_digest(reference.encode(errors="replace"), expected.encode()):
            observation = None
    if observation is None or not (
        caller.administers(observation.region_id) or keys.owns(tx, caller, observation.sender)
    ):
        raise keys.not_found(tx, caller, "observation", observation.sender if observation else None)
    return observation


def remember_names(tx: Transaction, observation: Observation) -> None:
    """Call this before a change of name. An earlier one may be that of a sensitive species."""
    names = (*observation.former_names, observation.given_name, name_of(tx, observation))
    observation.former_names = list(dict.fromkeys(filter(None, names)))[-_KEPT_NAMES:]
    observation.is_cleared = False


def edit(tx: Transaction, caller: Caller, observation: Observation, changes: Document) -> bool:
    """Change fields of its `Sighting`. Only its owner may change species, credit and licence.

    A new species must be confirmed again. Returns whether anything else that a confirmation
    vouches for has changed. The caller holds the library's lock.
    """
    if ("lat" in changes) != ("lon" in changes):
        raise InputError("Give both lat and lon, or neither.", "incomplete_position")
    owners_own = changes.keys() & {"species", "credit", "licence"}
    if owners_own and not keys.owns(tx, caller, observation.sender):
        raise ForbiddenError(
            f"Only its owner may change the {' or '.join(sorted(owners_own))} that they gave."
        )
    terms = (observation.credit, observation.licence, observation.region_id)
    label, vouched = _label(observation), _vouched(observation)
    if "species" in changes:
        remember_names(tx, observation)
    if "lat" in changes and (changes["lat"], changes["lon"]) != (observation.lat, observation.lon):
        _move(tx, observation, changes["lat"], changes["lon"])
        caller.require_region(observation.region_id)
    _apply(tx, observation, changes)
    is_renamed = "species" in changes and label != (
        observation.given_species_id or observation.given_key
    )
    if is_renamed:
        observation.status, observation.confirmed_species_id = "unconfirmed", None
        observation.reviewed_at = observation.reviewer_key_id = None
        observation.is_renamed = True
    if is_renamed or terms != (observation.credit, observation.licence, observation.region_id):
        leave_library(tx, observation, "Its observation was changed.")
    if changes:
        scrubbing.clear_after(tx)
    tx.flush()
    return vouched != _vouched(observation)


def _move(tx: Transaction, observation: Observation, lat: float, lon: float) -> None:
    lists, region = sensitive.Lists(tx), observation.region
    was_sensitive = lists.why(observation)
    is_far = max(abs(lat - observation.lat), abs(lon - observation.lon)) > _LONGEST_MOVE
    if is_far and region.area_digest is None and not _is_registered(tx, observation):
        region = tx.get_one(Region, GLOBAL)
    observation.region = tx.get_one(Region, _region(tx, region, lat, lon, observation.tree_id))
    observation.region_id, observation.lat, observation.lon = observation.region.id, lat, lon
    observation.is_cleared = False
    observation.stays_sensitive |= bool(was_sensitive and not lists.why(observation))


def _is_registered(tx: Transaction, observation: Observation) -> bool:
    tree = trees.visited_by(tx, observation)
    return bool(tree and not tree.from_visits)


def _label(observation: Observation) -> int | str:
    return observation.species_id or observation.given_key


def _vouched(observation: Observation) -> list[object]:
    return [getattr(observation, name) for name in _VOUCHED]


def version(observation: Observation) -> str:
    return versions.of(observation.status, _label(observation), _vouched(observation))


def contribution_of(tx: Transaction, observation: Observation) -> Contribution | None:
    made = observation.contribution_id
    return tx.get(Contribution, made) if made else None


def leave_library(tx: Transaction, observation: Observation, reason: str) -> None:
    """Withdraw the specimens made of it. One that was withdrawn before stays on record as such."""
    contribution = contribution_of(tx, observation)
    if contribution and contribution.status != "withdrawn":
        contributions.close(tx, contribution, "withdrawn", reason)
        observation.contribution_id = observation.set_aside_as = None


def withdraw(tx: Transaction, observation: Observation) -> None:
    """The caller holds the library's lock."""
    leave_library(tx, observation, "Its observation was withdrawn.")
    if observation.status == "confirmed":
        revisions.advance(tx)  # it was among its region's counts
    if observation.idempotency_key != observation.request_digest:
        uploads.remember_requests(tx, [(observation.sender, observation.idempotency_key)])
    tx.delete(observation)
    tombstones.add(tx, "deleted", [observation.id])
    trash.discard(tx, folder(observation.id))
    scrubbing.clear_after(tx)
