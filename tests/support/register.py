"""Trees in a register, and visits whose photos get the answer that a test chooses."""

from sqlalchemy import insert

from leafwise.names import split_cultivar
from leafwise_db.library import regions, revisions, species
from leafwise_db.schema.tables import Identification, Tree
from leafwise_db.trees import register
from tests.support.survey import PLACE, patch


def plant(local, *trees, region="south"):
    """Each is a dict of a tree's columns, with `name` for its species and cultivar."""
    with local.state.write() as tx:
        revisions.lock(tx)
        region_id, rows = regions.resolve(tx, region), []
        for tree in map(dict, trees):
            name = tree.pop("name", None)
            base, cultivar = split_cultivar(name) if name else (None, "")
            named = {"species_id": base and species.ensure(tx, base).id, "cultivar": cultivar}
            rows.append({"region_id": region_id, **PLACE, **named, **tree})
        tx.execute(insert(Tree), rows)
        register.changed(tx, region_id)


def tree(survey, number, **query):
    """As an admin reads it, or None."""
    return next(iter(survey.admin.items("trees", tree_id=number, **query)), None)


def answer(survey, scores, verdict="uncertain"):
    """Let the photos of later records have these scores, by name."""
    with survey.local.state.write() as tx:
        asked = tx.get(Identification, survey.identification)
        first = asked.result["results"][0]
        results = [
            first | {"species": species.require(tx, name).id, "score": score}
            for name, score in scores.items()
        ]
        asked.result = asked.result | {"verdict": verdict, "results": results}


def confirmed(survey, **fields):
    return patch(survey.admin, survey.record(**fields), status="confirmed")


def correct(survey, number, expect=200, **fields):
    seen = tree(survey, number)
    body = {"seen": seen["version"]} | fields
    return survey.admin.request("PATCH", f"trees/{seen['id']}", expect, json=body).json()
