"""Gatherings: a region's library from iNaturalist's photos."""

from flask import request

from leafwise_api.http.auth import require_global_admin
from leafwise_api.routes.blueprint import Reply, Routes, accepted
from leafwise_api.schemas.fields import Accepted
from leafwise_api.schemas.gatherings import NewGathering
from leafwise_api.service import caller, change
from leafwise_db.library import gatherings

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
    order = body.order(listed, notes)
    with change(region=order.region, place=order.place, dry_run=order.dry_run) as tx:
        region = gatherings.region_of(tx, order)
        if region is None or order.retire_starter:
            require_global_admin()
        else:
            caller().require_region(region.id)
        job = gatherings.queue(tx, order)
    return accepted("jobs.read", Accepted(id=job.id, status="queued"))
