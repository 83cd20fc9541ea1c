"""A region's library as a pack is made from it."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Self

import numpy as np
from sqlalchemy import select

from leafwise.errors import NotFoundError
from leafwise.index.references import References
from leafwise.index.scorers.scenes import looks_of
from leafwise.pack import packing
from leafwise.pack.classifier import Classifier
from leafwise.pack.portable_network import Built
from leafwise_db.library import descriptors, regions, revisions, specimens
from leafwise_db.library.descriptors import Member
from leafwise_db.observations.sensitive import withheld_specimens
from leafwise_db.schema.tables import Document, Species, Specimen
from leafwise_db.state import State, Transaction
from leafwise_worker.search.matrix import Matrices

_PICTURES_TRIED = 5


@dataclass(frozen=True)
class Source:
    revision: int
    members: list[Member]
    listed: list[int]
    facts: dict[int, Document]  # by species
    withheld: list[int]  # the specimens whose pictures it may not hold

    @classmethod
    def read(cls, tx: Transaction, region_id: int) -> Self:
        revision = revisions.install(tx).revision  # first, so that it claims no later change
        members = descriptors.live(tx, packing.MODEL.version, region_id)
        known = {member.species for member in members}
        facts = {each.id: _facts(each) for each in tx.scalars(select(Species)) if each.id in known}
        listed = sorted(regions.listed_species(tx, region_id))
        withheld = withheld_specimens(tx, Specimen.region_id.in_(regions.scope(region_id)))
        return cls(revision, members, listed, facts, sorted(withheld))

    @property
    def digest(self) -> str:
        parts = [version("leafwise"), packing.FORMAT, self.members, self.listed, self.facts]
        parts.append(self.withheld)
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _facts(species: Species) -> Document:
    return {
        "id": species.id,
        "scientific_name": species.scientific_name,
        "authorship": species.authorship,
        "genus": species.genus,
        "family": species.family,
        "common_names": {lang: names[:1] for lang, names in species.common_names.items()},
    }


def build(
    state: State, matrices: Matrices, source: Source, network: Built
) -> tuple[dict[str, bytes], Document]:
    """The pack's files by name, and a count of what it holds."""
    library = matrices.references(packing.MODEL, source.members)
    classifier = Classifier.fit(library, source.listed)
    entries = [
        packing.Entry(source.facts[each], _picture(state, library.take(library.species == each)))
        for each in classifier.species.tolist()
    ]
    contents = {
        "species": len(entries),
        "species_left_out": len(source.facts) - len(entries),
        "leaves_on_paper_only": classifier.of_silhouettes,
    }
    return packing.pack_files(classifier, network, entries), contents


def notes(contents: Document) -> list[str]:
    """What an operator should know of a pack with these contents."""
    if contents["leaves_on_paper_only"]:
        return ["The library holds only silhouettes, so the pack names only leaves on paper."]
    if count := contents["species_left_out"]:
        return [f"It leaves out {count} species that the library knows by silhouettes alone."]
    return []


def _picture(state: State, own: References) -> packing.Picture | None:
    """Of a species' specimens, the most typical that has one."""
    scenes = looks_of(packing.MODEL.layout, own.matrix, own.rows)[0]
    order = np.argsort(-scenes @ scenes.sum(axis=0), kind="stable")
    typical = own.specimens[order[:_PICTURES_TRIED]].tolist()
    with state.read() as tx:
        shown = specimens.shown(tx, typical)
    for specimen in (shown[id_] for id_ in typical if id_ in shown):
        credit, licence = (specimen.provenance.get(key, "") for key in ("credit", "licence"))
        with suppress(NotFoundError):
            path = specimens.picture_path(specimen.folder or "", "thumbnail")
            return packing.Picture(state.store.get(path), credit, licence)
    return None
