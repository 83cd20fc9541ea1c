"""The starter library: loaded once, on an install's first start."""

from contextlib import suppress

from sqlalchemy import select

from leafwise.errors import ConflictError
from leafwise.leafsets import read_checklist
from leafwise.models.layout import EMBEDDED
from leafwise.models.model import Model
from leafwise.starter import CHECKLIST, load_starter
from leafwise_db.jobs import leases, queues
from leafwise_db.library import descriptors, leaf_sets, revisions, species
from leafwise_db.library.revisions import Extracted, NewSpecimen
from leafwise_db.schema.tables import GLOBAL, Descriptor, Specimen
from leafwise_db.state import Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import refit
from leafwise_worker.search.extractors import VECTOR_TYPE

SET_NAME = "starter"

_PHOTOLESS = select(Specimen.digest, Specimen.id).where(Specimen.folder.is_(None))


def _digest(position: int) -> str:
    return f"starter {position}"


def _shipped(model: Model) -> list[Extracted]:
    vectors = load_starter(model).vectors.astype(VECTOR_TYPE)
    return [Extracted(model.version, bool(each[EMBEDDED]), each.tobytes()) for each in vectors]


def load_once(context: Context) -> None:
    with context.state.read() as tx:
        if revisions.install(tx).starter_loaded:
            return
    model = context.extractors.current(download=True)
    with context.state.write() as tx:
        install = revisions.lock(tx)
        first_start, install.starter_loaded = not install.starter_loaded, True
        if not (first_start and context.state.settings.starter):
            return
        lease = _add(tx, model)
    _fit(context, lease)


def load_again(context: Context) -> None:
    model = context.extractors.current(download=True)
    with context.state.write() as tx:
        revisions.lock(tx)
        if tx.scalar(_PHOTOLESS.where(Specimen.stage != "withdrawn").limit(1)):
            raise ConflictError("The starter library is already loaded.")
        lease = _add(tx, model)
    _fit(context, lease)


def _fit(context: Context, lease: leases.Lease | None) -> None:
    # If this outlasts the lease, a worker has taken the job over.
    with suppress(leases.LeaseLostError):
        if lease is not None:
            refit.run(context, lease)


def _add(tx: Transaction, model: Model) -> leases.Lease | None:
    """Returns the lease of the job that fits them."""
    starter = load_starter(model)
    leaf_set = leaf_sets.ensure(tx, SET_NAME, GLOBAL, starter.credit, starter.licence)
    species.apply_checklist(tx, read_checklist(CHECKLIST)[0], listed=False)
    ids = {name: species.ensure(tx, name).id for name in dict.fromkeys(starter.names)}
    labelled = [
        (NewSpecimen(name, f"{at:04}", _digest(at), _digest(at), [extracted]), ids[name])
        for at, (name, extracted) in enumerate(zip(starter.names, _shipped(model), strict=True))
    ]
    revisions.add(tx, labelled, GLOBAL, leaf_set_id=leaf_set.id)
    job = queues.add(tx, "refit", queues.BATCH, payload={"name": SET_NAME})
    return leases.claim_part_of(tx, job.id)


def update(tx: Transaction, model: Model) -> None:
    """Starter specimens have no photo to extract from: their descriptors ship with a release."""
    has = select(Descriptor.id).filter_by(specimen_id=Specimen.id, extractor=model.version).exists()
    ids = dict(tx.execute(_PHOTOLESS.where(Specimen.stage != "withdrawn", ~has)).all())
    if ids:
        shipped = {_digest(at): each for at, each in enumerate(_shipped(model))}
        descriptors.replace(tx, {id_: shipped[digest] for digest, id_ in ids.items()})
