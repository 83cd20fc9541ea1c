"""Regions: places with leaves, a species list and an index of their own."""

from flask import url_for

from leafwise_api.routes.blueprint import Reply, Routes
from leafwise_api.schemas import regions as schemas
from leafwise_api.schemas.fields import Paging
from leafwise_api.service import caller
from leafwise_db.library import regions
from leafwise_db.operations import regions as operations
from leafwise_db.state import Transaction

blueprint = Routes("regions", __doc__)


@blueprint.on("GET /regions", "any_key", schemas.RegionPage)
def listing(tx: Transaction, query: Paging) -> schemas.RegionPage:
    """List regions"""
    page = regions.listing(tx, query.window)
    return schemas.RegionPage(
        items=[schemas.Region.of(tx, caller(), each, with_area=False) for each in page.rows],
        next_cursor=page.next_cursor,
        default=schemas.DefaultRegion.of(regions.default(tx)),
    )


@blueprint.on("POST /regions", "global_admin", schemas.Region, 201, refusals=[404, 409])
def create(tx: Transaction, body: schemas.NewRegion) -> Reply:
    """Create a region"""
    region = operations.create(tx, caller(), body.slug, body.changes)
    return (
        schemas.Region.of(tx, caller(), region),
        201,
        {"Location": url_for(".read", slug=body.slug)},
    )


@blueprint.on("GET /regions/<slug>", "any_key", schemas.Region)
def read(tx: Transaction, slug: str) -> schemas.Region:
    """Read a region with its area"""
    return schemas.Region.of(tx, caller(), regions.get(tx, slug))


@blueprint.on("PATCH /regions/<slug>", "admin", schemas.Region)
def update(tx: Transaction, slug: str, body: schemas.RegionChange) -> schemas.Region:
    """Change a region's name, area or lists of species

    Changing the area needs an admin key that is not limited to regions.
    """
    return schemas.Region.of(tx, caller(), operations.update(tx, caller(), slug, body.changes))


@blueprint.on("DELETE /regions/<slug>", "global_admin", refusals=[409])
def delete(tx: Transaction, slug: str) -> None:
    """Remove a region that has no leaves

    Its trees and observations pass to the global library.
    """
    operations.remove(tx, caller(), slug)


@blueprint.on("PUT /default-region", "global_admin", schemas.DefaultRegion, refusals=[404])
def choose_default(tx: Transaction, body: schemas.DefaultChoice) -> schemas.DefaultRegion:
    """Choose the region that answers photos which name none"""
    return schemas.DefaultRegion.of(operations.choose_default(tx, caller(), body.region))


@blueprint.on("DELETE /default-region", "global_admin", schemas.DefaultRegion)
def reset_default(tx: Transaction) -> schemas.DefaultRegion:
    """Let the default region be chosen automatically again"""
    return schemas.DefaultRegion.of(operations.choose_default(tx, caller(), None))
