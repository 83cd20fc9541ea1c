"""Which regions offer a pack, what each has published, and the files that they share."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import select

from leafwise.errors import NotFoundError
from leafwise_db.jobs import queues
from leafwise_db.library import revisions
from leafwise_db.schema.tables import Document, Job, Pack
from leafwise_db.state import Transaction
from leafwise_db.storage import trash

FOLDER = "packs"
_UNCLAIMED_FOR = timedelta(hours=6)


def listing(tx: Transaction) -> list[Pack]:
    return list(tx.scalars(select(Pack).order_by(Pack.region_id)))


def published(tx: Transaction, region_id: int) -> Pack:
    pack = tx.get(Pack, region_id)
    if pack is None:
        raise NotFoundError(
            "This region offers no pack. An admin can turn it on with `leafwise packs on`.",
            "no_pack",
        )
    if pack.version is None:
        raise NotFoundError("This region's pack has not been built yet.", "pack_not_built")
    return pack


def file(pack: Pack, sha256: str) -> Document:
    for each in (*pack.files, *pack.runtime):
        if each["sha256"] == sha256:
            return each
    raise NotFoundError("The pack has no such file any more. Read the pack again.", "pack_changed")


def last_job(tx: Transaction, region_id: int) -> Job | None:
    builds = select(Job).filter_by(kind="pack", region_id=region_id)
    return tx.scalar(builds.order_by(Job.created_at.desc()).limit(1))


def turn_off(tx: Transaction, region_id: int) -> None:
    revisions.lock(tx)
    queues.drop_once(tx, "pack", region_id)
    if pack := tx.get(Pack, region_id):
        replace_files(tx, pack, [], [])
        tx.delete(pack)


def paths(tx: Transaction) -> set[tuple[str, str]]:
    """The checksum and the path of each file that a pack names."""
    files = (each for pack in listing(tx) for each in (*pack.files, *pack.runtime))
    return {(each["sha256"], each["path"]) for each in files}


def new_path(tx: Transaction) -> str:
    """A place in the store, which is emptied again unless a pack comes to name it."""
    path = f"{FOLDER}/{queues.new_id()}"
    trash.discard_later(tx, path, _UNCLAIMED_FOR)
    return path


def replace_files(
    tx: Transaction, pack: Pack, files: Sequence[Document], runtime: Sequence[Document]
) -> None:
    """Files that no pack names any more leave the store. The caller holds the library's lock."""
    before = paths(tx)
    pack.files, pack.runtime = list(files), list(runtime)
    after = paths(tx)
    for _, path in after - before:
        trash.keep(tx, path)
    for _, path in before - after:
        trash.discard(tx, path)
