"""Regions."""

from flask import url_for

from leafwise_api.auth import requires
from leafwise_api.routes.blueprint import Reply, api_blueprint, paged
from leafwise_api.schemas import library as schemas
from leafwise_api.schemas.fields import Paging
from leafwise_api.service import caller, change, state
from leafwise_db import checklists, indexes, library, regions
from leafwise_db.tables import Document

blueprint = api_blueprint("regions")


@blueprint.get("/regions")
@requires("any_key")
@blueprint.input(Paging, location="query", arg_name="query")
@blueprint.output(schemas.RegionPage)
def listing(query: Paging) -> Document:
    """List regions"""
    with state().read() as tx:
        page = regions.listing(tx, query.window)
        return paged(page, lambda region: regions.document(tx, region, with_area=False))


@blueprint.post("/regions")
@requires("global_admin")
@blueprint.input(schemas.NewRegion, arg_name="body")
@blueprint.output(schemas.Region, 201)
def create(body: schemas.NewRegion) -> Reply:
    """Create a region"""
    with change(slug=body.slug) as tx:
        region = regions.create(tx, body.slug, body.name or body.slug, body.area)
        if body.species:
            checklists.set_region_species(tx, region, body.species)
        return regions.document(tx, region), 201, {"Location": url_for(".read", slug=body.slug)}


@blueprint.get("/regions/<slug>")
@requires("any_key")
@blueprint.output(schemas.Region)
def read(slug: str) -> Document:
    """Read a region with its area"""
    with state().read() as tx:
        return regions.document(tx, regions.get(tx, slug))


@blueprint.patch("/regions/<slug>")
@requires("admin")
@blueprint.input(schemas.RegionChange, arg_name="body")
@blueprint.output(schemas.Region)
def update(slug: str, body: schemas.RegionChange) -> Document:
    """Change a region's name, area or species list"""
    with change(fields=sorted(body.model_fields_set)) as tx:
        library.lock(tx)
        region = regions.get(tx, slug)
        caller().require_region(region.id)
        region.name = body.name or region.name
        if "area" in body.model_fields_set:
            regions.set_area(region, body.area)
        if body.species is not None:
            checklists.set_region_species(tx, region, body.species)
        return regions.document(tx, region)


@blueprint.delete("/regions/<slug>")
@requires("global_admin")
@blueprint.output({}, 204)
def delete(slug: str) -> str:
    """Remove a region that has no leaves"""
    with change() as tx:
        library.lock(tx)
        region = regions.get(tx, slug)
        regions.retire(tx, region)
        indexes.drop_all(tx, region.id)
    return ""
