"""Feature studies of the live library."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np

from leafwise import study  # which imports a part only when it is used
from leafwise.arrays import Floats, Ints
from leafwise.errors import InputError
from leafwise.models.descriptor import HEADER, is_traced, outline_of
from leafwise_db.jobs import leases
from leafwise_db.library import descriptors, indexes, leaf_sets, species
from leafwise_worker.context import Context
from leafwise_worker.search.index_files import OUTLINE_NAMES

_BLOCK = 4096


@dataclass(frozen=True)
class LibraryTable:
    """The outline features of every leaf that answers in a region."""

    values: Floats
    names: list[str]
    species: list[str]
    collections: list[str]
    groups: Ints
    left_out: int  # photos with no traced outline, such as most taken outdoors


def library_table(context: Context, region_id: int) -> LibraryTable:
    model = context.describers.current()
    with context.state.read() as tx:
        if serving := indexes.serving(tx, region_id):
            model = context.describers.model(serving.model)
        members = descriptors.live(tx, model.version, region_id)
        names = {id_: species.get(tx, id_).scientific_name for id_ in {m.species for m in members}}
        sets = {
            id_: f"{leaf_sets.get(tx, id_).name} ({id_})" if id_ > 0 else "contributions"
            for id_ in {member.collection for member in members}
        }
    if not members:
        raise InputError("The library has no leaves. Import a leaf set first.", "empty_library")
    references = context.matrices.references(model, members)
    traced = is_traced(references.read(HEADER))
    references, members = references.take(traced), list(compress(members, traced))
    plants = Counter(id_ for id_, _ in {(each.species, each.group) for each in members})
    if sum(count > 1 for count in plants.values()) < 2:
        raise InputError(
            "A study needs traced outlines of two plants each, of at least two species. "
            f"Photos here that have one: {len(members):,} of {len(traced):,}. "
            "Those taken outdoors mostly have none.",
            "too_few_species",
        )
    blocks = np.array_split(references.rows, len(members) // _BLOCK + 1)
    return LibraryTable(
        values=np.concatenate([outline_of(references.matrix[rows]) for rows in blocks]),
        names=OUTLINE_NAMES,
        species=[names[member.species] for member in members],
        collections=[sets[member.collection] for member in members],
        groups=references.groups,
        left_out=len(traced) - len(members),
    )


def run(context: Context, lease: leases.Lease) -> None:
    table = library_table(context, lease.job.region_id)
    report = study.study_library(
        table.values, table.names, table.species, table.collections, table.groups
    )
    with leases.holding(context.state, lease) as (tx, job):
        leases.finish(tx, job, {"study": job.id, "left_out": table.left_out, **report})
