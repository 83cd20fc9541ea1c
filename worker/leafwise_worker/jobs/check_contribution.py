"""Checking a contribution: its quality, near-duplicates, and whether the library disagrees."""

import io
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from PIL import Image

from leafwise.arrays import Mask
from leafwise.errors import InputError
from leafwise.imaging import NEAR_DUPLICATE_BITS
from leafwise.index.verdicts import Answer
from leafwise.models.descriptor import FLAWS, HEADER, KIND, Description, Kind, is_traced
from leafwise.names import near_misses
from leafwise.photos.organs import Organ, may_be_leaf, organ_of_each
from leafwise_db.jobs import leases, payloads
from leafwise_db.library import regions, revisions, species, specimens
from leafwise_db.library.revisions import NewSpecimen
from leafwise_db.schema.tables import Contribution, Document, Identification, Job, Specimen
from leafwise_db.state import Transaction
from leafwise_db.storage import trash
from leafwise_db.storage.store import Store
from leafwise_db.submissions import contributions, identifications, uploads
from leafwise_worker.context import Context
from leafwise_worker.jobs.identify import decode, discarding_if_unwanted
from leafwise_worker.jobs.ingest import Origin, describe, digest_of, ingest
from leafwise_worker.search.searchers import Searcher

# The most useful contributions are those that the library gets wrong, so mere disagreement is no
# concern. It is one when the library is sure, or leans one way and all but rules the label out.
_PLAUSIBLE_RANKS = 25
_LEANING = 0.5
_RULED_OUT = 0.02
_SUGGESTIONS = 3
_SAME_LEAF = 0.5  # of the smaller outline lies within the other


def run(context: Context, lease: leases.Lease) -> None:
    with discarding_if_unwanted(context.state, lease.job.id, contributions.folder(lease.job.id)):
        _check(context, lease)


def _check(context: Context, lease: leases.Lease) -> None:
    state, job_id = context.state, lease.job.id
    with state.read() as tx:
        if (contribution := tx.get(Contribution, job_id)) is None:
            raise leases.LeaseLostError
        organs = _organs(tx, lease.job, contribution)
    searcher = context.searchers.get(contribution.region_id)
    hints = payloads.CheckContribution.of(lease.job).hints
    files = [state.store.get(uploads.staged_path(job_id, at)) for at in range(len(hints))]
    leaves, descriptions = [], []
    for at, photo in enumerate(decode(context, files)):
        name, provenance = contribution.species_name, contribution.provenance
        if organs[at] != "auto":
            provenance = provenance | {"organ": organs[at]}
        origin = Origin(name, "", digest_of(files[at]), job_id, provenance, hints[at])
        try:
            look = describe(context, searcher.model, photo, hints[at], provenance, judged=True)
            folder = f"{contributions.folder(job_id)}/{at}"
            leaves.append(ingest(context, photo, origin, folder, {searcher.model: look}))
        except InputError:
            continue
        descriptions.append(look.description)
    answer, known_alike = None, set[int]()
    if descriptions and not searcher.is_empty:
        answer = context.searchers.recogniser(searcher).answer(descriptions, _PLAUSIBLE_RANKS)
        known_alike = _known_alike(searcher, descriptions)

    with leases.holding(state, lease, changes_library=True) as (tx, job):
        contribution = tx.get_one(Contribution, job_id)
        if contribution.status == "checking":
            concerns = [
                *_flaws(descriptions),
                *_near_duplicates(tx, contribution, leaves),
                *_new_name(tx, contribution),
                *_disagreement(tx, contribution, answer, known_alike),
            ]
            contribution.suggestions = [
                {"species": each.species, "score": each.score}
                for each in (answer.candidates[:_SUGGESTIONS] if answer else ())
            ]
            is_same = partial(_is_same_leaf, state.store)
            contributions.record_check(tx, contribution, leaves, concerns, is_same)
        else:
            trash.discard(tx, contributions.folder(job_id))
        job.payload = {}  # the hints are the specimens' now, and go with them
        leases.finish(tx, job)


def _is_same_leaf(store: Store, leaf: NewSpecimen, copy: Specimen) -> bool:
    """Of one photo: whether the two outlines cover the same part of it."""
    ours, theirs = _mask(store, str(leaf.folder)), _mask(store, str(copy.folder))
    if ours.shape != theirs.shape:
        return True
    return bool((ours & theirs).sum() > _SAME_LEAF * min(ours.sum(), theirs.sum()))


def _mask(store: Store, folder: str) -> Mask:
    with Image.open(io.BytesIO(store.get(specimens.picture_path(folder, "mask")))) as stored:
        return np.asarray(stored) > 0


def _organs(tx: Transaction, job: Job, contribution: Contribution) -> list[Organ]:
    """As they were sent with the photos, or with the identification that was confirmed."""
    confirmed = contribution.identification_id
    if confirmed and (identification := tx.get(Identification, confirmed)):
        return identifications.organs_of(identification)
    sent = payloads.CheckContribution.of(job)
    return organ_of_each(sent.organs, len(sent.hints))


def _concern(code: str, detail: str) -> Document:
    return {"code": code, "detail": detail}


def _is_single_leaf(photo: Description) -> bool:
    """Else it shows a plant as it stands, which may well run out of the frame or out of focus."""
    is_outdoors = photo.vector is None or photo.vector[KIND] in (Kind.UNTRACED, Kind.OFF_PAPER)
    return may_be_leaf(photo.organ) and not is_outdoors


def _flaws(descriptions: Sequence[Description]) -> Iterator[Document]:
    leaves = filter(_is_single_leaf, descriptions)
    for flaw in dict.fromkeys(flaw for each in leaves for flaw in each.flaws):
        yield _concern(flaw, FLAWS[flaw])


def _near_duplicates(
    tx: Transaction, contribution: Contribution, leaves: Sequence[NewSpecimen]
) -> Iterator[Document]:
    own = [leaf.fingerprint for leaf in leaves if leaf.fingerprint is not None]
    for specimen_id, other in revisions.fingerprints(tx, regions.scope(contribution.region_id)):
        if any(((each ^ other) % 2**64).bit_count() <= NEAR_DUPLICATE_BITS for each in own):
            detail = "It looks like a duplicate of a photo that was sent before."
            yield _concern("near_duplicate", detail) | {"specimen": specimen_id}
            return


def _new_name(tx: Transaction, contribution: Contribution) -> Iterator[Document]:
    """Only an admin adds a species. An app's contribution waits for one in any case."""
    name = contribution.species_name
    if contribution.species_id or species.find_in_use(tx, name):
        return
    if near := near_misses(name, species.known_names(tx)):
        yield _concern("near_miss", f"The name is new, and may be a misspelling of {near[0]}.")
    elif contribution.trusted:
        yield _concern("new_species", "The name is new, and an admin decides whether to add it.")


def _known_alike(searcher: Searcher, descriptions: Sequence[Description]) -> set[int]:
    """The species that the library knows from photos of this sort: single leaves, or plants."""
    references = searcher.index.references
    traced = is_traced(references.read(HEADER))
    alike = np.isin(traced, [_is_single_leaf(each) for each in descriptions])
    return set(references.species[alike].tolist())


def _disagreement(
    tx: Transaction, contribution: Contribution, answer: Answer | None, known_alike: set[int]
) -> Iterator[Document]:
    if answer is None or not answer.candidates:
        return
    named = species.find(tx, contribution.species_id or contribution.species_name)
    best = answer.candidates[0]
    if named is not None and best.species == named.id:
        return
    disagrees = answer.verdict == "confident"
    if named and named.id in known_alike:
        score = next((each.score for each in answer.candidates if each.species == named.id), None)
        disagrees |= score is None or (best.score >= _LEANING and score < _RULED_OUT)
    if disagrees:
        other = species.get(tx, best.species).scientific_name
        yield _concern("disagreement", f"The library disagrees: it looks more like {other}.")
