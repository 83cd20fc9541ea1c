"""Identifying photos in a Python program, with no service and no database."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from leafwise.arrays import Progress
from leafwise.errors import InputError
from leafwise.evaluation.descriptions import Library
from leafwise.hint import parse_hint
from leafwise.imaging import read_photo
from leafwise.index.fitted import fit_index
from leafwise.leafsets import Skipped
from leafwise.leafsets.labelled_photos import open_labelled
from leafwise.settings import Settings

MOST_PHOTOS = 5


@dataclass(frozen=True)
class Match:
    species: str
    score: float
    similar: list[str]  # files of the library, nearest first


@dataclass(frozen=True)
class Identification:
    verdict: str
    reason: str
    genus: str | None
    results: list[Match]
    outline_only: bool  # the model's weights were not to be had


class Recogniser:
    """The service's default model, fitted to leaf sets on disk. Make one with `fit`."""

    def __init__(self, library: Library) -> None:
        pool = library.pool
        failed = [Skipped(pool.photos[row].file, why) for row, why in library.failures.items()]
        firsts = {
            photo.digest: row
            for row, photo in reversed(list(enumerate(pool.photos)))
            if row not in library.failures
        }
        if not firsts:
            raise InputError(
                f"No photo can be used. {failed[0].file}: {failed[0].reason}", "empty_leaf_set"
            )
        rows = np.array(sorted(firsts.values()))
        self._library = library
        self._index = fit_index(library.references(rows))
        self.species = [pool.species_names[species] for species in np.unique(pool.species[rows])]
        self.skipped = pool.skipped + failed

    @classmethod
    def fit(cls, *leaf_sets: Path | str, progress: Progress | None = None) -> Self:
        """Each leaf set is a folder per species, a manifest or an archive."""
        if not leaf_sets:
            raise InputError("Give at least one leaf set.", "empty_leaf_set")
        settings = Settings()
        with open_labelled([Path(path) for path in leaf_sets], limits=settings.limits) as pool:
            rows = np.arange(len(pool.photos))
            return cls(Library(pool, rows, rows[:0], settings, progress))

    def identify(
        self, *photos: Path | str | bytes, top: int = 5, hint: Mapping[str, object] | None = None
    ) -> Identification:
        """One answer for one to five photos of a plant."""
        if not 1 <= len(photos) <= MOST_PHOTOS:
            raise InputError(
                f"Give 1 to {MOST_PHOTOS} photos of one plant, not {len(photos)}.", "photo_count"
            )
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}.", "invalid_top")
        library, pool = self._library, self._library.pool
        marks = None if hint is None else parse_hint(hint, len(photos))
        sources = (photo if isinstance(photo, bytes) else Path(photo) for photo in photos)
        described = [
            library.extractor.query(
                read_photo(source, library.settings.limits),
                marks if marks and marks.photo == place else None,
            )
            for place, source in enumerate(sources)
        ]
        answer = self._index.answer(described, top, genus_of=dict(enumerate(pool.genus_names)))
        results = [
            Match(
                pool.species_names[candidate.species],
                candidate.score,
                [pool.photos[row].file for row in candidate.similar],
            )
            for candidate in answer.candidates
        ]
        return Identification(
            answer.verdict, answer.reason, answer.genus, results, answer.outline_only
        )
