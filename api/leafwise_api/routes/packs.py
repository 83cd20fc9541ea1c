"""Packs: a region's library as a model that answers on a phone."""

import hashlib
from contextlib import ExitStack
from threading import BoundedSemaphore

from flask import Response, request
from werkzeug.wsgi import FileWrapper

from leafwise.errors import BusyError
from leafwise_api.routes.blueprint import Reply, Routes, queued
from leafwise_api.schemas import packs as schemas
from leafwise_api.schemas.fields import Accepted
from leafwise_api.service import caller, state
from leafwise_db.library import packs, regions
from leafwise_db.operations import packs as operations
from leafwise_db.state import Transaction

blueprint = Routes("packs", __doc__)

_BYTES = "application/octet-stream"
# A slow download holds a thread, and some must be left for photos.
_downloads = BoundedSemaphore(32)


@blueprint.on("GET /packs", "any_key", schemas.PackList)
def listing(tx: Transaction) -> schemas.PackList:
    """List the packs that are turned on"""
    own = caller().region_ids if caller().role == "admin" else ()
    items = [
        schemas.ListedPack.with_status(
            tx, each, request.url_root, for_admin=own is None or each.region_id in own
        )
        for each in packs.listing(tx)
    ]
    return schemas.PackList(items=items)


@blueprint.on("GET /packs/<region>", "any_key", schemas.Pack)
def read(region: str) -> Response:
    """Read a pack's version, size and files

    `region` is a slug, or `global`. It answers 304 to `If-None-Match`.
    """
    with state().read() as tx:
        pack = schemas.Pack.of(packs.published(tx, regions.resolve(tx, region)), request.url_root)
    body = pack.model_dump_json().encode()
    headers = {"Cache-Control": "private, no-cache"}
    response = Response(body, mimetype="application/json", headers=headers)
    response.set_etag(hashlib.sha256(body).hexdigest()[:32])
    response.make_conditional(request)
    return response


@blueprint.on("GET /packs/<region>/files/<sha256>", "any_key", media_types=[_BYTES], refusals=[416])
def download(region: str, sha256: str) -> Response:
    """Download a file of a pack

    Its ETag is its checksum, and `Range` resumes a download.
    """
    with state().read() as tx:
        file = packs.file(packs.published(tx, regions.resolve(tx, region)), sha256)
    if not _downloads.acquire(blocking=False):
        raise BusyError("Many packs are being downloaded. Try again shortly.", "too_many_downloads")
    with ExitStack() as held:
        held.callback(_downloads.release)
        path = held.enter_context(state().store.local_copy(file["path"]))
        response = Response(FileWrapper(held.enter_context(path.open("rb")), 1 << 16))
        response.mimetype, response.content_length = _BYTES, path.stat().st_size
        response.headers.set("Content-Disposition", "attachment", filename=file["name"])
        response.set_etag(sha256)
        response.make_conditional(request, True, response.content_length)
        response.call_on_close(held.pop_all().close)
    return response


@blueprint.on("POST /packs/<region>", "admin", Accepted, 202)
def turn_on(tx: Transaction, region: str) -> Reply:
    """Turn a region's pack on, or build it again

    Anyone with a key can then download what the region's library knows.
    """
    return queued(operations.turn_on(tx, caller(), region))


@blueprint.on("DELETE /packs/<region>", "admin")
def turn_off(tx: Transaction, region: str) -> None:
    """Turn a region's pack off, and delete its files"""
    operations.turn_off(tx, caller(), region)
