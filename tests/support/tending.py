"""Looking at which leaves answer, and stopping an import halfway."""

from leafwise.index.checks import Comparison
from leafwise_db.jobs import queues
from leafwise_db.library import regions
from leafwise_worker.jobs import refit
from leafwise_worker.runtime import runner
from leafwise_worker.search.names import NameCache
from leafwise_worker.search.searchers import Searchers


def answering(local, region=None):
    """Specimens with their species, in a worker that has kept up and in one that starts now."""
    with local.state.read() as tx:
        region_id = regions.resolve(tx, region)
    context = local.context
    fresh = Searchers(local.state, context.describers, context.matrices, NameCache(local.state))
    found = [each.get(region_id).index.references for each in (context.searchers, fresh)]
    old, new = (sorted(zip(r.specimens.tolist(), r.species.tolist(), strict=True)) for r in found)
    assert old == new
    assert len(dict(new)) == len(new)
    return dict(new)


def decide_checks(monkeypatch, verdict):
    """Drawn libraries are too small to score, so `verdict["worse"]` decides each comparison."""

    def compare(old, *_, **__):
        return Comparison(
            100, 0.9, 0.5, 0.01, True, len(old) > 0 and verdict["worse"], "Top-1 fell."
        )

    monkeypatch.setattr(refit, "compare_libraries", compare)


def import_unchecked(local, contents, name, **fields):
    """Run an import until its leaves are stored, and its check is due. Returns its job's path."""
    path = local.admin.upload_set(contents, name, **fields).headers["Location"]
    while local.admin.get(path).json()["done"] < len(contents):
        assert runner.run_next(local.context, queues.BATCH)
    return path


def models_answering(local):
    """The models that workers answer with, in any region. The API must name the same."""
    slugs = [None, *(each["slug"] for each in local.admin.items("regions"))]
    with local.state.read() as tx:
        region_ids = [regions.resolve(tx, slug) for slug in slugs]
    found = {local.context.searchers.get(each).model.id for each in region_ids}
    said = {each["id"] for each in local.admin.get("models").json()["items"] if each["active"]}
    assert (
        found == said >= {each["model"] for each in local.admin.items("indexes") if each["active"]}
    )
    return found
