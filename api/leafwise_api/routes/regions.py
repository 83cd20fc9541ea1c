"""Regions: places with leaves, a species list and an index of their own."""

from flask import url_for

from leafwise_api.http.auth import require_global_admin
from leafwise_api.routes.blueprint import Reply, Routes
from leafwise_api.schemas import regions as schemas
from leafwise_api.schemas.fields import Paging
from leafwise_api.service import caller, change, state
from leafwise_db.library import checklists, indexes, regions, revisions
from leafwise_db.observations import sensitive
from leafwise_db.schema.tables import Document, Region
from leafwise_db.state import Transaction

blueprint = Routes("regions", __doc__)


def _move(region: Region, area: Document | None) -> None:
    """An area decides which photos other regions get, so it is not one region's affair."""
    before = region.area
    if area != before:
        regions.set_area(region, area)
    if region.area != before:
        require_global_admin()


def _set_lists(tx: Transaction, region: Region, body: schemas.RegionChange) -> None:
    if body.species is not None:
        checklists.set_region_species(tx, region, body.species)
    if body.sensitive_species is not None:
        sensitive.set_listed(tx, region, body.sensitive_species)


@blueprint.on("GET /regions", "any_key", schemas.RegionPage)
def listing(query: Paging) -> schemas.RegionPage:
    """List regions"""
    with state().read() as tx:
        page = regions.listing(tx, query.window)
        return schemas.RegionPage(
            items=[schemas.Region.of(tx, each, with_area=False) for each in page.rows],
            next_cursor=page.next_cursor,
            default=schemas.DefaultRegion.of(regions.default(tx)),
        )


@blueprint.on("POST /regions", "global_admin", schemas.Region, 201, refusals=[404, 409])
def create(body: schemas.NewRegion) -> Reply:
    """Create a region"""
    with change(slug=body.slug) as tx:
        region = regions.create(tx, body.slug, body.name or body.slug, body.area)
        _set_lists(tx, region, body)
        return schemas.Region.of(tx, region), 201, {"Location": url_for(".read", slug=body.slug)}


@blueprint.on("GET /regions/<slug>", "any_key", schemas.Region)
def read(slug: str) -> schemas.Region:
    """Read a region with its area"""
    with state().read() as tx:
        return schemas.Region.of(tx, regions.get(tx, slug))


@blueprint.on("PATCH /regions/<slug>", "admin", schemas.Region)
def update(slug: str, body: schemas.RegionChange) -> schemas.Region:
    """Change a region's name, area or lists of species

    Changing the area needs an admin key that is not limited to regions.
    """
    with change(fields=sorted(body.model_fields_set)) as tx:
        revisions.lock(tx)
        region = regions.get(tx, slug)
        caller().require_region(region.id)
        region.name = body.name or region.name
        if "area" in body.model_fields_set:
            _move(region, body.area)
        _set_lists(tx, region, body)
        return schemas.Region.of(tx, region)


@blueprint.on("DELETE /regions/<slug>", "global_admin", refusals=[409])
def delete(slug: str) -> None:
    """Remove a region that has no leaves

    Its observations pass to the global library.
    """
    with change() as tx:
        revisions.lock(tx)
        region = regions.get(tx, slug)
        sensitive.before_removal(tx, region)
        regions.retire(tx, region)
        indexes.drop_all(tx, region.id)


@blueprint.on("PUT /default-region", "global_admin", schemas.DefaultRegion, refusals=[404])
def choose_default(body: schemas.DefaultChoice) -> schemas.DefaultRegion:
    """Choose the region that answers photos which name none"""
    with change(region=body.region) as tx:
        regions.choose_default(tx, regions.resolve(tx, body.region))
        return schemas.DefaultRegion.of(regions.default(tx))


@blueprint.on("DELETE /default-region", "global_admin", schemas.DefaultRegion)
def reset_default() -> schemas.DefaultRegion:
    """Let the default region be chosen automatically again"""
    with change() as tx:
        regions.choose_default(tx, None)
        return schemas.DefaultRegion.of(regions.default(tx))
