"""From photos, a model and an index to an answer.

The service, the command line, the Python API and evaluation all go this way.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from leafwise.arrays import Ints, Progress
from leafwise.described import DescribedPhotos
from leafwise.errors import InputError
from leafwise.imaging import Photo, read_photo
from leafwise.index.fitted import Index, fit_index
from leafwise.index.own_weights import with_own_weights
from leafwise.index.place import Place
from leafwise.index.verdicts import Answer
from leafwise.leafsets import Skipped
from leafwise.leafsets.labelled_photos import open_labelled
from leafwise.models.describer import Describer, Look
from leafwise.models.descriptor import Description
from leafwise.models.lookup import find_model
from leafwise.photos.hint import Hint, parse_hint
from leafwise.photos.organs import organ_of_each
from leafwise.settings import Settings

MOST_PHOTOS = 5


@dataclass(frozen=True)
class Result:
    species: str
    score: float
    similar: list[str]  # files of the library, nearest first


@dataclass(frozen=True)
class Identification:
    verdict: str
    reason: str
    genus: str | None
    results: list[Result]
    outline_only: bool  # the model's weights were not to be had
    reason_code: str = ""


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Make one with `fit`. The service makes its own, from an index of its library."""

    describer: Describer
    index: Index
    genus_of: Mapping[int, str]
    local_species: Collection[int] = ()
    place: Place | None = None
    # For `identify`: the names of the index's species and the files of its specimens, by id.
    names: Sequence[str] = ()
    files: Sequence[str] = ()
    skipped: list[Skipped] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Recogniser of {len(self.index.references)} photos, by {self.index.model.id}>"

    def look(self, photo: Photo, hint: Hint | None = None, organ: str = "auto") -> Look:
        unused = [name for name, each in self.index.scorers.items() if not len(each.species)]
        describer = replace(self.describer, unused=unused)
        return describer.look(photo, hint, organ, guess=not self.index.knows_scenes)

    def answer(self, photos: Sequence[Description], top: int, month: int | None = None) -> Answer:
        """One answer for the photos of one plant, taken in a month from 1 to 12."""
        return self.index.answer(
            photos,
            top,
            genus_of=self.genus_of,
            local_species=self.local_species,
            place=self.place,
            month=month,
        )

    @classmethod
    def of(cls, library: DescribedPhotos, rows: Ints) -> Self:
        """Fitted to some of the photos, none of which may have failed."""
        photos = library.photos
        failed = [Skipped(photos.photos[row].file, why) for row, why in library.failures.items()]
        genus_of = dict(enumerate(photos.genus_names))
        return cls(
            library.describer,
            with_own_weights(fit_index(library.references(rows)), genus_of),
            genus_of,
            names=photos.species_names,
            files=[photo.file for photo in photos.photos],
            skipped=photos.skipped + failed,
        )

    @classmethod
    def fit(
        cls,
        *leaf_sets: Path | str,
        progress: Progress | None = None,
        model: Path | str | None = None,
    ) -> Self:
        """Each leaf set is a folder per species, a manifest or an archive."""
        if not leaf_sets:
            raise InputError("Give at least one leaf set.", "empty_leaf_set")
        settings = Settings()
        chosen = find_model(str(model or settings.model), settings)
        with open_labelled([Path(path) for path in leaf_sets], limits=settings.limits) as photos:
            library = DescribedPhotos(photos, chosen, settings, progress)
        firsts = {photos.photos[row].digest: row for row in reversed(library.descriptions)}
        if not firsts:
            file, reason = photos.photos[0].file, library.failures[0]
            raise InputError(f"No photo can be used. {file}: {reason}", "empty_leaf_set")
        return cls.of(library, np.array(sorted(firsts.values())))

    @property
    def species(self) -> list[str]:
        return [self.names[species] for species in np.unique(self.index.references.species)]

    def identify(
        self,
        *photos: Path | str | bytes,
        top: int = 5,
        hint: Mapping[str, object] | None = None,
        organ: str | Sequence[str] | None = None,
    ) -> Identification:
        """One answer for one to five photos of a plant."""
        if not 1 <= len(photos) <= MOST_PHOTOS:
            raise InputError(
                f"Give 1 to {MOST_PHOTOS} photos of one plant, not {len(photos)}.", "photo_count"
            )
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}.", "invalid_top")
        organs, limits = organ_of_each(organ, len(photos)), Settings().limits
        marks = None if hint is None else parse_hint(hint, len(photos))
        described = []
        for at, source in enumerate(photos):
            photo = read_photo(source if isinstance(source, bytes) else Path(source), limits)
            own_marks = marks if marks and marks.photo == at else None
            described.append(self.look(photo, own_marks, organs[at]).description)
        answer = self.answer(described, top)
        results = [
            Result(self.names[each.species], each.score, [self.files[row] for row in each.similar])
            for each in answer.candidates
        ]
        return Identification(
            answer.verdict,
            answer.reason,
            answer.genus,
            results,
            answer.outline_only,
            answer.reason_code,
        )
