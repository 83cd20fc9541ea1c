"""Which models a library is on. Each is named by its version, as indexes and descriptors are."""

from datetime import timedelta

from sqlalchemy import or_, select

from leafwise.models import catalogue
from leafwise_db.jobs import payloads, queues
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Descriptor, IndexVersion, Install, Job, Pack
from leafwise_db.state import Transaction

WITHOUT_WEIGHTS = (
    "Until it has them, Leafwise cannot name a species by its name, or a plant outdoors. It "
    "answers by outline alone, which needs a library of leaves on paper."
)

_TIME_TO_MOVE = timedelta(days=30)  # after a comparison, for which its descriptors are kept

_ACTIVE = select(IndexVersion.model).where(IndexVersion.active).order_by(IndexVersion.region_id)


def current(tx: Transaction) -> str | None:
    """That of the global library's index, or else of a region's, or else the recorded one.

    None only until a worker or a command has first opened the install.
    """
    return tx.scalar(_ACTIVE.limit(1)) or tx.scalar(select(Install.model))


def is_fixed(tx: Transaction) -> bool:
    """Whether it takes a re-index to change the model: there is an index, or a described photo."""
    return bool(tx.scalar(select(_ACTIVE.exists() | select(Descriptor.id).exists())))


def in_use(tx: Transaction) -> list[str]:
    """Those that a new specimen needs: the current one, other active ones, those of re-indexes."""
    versions = [current(tx), *tx.scalars(_ACTIVE), *_under_way(tx, "reindex")]
    return list(dict.fromkeys(filter(None, versions)))


def knows_names(tx: Transaction) -> bool:
    """Whether a model in use can tell a species by its name alone."""
    return any(map(catalogue.knows_names, in_use(tx) or [tx.state.settings.model]))


def why_empty(tx: Transaction) -> str:
    """What to tell someone whose library has nothing to answer with."""
    if knows_names(tx):
        return "The library has no leaves and no names. Import a leaf set or a checklist."
    return (
        "The library has no leaves, and its model knows species only by their photos. "
        f"Import a leaf set, or run `leafwise reindex --model {catalogue.DEFAULT.id}`."
    )


def _under_way(tx: Transaction, kind: str) -> list[str]:
    jobs = select(Job).where(Job.kind == kind, Job.state.not_in(queues.FINAL))
    return [version for job in tx.scalars(jobs) if (version := payloads.ByModel.of(job).version)]


def kept(tx: Transaction) -> set[str]:
    """Those in use, and those of the indexes that can be gone back to."""
    return {*in_use(tx), *tx.scalars(select(IndexVersion.model))}


def packed(tx: Transaction) -> set[str]:
    """Those that packs are built from, which may not be the library's own."""
    return {*filter(None, tx.scalars(select(Pack.model))), *_under_way(tx, "pack")}


def compared(tx: Transaction) -> set[str]:
    """Those of comparisons that are recent or under way, whose work a move can reuse."""
    recent = or_(Job.finished_at.is_(None), Job.finished_at > now() - _TIME_TO_MOVE)
    jobs = tx.scalars(select(Job).where(Job.kind == "compare", recent))
    return {version for job in jobs for version in payloads.CompareModels.of(job).versions}
