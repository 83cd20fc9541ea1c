"""Trees: a region's register. An observation with a tree's number is a visit to it."""

from leafwise_api.routes.blueprint import Routes
from leafwise_api.schemas import trees as schemas
from leafwise_api.schemas.maps import Tiles
from leafwise_api.schemas.observations import InLanguage
from leafwise_api.service import caller, links, state
from leafwise_db.library import regions, species
from leafwise_db.observations import sensitive
from leafwise_db.operations import trees as operations
from leafwise_db.state import Transaction
from leafwise_db.trees import records, register, search

blueprint = Routes("trees", __doc__)


@blueprint.on("GET /trees", "sharing_key", schemas.TreePage, refusals=[403, 404])
def listing(tx: Transaction, query: schemas.TreeQuery) -> schemas.TreePage:
    """List trees, or find the nearest

    A key that is not an admin's gets only the registers that are shown to apps, without their
    sensitive trees.
    """
    wanted, near = query.wanted(regions.visible(tx, caller(), query.region)), query.position
    page = search.listing(tx, caller(), wanted, query.window, near)
    lists = sensitive.Lists(tx) if caller().role == "admin" else None
    return schemas.TreePage.of(
        page, lambda each: schemas.Tree.of(tx, caller(), each, query.lang, lists, near)
    )


@blueprint.on("GET /trees/map", "admin", schemas.TreeMap)
def clusters(tx: Transaction, query: schemas.TreeMapQuery) -> schemas.TreeMap:
    """Trees in clusters, as a map shows them"""
    wanted = query.wanted(regions.visible(tx, caller(), query.region))
    found = search.clusters(tx, wanted, query.across)
    return schemas.TreeMap(
        clusters=[schemas.TreeCluster.of(each, tree=each.only) for each in found],
        tiles=Tiles.of(state().settings),
    )


@blueprint.on("GET /trees/<id:id>", "sharing_key", schemas.VisitedTree)
def read(tx: Transaction, id: int, query: InLanguage) -> schemas.VisitedTree:
    """Read a tree and, as an admin, its visits"""
    tree = records.get(tx, caller(), id)
    return schemas.VisitedTree.with_visits(tx, caller(), tree, links(tx), query.lang)


@blueprint.on("PATCH /trees/<id:id>", "admin", schemas.VisitedTree, refusals=[409])
def correct(tx: Transaction, id: int, body: schemas.TreeCorrection) -> schemas.VisitedTree:
    """Correct a tree

    Its photo check follows at once.
    """
    tree = operations.correct(tx, caller(), id, body.facts, body.seen, body.new_species)
    return schemas.VisitedTree.with_visits(tx, caller(), tree, links(tx), species.FALLBACK_LANGUAGE)


@blueprint.on("DELETE /trees/<id:id>", "admin")
def delete(tx: Transaction, id: int) -> None:
    """Delete a tree that was entered by mistake

    Its visits stay, as observations. For one that was felled, set its `state` to `gone`.
    """
    operations.remove(tx, caller(), id)


@blueprint.on("GET /registers", "admin", schemas.Registers)
def registers(tx: Transaction) -> schemas.Registers:
    """How many trees each of your regions has, and whether apps are shown them"""
    found = register.regions_of(tx, caller())
    return schemas.Registers(items=[schemas.Register.of(tx, each) for each in found])


@blueprint.on("PUT /registers/<slug>", "admin", schemas.Register)
def show(tx: Transaction, slug: str, body: schemas.RegisterChange) -> schemas.Register:
    """Show a region's trees to apps, or hide them

    An app key is public, so anyone can then read where they stand. They are hidden at first.
    """
    return schemas.Register.of(tx, operations.show_to_apps(tx, caller(), slug, body.shown_to_apps))
