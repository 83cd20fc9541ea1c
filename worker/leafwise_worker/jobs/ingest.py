"""Making a specimen of a photo: its descriptors, and its pictures in the store."""

import hashlib
from dataclasses import dataclass

from leafwise.errors import InputError
from leafwise.imaging import Photo, encode_mask, encode_thumbnail, encode_working, fingerprint
from leafwise.models.extractor import Description
from leafwise_db.library import descriptors, specimens
from leafwise_db.library.revisions import NewSpecimen
from leafwise_db.schema.tables import Document
from leafwise_db.storage.store import Store
from leafwise_worker.context import Context
from leafwise_worker.jobs.identify import hint_from
from leafwise_worker.search.extractors import EXTRACTORS, current_version, stored_form


@dataclass(frozen=True)
class Origin:
    given_name: str
    file: str
    digest: str
    group: str
    provenance: Document
    hint: Document | None = None


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def describe(context: Context, photo: Photo, hint: Document | None, version: str) -> Description:
    description = context.extractors.get(version).reference(photo, hint_from(hint))
    if description.vector is None:
        raise InputError("No leaf was found in the photo.", "no_leaf")
    return description


def store_views(store: Store, folder: str, photo: Photo, description: Description) -> None:
    mask = description.segmentation.mask
    thumbnail = encode_thumbnail(photo, description.segmentation.whole)
    store.put(specimens.picture_path(folder, "mask"), encode_mask(mask))
    store.put(specimens.picture_path(folder, "thumbnail"), thumbnail)


def ingest(
    context: Context, photo: Photo, origin: Origin, folder: str
) -> tuple[NewSpecimen, dict[str, Description]]:
    """Describe a leaf for every extractor in use, so that a re-index under way cannot miss it."""
    with context.state.read() as tx:
        versions = {current_version()} | descriptors.extractors_in_use(tx) & set(EXTRACTORS)
    described = {version: describe(context, photo, origin.hint, version) for version in versions}
    description = described[current_version()]
    working = encode_working(photo)
    context.state.store.put(specimens.picture_path(folder, "photo"), working)
    store_views(context.state.store, folder, photo, description)
    specimen = NewSpecimen(
        **vars(origin),
        descriptors=[stored_form(version, each) for version, each in described.items()],
        copy_digest=digest_of(working),
        fingerprint=fingerprint(photo, description.segmentation.mask),
        folder=folder,
    )
    return specimen, described
