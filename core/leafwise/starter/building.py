"""Computing the starter library from its silhouettes."""

from pathlib import Path

from leafwise.arrays import Progress
from leafwise.described import DescribedPhotos
from leafwise.errors import InputError, UnavailableError
from leafwise.leafsets.labelled_photos import open_labelled
from leafwise.models.layout import KIND, Kind
from leafwise.settings import Settings
from leafwise.starter import MADE_BY, Starter


def describe_silhouettes(
    path: Path, settings: Settings, progress: Progress | None = None
) -> Starter:
    with open_labelled([path]) as labelled:
        described = DescribedPhotos(labelled, MADE_BY, settings, progress)
    if described.why_no_weights:
        raise UnavailableError(described.why_no_weights, "weights_missing")
    for photo, vector in zip(labelled.photos, described.matrix, strict=True):
        if vector[KIND] != Kind.SILHOUETTE:
            raise InputError(
                f"{photo.file} is not the silhouette of a leaf, and the starter holds no other."
            )
    return Starter([photo.species for photo in labelled.photos], described.matrix)
