"""Looking at which leaves answer, and stopping an import halfway."""

from types import SimpleNamespace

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
    figures = {"n": 100, "old": 0.9, "new": 0.5, "standard_error": 0.01}

    def compare(*_, **__):
        return SimpleNamespace(scored=True, reason="Top-1 fell.", **figures, **verdict)

    monkeypatch.setattr(refit, "compare_libraries", compare)


def import_unchecked(local, contents, name, **fields):
    """Run an import until its leaves are stored, and its check is due. Returns its job's path."""
    path = local.admin.upload_set(contents, name, **fields).headers["Location"]
    while local.admin.get(path).json()["done"] < len(contents):
        assert runner.run_next(local.context, queues.BATCH)
    return path
