"""Turning offline packs on and off. Without a slug, each takes the default region."""

from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import packs, regions, revisions
from leafwise_db.schema.tables import Job, Pack, Region
from leafwise_db.state import Transaction


def turn_on(tx: Transaction, caller: Caller, slug: str | None) -> Job:
    """If it is on already, it is built again, which also replaces a lost or damaged file."""
    region = _locked(tx, caller, slug)
    if tx.get(Pack, region.id) is None:
        tx.add(Pack(region_id=region.id))
    queues.drop_once(tx, "pack", region.id)
    job = queues.add(
        tx, "pack", queues.BATCH, region_id=region.id, payload=payloads.BuildPack(ordered=True)
    )
    audit_log.record(tx, caller, "Turn an offline pack on", job, region=region.slug)
    return job


def turn_off(tx: Transaction, caller: Caller, slug: str | None) -> Region:
    region = _locked(tx, caller, slug)
    packs.turn_off(tx, region.id)
    audit_log.record(tx, caller, "Turn an offline pack off", region=region.slug)
    return region


def prepare_export(tx: Transaction, caller: Caller, slug: str | None) -> Job:
    """Queue the first step of a build alone, which describes photos with the pack's model."""
    region = _locked(tx, caller, slug)
    job = queues.add(
        tx, "pack", queues.BATCH, region_id=region.id, payload=payloads.BuildPack(export=True)
    )
    audit_log.record(tx, caller, "Export an offline pack", job, region=region.slug)
    return job


def _locked(tx: Transaction, caller: Caller, slug: str | None) -> Region:
    revisions.lock(tx)
    region_id = regions.for_photo(tx, slug)
    caller.require_region(region_id)
    return tx.get_one(Region, region_id)
