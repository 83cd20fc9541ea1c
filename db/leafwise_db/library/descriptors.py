"""Reading the library as an index needs it, and replacing descriptors that are outdated."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, delete, func, or_, select

from leafwise_db.library import models, regions, revisions
from leafwise_db.schema.tables import Activation, Descriptor, Specimen, answering
from leafwise_db.state import Transaction

WHOLE = Descriptor.embedded.is_(True)  # not an outline alone


class Member(NamedTuple):
    descriptor: int
    specimen: int
    species: int
    group: int
    collection: int
    region: int


def members(tx: Transaction, version: str, *conditions: ColumnElement[bool]) -> list[Member]:
    # A region's contributions count as one collection.
    collection = func.coalesce(Specimen.leaf_set_id, -Specimen.region_id)
    columns = (Specimen.id, Specimen.species_id, Specimen.leaf_group, collection)
    rows = tx.execute(
        select(Descriptor.id, *columns, Specimen.region_id)
        .join(Specimen, Specimen.id == Descriptor.specimen_id)
        .where(Descriptor.model == version, *conditions)
        # By file, so that an index does not depend on which chunk of an import ended first.
        .order_by(collection, Specimen.file, Specimen.id)
    )
    return [Member._make(row) for row in rows]


def _in_fit(region_id: int, offered: ColumnElement[bool] | None) -> ColumnElement[bool]:
    answers = and_(Specimen.region_id.in_(regions.scope(region_id)), answering.ANSWERS)
    if offered is None:
        return answers
    return or_(and_(Specimen.region_id == region_id, answering.IS_FILED, offered), answers)


def live(
    tx: Transaction, version: str, region_id: int, offered: ColumnElement[bool] | None = None
) -> list[Member]:
    """What answers in a region, and those of its own leaves that are `offered` for a check."""
    return members(tx, version, _in_fit(region_id, offered))


def live_ids(
    tx: Transaction, region_id: int, offered: ColumnElement[bool] | None = None
) -> set[int]:
    """As `live`, whichever models have described them."""
    return set(tx.scalars(select(Specimen.id).where(_in_fit(region_id, offered))))


def changes(
    tx: Transaction,
    version: str,
    region_id: int,
    since: int,
    present: Iterable[int],
    *,
    opening: bool = False,
) -> tuple[list[Member], list[int]]:
    """What to add to an index that was right at a revision, and the specimens to remove first.

    An activation changes what answers and touches no specimen. After one, and on `opening` an
    index, the specimens that are `present` in it are therefore compared with all that answer.
    """
    scope = regions.scope(region_id)
    changed = and_(Specimen.region_id.in_(scope), Specimen.revision > since)
    removed = set(tx.scalars(select(Specimen.id).where(changed)))
    steps = select(Activation.id).where(Activation.region_id.in_(scope))
    if opening or tx.scalar(steps.where(Activation.revision > since).limit(1)):
        had, wanted = set(map(int, present)), live_ids(tx, region_id)
        removed |= had - wanted
        if lacking := wanted - had - removed:
            stale = lacking | removed
            every = live(tx, version, region_id)
            return [each for each in every if each.specimen in stale], sorted(removed)
    return members(tx, version, changed, answering.ANSWERS), sorted(removed)


def vectors(tx: Transaction, ids: Collection[int]) -> dict[int, bytes]:
    rows = tx.execute(select(Descriptor.id, Descriptor.vector).where(Descriptor.id.in_(ids)))
    return dict(rows.all())


def outdated(
    tx: Transaction,
    version: str,
    *,
    embeds: bool,
    region_id: int | None = None,
    everything: bool = False,
) -> list[int]:
    """The specimens that lack a descriptor by this model, or its embedding."""
    query = select(Specimen.id).where(Specimen.stage != "withdrawn").order_by(Specimen.id)
    if region_id is not None:
        query = query.where(Specimen.region_id.in_(regions.scope(region_id)))
    has = select(Descriptor.id).where(
        Descriptor.specimen_id == Specimen.id, Descriptor.model == version
    )
    lacking = ~(has.where(Descriptor.embedded) if embeds else has).exists()
    return list(tx.scalars(query if everything else query.where(lacking)))


def replace(tx: Transaction, extracted: Mapping[int, revisions.NewDescriptor]) -> None:
    """Store new descriptors by specimen. An outline alone never replaces a whole one."""
    revisions.lock(tx)
    present = select(Specimen.id).where(Specimen.id.in_(extracted), Specimen.stage != "withdrawn")
    replaced = []
    for specimen_id in tx.scalars(present).all():
        new = extracted[specimen_id]
        old = tx.scalar(select(Descriptor).filter_by(specimen_id=specimen_id, model=new.model))
        if old is not None:
            if old.vector == new.vector or (old.embedded and not new.embedded):
                continue
            tx.delete(old)
            tx.flush()
            replaced.append(specimen_id)
        tx.add(Descriptor(specimen_id=specimen_id, **vars(new)))
    if replaced:
        revisions.change(tx, Specimen.id.in_(replaced))


def prune(tx: Transaction) -> None:
    """Delete the descriptors of models that no index, pack or job uses any more."""
    used = models.kept(tx) | models.packed(tx) | models.compared(tx)
    tx.execute(delete(Descriptor).where(Descriptor.model.not_in(used)))


def drop_spare(tx: Transaction, specimen_ids: Collection[int]) -> None:
    """Delete those that only a comparison left. A move would take them to be up to date."""
    spare = Descriptor.model.not_in(models.kept(tx) | models.packed(tx))
    tx.execute(delete(Descriptor).where(spare, Descriptor.specimen_id.in_(specimen_ids)))
