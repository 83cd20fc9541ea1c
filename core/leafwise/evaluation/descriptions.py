"""The default model's descriptions of many photos: on all cores, and cached by content."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.arrays import Ints, Progress
from leafwise.cache import ArrayCache
from leafwise.errors import InputError, UnavailableError
from leafwise.features import FEATURES_VERSION
from leafwise.features.photo import NO_LEAF
from leafwise.imaging import read_photo
from leafwise.index.references import References
from leafwise.leafsets.labelled_photos import LabelledPhoto, LabelledPhotos, number
from leafwise.models.embedder import load_embedder
from leafwise.models.extractor import Description, Extractor
from leafwise.parallel import map_in_processes
from leafwise.segmentation import SEGMENTER_VERSION, Segmentation
from leafwise.settings import Settings

Record = NDArray[Any]  # what ranking needs of a description, as one structured value
Records = dict[str, Record]  # by role: "reference" or "query"


@lru_cache(maxsize=1)
def _extractor(settings: Settings, embeds: bool) -> Extractor:
    return Extractor(load_embedder(settings) if embeds else None, settings.cache)


class Library:
    """Describes the rows of `training` as references and those of `testing` as queries."""

    def __init__(
        self,
        pool: LabelledPhotos,
        training: Ints,
        testing: Ints,
        settings: Settings,
        progress: Progress | None = None,
    ) -> None:
        self.pool, self.settings = pool, settings
        self.why_no_weights: str | None = None
        try:
            self.extractor = _extractor(settings, True)
        except UnavailableError as error:
            self.extractor, self.why_no_weights = _extractor(settings, False), str(error)

        self.matrix = np.zeros((len(pool.photos), self.extractor.size), np.float16)
        self.queries: dict[int, Description] = {}
        self.failures: dict[int, str] = {}
        # In the service, a plant's id means nothing outside its leaf set.
        self.groups = number(zip(pool.sets.tolist(), pool.groups.tolist(), strict=True))
        roles: dict[int, list[str]] = {}
        for role, rows in (("reference", training), ("query", testing)):
            for row in rows.tolist():
                roles.setdefault(row, []).append(role)
        for row, result in self._records(roles, progress):
            self._keep(row, result)
        self.failures = dict(sorted(self.failures.items()))

    def references(self, rows: Ints) -> References:
        """A specimen's id is its row in the pool."""
        return References(
            matrix=self.matrix,
            rows=rows,
            specimens=rows,
            species=self.pool.species[rows],
            groups=self.groups[rows],
            collections=self.pool.sets[rows],
            local=np.zeros(len(rows), dtype=bool),
        )

    def _records(
        self, roles: Mapping[int, list[str]], progress: Progress | None
    ) -> Iterator[tuple[int, Records | str]]:
        embeds = self.extractor.embeds
        version = f"{self.extractor.version}-{SEGMENTER_VERSION}-{FEATURES_VERSION}"
        cache = ArrayCache(self.settings.cache, f"{'fused' if embeds else 'outline'}-{version}")
        missing: dict[int, list[str]] = {}
        for row, wanted in roles.items():
            for role in wanted:
                record = cache.get(role + self.pool.photos[row].digest)
                if record is None:
                    missing.setdefault(row, []).append(role)
                else:
                    yield row, {role: record}
        describe = partial(_describe, cache=cache, settings=self.settings, embeds=embeds)
        work = [(self.pool.photos[row], wanted) for row, wanted in missing.items()]
        yield from zip(missing, map_in_processes(describe, work, progress=progress), strict=True)

    def _keep(self, row: int, result: Records | str) -> None:
        if isinstance(result, str):
            self.failures[row] = result
            return
        for role, record in result.items():
            if not record["vector"].size:
                self.failures[row] = NO_LEAF
            elif role == "reference":
                self.matrix[row] = record["vector"]
            else:
                self.queries[row] = _description(record)


def _describe(
    work: tuple[LabelledPhoto, list[str]], cache: ArrayCache, settings: Settings, embeds: bool
) -> Records | str:
    labelled, roles = work
    extractor = _extractor(settings, embeds)
    ways = {"reference": extractor.reference, "query": extractor.query}
    try:
        photo = read_photo(labelled.path, settings.limits)
        records = {role: _record(ways[role](photo)) for role in roles}
    except InputError as error:
        return str(error)
    if labelled.digest:
        for role, record in records.items():
            cache.put(role + labelled.digest, record)
    return records


def _record(description: Description) -> Record:
    fields = {
        "vector": np.empty(0, np.float16) if description.vector is None else description.vector,
        "embedded": np.array(description.embedded),
        "found": np.array(description.segmentation.found),
        "cluttered": np.array(description.segmentation.cluttered),
        "flaws": np.array(" ".join(description.flaws)),
    }
    layout = [(name, value.dtype, value.shape) for name, value in fields.items()]
    return np.array(tuple(fields.values()), layout)


def _description(record: Record) -> Description:
    mask = np.full((1, 1), record["found"])  # ranking reads the vector, never the pixels
    return Description(
        segmentation=Segmentation(mask, mask, cluttered=bool(record["cluttered"])),
        vector=np.array(record["vector"]),
        embedded=bool(record["embedded"]),
        flaws=tuple(str(record["flaws"]).split()),
        seconds={},
    )
