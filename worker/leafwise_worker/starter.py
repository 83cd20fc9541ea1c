"""The starter library: loaded once, on an install's first start."""

from contextlib import suppress

from sqlalchemy import select

from leafwise.errors import ConflictError
from leafwise.leafsets import read_checklist
from leafwise.starter import CHECKLIST, load_starter
from leafwise_db.jobs import leases, queues
from leafwise_db.library import descriptors, leaf_sets, revisions, species
from leafwise_db.library.revisions import Extracted, NewSpecimen
from leafwise_db.schema.tables import GLOBAL, Specimen
from leafwise_db.state import Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import refit
from leafwise_worker.search.extractors import VECTOR_TYPE, current_version

SET_NAME = "starter"

_PHOTOLESS = select(Specimen.digest, Specimen.id).where(Specimen.folder.is_(None))


def _digest(position: int) -> str:
    return f"starter {position}"


def _shipped(version: str) -> list[Extracted]:
    vectors = load_starter(version).vectors.astype(VECTOR_TYPE)
    return [Extracted(version, embedded=True, vector=vector.tobytes()) for vector in vectors]


def load_once(context: Context) -> None:
    with context.state.write() as tx:
        install = revisions.lock(tx)
        first_start, install.starter_loaded = not install.starter_loaded, True
        if not (first_start and context.state.settings.starter):
            return
        lease = _add(tx)
    _fit(context, lease)


def load_again(context: Context) -> None:
    with context.state.write() as tx:
        revisions.lock(tx)
        if tx.scalar(_PHOTOLESS.where(Specimen.state != "withdrawn").limit(1)):
            raise ConflictError("The starter library is already loaded.")
        lease = _add(tx)
    _fit(context, lease)


def _fit(context: Context, lease: leases.Lease | None) -> None:
    # If this outlasts the lease, a worker has taken the job over.
    with suppress(leases.LeaseLostError):
        if lease is not None:
            refit.run(context, lease)


def _add(tx: Transaction) -> leases.Lease | None:
    """Returns the lease of the job that fits them."""
    starter = load_starter(current_version())
    leaf_set = leaf_sets.ensure(tx, SET_NAME, GLOBAL, starter.credit, starter.licence)
    species.apply_checklist(tx, read_checklist(CHECKLIST)[0], listed=False)
    ids = {name: species.ensure(tx, name).id for name in dict.fromkeys(starter.names)}
    labelled = [
        (NewSpecimen(name, f"{at:04}", _digest(at), _digest(at), [extracted]), ids[name])
        for at, (name, extracted) in enumerate(
            zip(starter.names, _shipped(current_version()), strict=True)
        )
    ]
    revisions.add(tx, labelled, GLOBAL, leaf_set_id=leaf_set.id)
    return leases.claim_part_of(tx, queues.add(tx, "refit", queues.BATCH).id)


def update(tx: Transaction, version: str) -> None:
    """Starter specimens have no photo to extract from: their descriptors ship with a release."""
    outdated = set(descriptors.outdated(tx, version, embeds=False, region_id=GLOBAL))
    ids = {digest: id_ for digest, id_ in tx.execute(_PHOTOLESS) if id_ in outdated}
    if ids:
        shipped = {_digest(at): each for at, each in enumerate(_shipped(version))}
        descriptors.replace(tx, {id_: shipped[digest] for digest, id_ in ids.items()})
