"""Building a region's pack and publishing it.

A library on another model is first described by the pack's, in chunks. Those descriptors are kept,
so later builds describe only new photos.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress

from leafwise.errors import LeafwiseError, NotFoundError, UnavailableError
from leafwise.pack import packing
from leafwise.pack.portable_network import Built, read_network
from leafwise.pack.web_runtime import runtime_files
from leafwise_db.jobs import leases, payloads
from leafwise_db.library import descriptors, packs
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Document, Pack
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks, reindex
from leafwise_worker.search import pack_sources
from leafwise_worker.search.pack_sources import Source


def run(context: Context, lease: leases.Lease) -> None:
    try:
        if lease.job.step or not _plan(context, lease):
            _build(context, lease)
    except UnavailableError:
        raise
    except LeafwiseError as error:
        with leases.holding(context.state, lease, changes_library=True) as (tx, job):
            if pack := tx.get(Pack, job.region_id):
                pack.problem = str(error)
                if error.code == "empty_library":  # the old pack shows photos that are gone
                    packs.replace_files(tx, pack, [], [])
                    pack.version, pack.source, pack.contents = None, None, {}
            leases.fail(tx, job, error.code, str(error))


def network_of(context: Context) -> Built:
    try:
        return read_network(packing.MODEL.backbone, context.state.settings)
    except UnavailableError as error:  # trying again would not help, so the job fails
        raise LeafwiseError(f"A pack needs {packing.MODEL.id}. {error}", error.code) from error


def _plan(context: Context, lease: leases.Lease) -> bool:
    """Whether it has handed out photos to describe."""
    version, region_id = packing.MODEL.version, lease.job.region_id
    with leases.holding(context.state, lease, changes_library=True) as (tx, job):
        payloads.ByModel(version).save(job)
        if pack := tx.get(Pack, region_id):
            pack.model = version
        elif not payloads.BuildPack.of(job).export:
            return False
        outdated = descriptors.outdated(tx, version, embeds=True, region_id=region_id)
    if outdated:
        network_of(context)
        with leases.holding(context.state, lease) as (tx, job):
            reindex.hand_out(tx, job, outdated)
    return bool(outdated)


def _build(context: Context, lease: leases.Lease) -> None:
    state, order = context.state, payloads.BuildPack.of(lease.job)
    with state.read() as tx:
        count, skipped = chunks.collect(tx, lease.job.id)
        source = Source.read(tx, lease.job.region_id)
        old = None if order.export else tx.get(Pack, lease.job.region_id)
    report: Document = {"extracted": count, "skipped": skipped, "notes": []}
    if old is None or (old.source == source.digest and not (old.problem or order.ordered)):
        with leases.holding(state, lease) as (tx, job):
            leases.finish(tx, job, report | {"notes": ["No pack has changed."]})
        return
    files, contents = pack_sources.build(state, context.matrices, source, network_of(context))
    try:
        runtime, problem = runtime_files(state.settings), None
    except LeafwiseError as error:  # a native app has no need of it
        runtime, problem = {}, str(error)
    version = json.loads(files["pack.json"])["version"]
    report |= contents | {"pack": version}
    report["notes"] = pack_sources.notes(contents) + ([problem] if problem else [])
    report["megabytes"] = round(sum(map(len, files.values())) / 1e6, 1)
    while True:
        stored, shared = _store(state, files | runtime)
        with leases.holding(state, lease, changes_library=True) as (tx, job):
            if not shared <= packs.paths(tx):  # the pack that it shares with has just changed
                continue
            pack = tx.get(Pack, job.region_id)
            if pack is not None and pack.revision <= source.revision:
                # If the web runtime could not be fetched, the pack keeps the one that it has.
                for_web = [stored[name] for name in runtime] or pack.runtime
                packs.replace_files(tx, pack, [stored[name] for name in files], for_web)
                pack.revision, pack.source, pack.problem = source.revision, source.digest, problem
                pack.version, pack.contents, pack.built_at = version, contents, now()
            leases.finish(tx, job, report)
            return


def _store(
    state: State, files: Mapping[str, bytes]
) -> tuple[dict[str, Document], set[tuple[str, str]]]:
    """Each file's entry, and the checksum and path of those that another pack has put there."""
    with state.read() as tx:
        known = packs.paths(tx)
    entries, shared = {}, set()
    for name, content in files.items():
        entry = packing.listing(name, content)
        copies = (each for each in known if each[0] == entry["sha256"] and _is_sound(state, *each))
        if found := next(copies, None):
            shared.add(found)
            path = found[1]
        else:
            state.require_space(len(content))
            with state.write() as tx:
                path = packs.new_path(tx)
            state.store.put(path, content)
        entries[name] = entry | {"path": path}
    return entries, shared


def _is_sound(state: State, sha256: str, path: str) -> bool:
    with suppress(NotFoundError):
        return hashlib.sha256(state.store.get(path)).hexdigest() == sha256
    return False
