"""Gatherings: a region's library from iNaturalist's photos."""

from flask import request

from leafwise_api.routes.blueprint import Reply, Routes, queued
from leafwise_api.schemas.fields import Accepted
from leafwise_api.schemas.gatherings import NewGathering
from leafwise_api.service import perform
from leafwise_db.library import gatherings
from leafwise_db.operations import leaf_sets as operations

blueprint = Routes("gatherings", __doc__)


@blueprint.on("POST /gatherings", "admin", Accepted, 202)
def create(body: NewGathering) -> Reply:
    """Gather licensed photos of a place's trees; workers download and import them

    The place is `lat` and `lon`, or `place`, or else the region's area. The same fields may come
    as a multipart form, with a checklist or a tree inventory as the file `checklist`. A new region
    and `retire_starter` need an admin key that is not limited to regions.
    """
    file = request.files.get("checklist")
    listed, notes = gatherings.read_species(file.read(), body.species_column) if file else ([], [])
    return queued(perform(operations.gather, body.order(listed, notes)))
