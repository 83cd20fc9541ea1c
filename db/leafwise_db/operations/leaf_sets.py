"""Importing, gathering, exporting and removing leaf sets."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import IO, Literal

from sqlalchemy import select

from leafwise.errors import InputError
from leafwise.leafsets import check_archive, manifest_csv
from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import gatherings, leaf_sets, regions, revisions, starter
from leafwise_db.library.gatherings import GatherOrder
from leafwise_db.library.leaf_sets import ImportOrder
from leafwise_db.schema.tables import GLOBAL, Job, LeafSet, Specimen
from leafwise_db.state import State, Transaction


def start_import(
    tx: Transaction, caller: Caller, order: ImportOrder, slug: str | None, job_id: str | None = None
) -> Job:
    region_id = regions.own(tx, caller, slug)
    job = queues.add(tx, "import", queues.BATCH, job_id, region_id=region_id, payload=order)
    if order.path is not None and not order.dry_run:
        queues.supersede(tx, job, order.path, order.name, region_id)
    detail = {"name": order.name, "region": slug, "dry_run": order.dry_run}
    audit_log.record(tx, caller, "Import a leaf set", job, **detail)
    return job


def upload(
    state: State,
    caller: Caller,
    order: ImportOrder,
    slug: str | None,
    file: IO[bytes],
    *,
    is_table: bool,
) -> Job:
    """Store an archive or a table where workers can read it, and start its import."""
    with state.read() as tx:
        regions.own(tx, caller, slug)  # refuses before anything is stored
    if not is_table:
        check_archive(file, state.settings.limits)
    job_id = queues.new_id()
    state.store.put(leaf_sets.upload_path(job_id, order), file)
    with state.write() as tx:
        return start_import(tx, caller, order, slug, job_id)


def gather(tx: Transaction, caller: Caller, order: GatherOrder) -> Job:
    """A new region is made only once its place is found. Until then the job is a global one."""
    region = gatherings.region_of(tx, order)
    if region is None or order.retire_starter:
        caller.require_global_admin()
    else:
        caller.require_region(region.id)
    if not re.fullmatch(regions.SLUG_PATTERN, order.region.lower()):
        raise InputError(
            "Name the region with up to 63 letters from a to z, digits, hyphens and underscores.",
            "invalid_slug",
        )
    if not (order.around() or order.place or order.species or gatherings.own_area(tx, order)):
        raise InputError(
            f"The region {order.region!r} has no area to look in. "
            "Give a position, a place's name or a list of species.",
            "no_place",
        )
    payload = payloads.Gather(
        order.set_name, order=asdict(order), may_set_area=caller.administers(GLOBAL)
    )
    region_id = region.id if region else GLOBAL
    job = queues.add(tx, "gather", queues.BATCH, region_id=region_id, payload=payload)
    if caller.key_id is None and not order.dry_run:
        queues.supersede(tx, job, order.set_name)
    title = f"Gather photos for {region.name if region else order.region}"
    detail = {"region": order.region, "place": order.place, "dry_run": order.dry_run}
    audit_log.record(tx, caller, title, job, **detail)
    return job


def export(
    state: State, caller: Caller, leaf_set_id: int, format_: Literal["zip", "csv"]
) -> tuple[LeafSet, Iterable[bytes]]:
    """Returns the set, and the parts of its archive or of its manifest."""
    with state.read() as tx:
        leaf_set = _own(tx, caller, leaf_set_id)
    leaves = leaf_sets.exported(state, leaf_set_id, with_photos_only=format_ == "zip")
    with state.write() as tx:
        exported = leaf_sets.get(tx, leaf_set_id)
        with audit_log.entry(tx, caller, "Export a leaf set", exported, format=format_):
            pass
    if format_ == "csv":
        return leaf_set, [manifest_csv(leaves).encode("utf-8-sig")]
    return leaf_set, leaf_sets.archive(leaf_set, leaves)


def remove(tx: Transaction, caller: Caller, leaf_set_id: int) -> LeafSet:
    revisions.lock(tx)
    leaf_set = _own(tx, caller, leaf_set_id)
    leaves = select(Specimen).filter_by(leaf_set_id=leaf_set_id).order_by(Specimen.id)
    rows = audit_log.first_rows(tx, leaves)
    with audit_log.entry(tx, caller, "Remove a leaf set", leaf_set, *rows):
        leaf_sets.remove(tx, leaf_set)
    return leaf_set


def add_starter(tx: Transaction, caller: Caller) -> None:
    starter.load_again(tx)
    audit_log.record(tx, caller, "Load the starter's names")


def _own(tx: Transaction, caller: Caller, leaf_set_id: int) -> LeafSet:
    leaf_set = leaf_sets.get(tx, leaf_set_id)
    caller.require_region(leaf_set.region_id)
    return leaf_set
