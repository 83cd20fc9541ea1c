"""Making a specimen of a photo: its descriptors, and its pictures in the store."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from leafwise.arrays import Mask
from leafwise.errors import InputError
from leafwise.features.photo import NO_LEAF
from leafwise.imaging import Photo, encode_mask, encode_thumbnail, encode_working, fingerprint
from leafwise.models.catalogue import Model
from leafwise.models.describer import Look
from leafwise_db.library import specimens
from leafwise_db.library.revisions import NewSpecimen
from leafwise_db.schema.tables import Document
from leafwise_db.storage.store import Store
from leafwise_worker.context import Context
from leafwise_worker.jobs.identify import hint_from
from leafwise_worker.search.describers import stored_form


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


def describe(
    context: Context,
    model: Model,
    photo: Photo,
    hint: Document | None,
    provenance: Document,
    *,
    judged: bool = False,
) -> Look:
    """A `judged` photo is looked at as one to identify is, and is refused if it shows no plant."""
    organ = provenance.get("organ", "auto")
    look = context.describers.get(model).look(photo, hint_from(hint), organ, specimen=not judged)
    if look.description.vector is None:
        raise InputError("The photo shows no plant." if judged else NO_LEAF, "no_leaf")
    return look


def _seen(look: Look) -> tuple[Mask, Mask]:
    """The blade and the whole leaf. Where no outline was traced, all of the photo counts."""
    leaf = look.leaf
    return (leaf.mask, leaf.whole) if leaf.found else (np.ones_like(leaf.mask),) * 2


def store_views(store: Store, folder: str, photo: Photo, look: Look) -> None:
    mask, whole = _seen(look)
    store.put(specimens.picture_path(folder, "mask"), encode_mask(mask))
    store.put(specimens.picture_path(folder, "thumbnail"), encode_thumbnail(photo, whole))


def ingest(
    context: Context,
    photo: Photo,
    origin: Origin,
    folder: str,
    known: Mapping[Model, Look] = MappingProxyType({}),
) -> NewSpecimen:
    """Describe a photo for every model in use, so that a re-index under way need not.

    `known` has the looks that the caller has taken already.
    """

    def look_by(model: Model) -> Look:
        return known.get(model) or describe(context, model, photo, origin.hint, origin.provenance)

    first, *others = context.describers.in_use()
    looks = {first: look_by(first)}
    for model in others:
        with suppress(InputError):  # that model's re-index reports it
            looks[model] = look_by(model)
    working = encode_working(photo)
    context.state.store.put(specimens.picture_path(folder, "photo"), working)
    store_views(context.state.store, folder, photo, looks[first])
    return NewSpecimen(
        **vars(origin),
        descriptors=[stored_form(model, each.description) for model, each in looks.items()],
        copy_digest=digest_of(working),
        fingerprint=fingerprint(photo, _seen(looks[first])[0]),
        folder=folder,
    )
