"""Computing the vectors of species' names that lack one.

The `names` job does so for all species, in chunks. A job that is about to fit or check a library
cannot wait for that, and computes those of its own species with `compute`.
"""

import logging
from collections.abc import Collection, Sequence

from leafwise.errors import LeafwiseError, UnavailableError
from leafwise.index.references import References
from leafwise.models.catalogue import Model
from leafwise.models.species_names import NameEncoder
from leafwise_db.jobs import leases, payloads
from leafwise_db.library import name_vectors
from leafwise_db.library.descriptors import Member
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks
from leafwise_worker.search import names
from leafwise_worker.search.describers import VECTOR_TYPE, Describers

log = logging.getLogger(__name__)

# About twenty seconds of work, beside which loading the text network costs little.
_BATCH = 64


def queue_if_lacking(state: State) -> None:
    """For names that no job has dealt with, because there were no weights or the model changed."""
    in_use = Describers(state).in_use()
    with state.read() as tx:
        is_due = not name_vectors.open_jobs(tx) and any(names.lacking(tx, m) for m in in_use)
    if is_due:
        with state.write() as tx:
            name_vectors.request(tx)


def run(context: Context, lease: leases.Lease) -> None:
    in_use = [] if lease.job.step else context.describers.in_use()
    with context.state.read() as tx:
        groups = [
            [
                payloads.NameItem(file=text, version=model.version)
                for text in names.lacking(tx, model)
            ]
            for model in in_use
        ]
    with leases.holding(context.state, lease) as (tx, job):
        if any(groups):
            chunks.hand_out(tx, job, *((items, _BATCH) for items in groups))
            return
        count, skipped = chunks.collect(tx, job.id)
        if skipped:
            detail = f"Names that cannot answer yet: {len(skipped):,}. {skipped[0]['reason']}"
            leases.fail(tx, job, "names_missing", detail)
        else:
            leases.finish(tx, job, {"names": count})


def run_chunk(context: Context, lease: leases.Lease) -> None:
    items = payloads.Chunk[payloads.NameItem].of(lease.job).items
    model = context.describers.model(items[0]["version"])
    with context.state.read() as tx:
        done = name_vectors.texts(tx, model.version)  # another job may have got there first
    _encode(context.state, model, [item["file"] for item in items if item["file"] not in done])
    with leases.holding(context.state, lease) as (tx, job):
        leases.finish(tx, job, {"count": len(items), "skipped": []})


def compute(context: Context, model: Model, among: Collection[int] | None = None) -> None:
    """Here and now, for these species or for all. Without the weights they stay lacking."""
    with context.state.read() as tx:
        texts = names.lacking(tx, model, among)
    if texts and context.describers.get(model).embeds:
        try:
            _encode(context.state, model, texts)
        except _NoWeightsError as error:
            log.warning("%s", error)


def named_library(
    context: Context, model: Model, members: Sequence[Member], region_id: int
) -> References:
    """These specimens, with the names that answer beside them in a region."""
    compute(context, model, {member.species for member in members})
    return context.names.added_to(context.matrices.references(model, members), region_id)


class _NoWeightsError(LeafwiseError):
    """Not an outage, after which a job would wait and try again for ever."""


def _encode(state: State, model: Model, texts: Sequence[str]) -> None:
    encoder = NameEncoder(model, state.settings)
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        try:
            vectors = encoder.encode(batch).astype(VECTOR_TYPE)
        except UnavailableError as error:
            raise _NoWeightsError(str(error), error.code) from error
        with state.write() as tx:
            stored = {text: each.tobytes() for text, each in zip(batch, vectors, strict=True)}
            name_vectors.store(tx, model.version, stored)
