"""Guards on the headline figures, on a fixed part of the data.

`python -m benchmarks.recognition` measures the whole. Each floor is three points under what its
model scores here.
"""

import numpy as np
import pytest

from leafwise.computing.splits import folds
from leafwise.described import DescribedPhotos
from leafwise.index.fitted import fit_index
from leafwise.leafsets.labelled_photos import open_labelled
from leafwise.models.catalogue import DEFAULT, SMALL
from leafwise.recogniser import Recogniser
from leafwise.settings import Settings

LAB, FIELD, WILD = range(3)


@pytest.fixture(scope="module")
def described(data, weights, tmp_path_factory):
    """Every species that the three sets share: a sixth of their lab photos, half of the wild."""
    names = ("leafsnap-lab", "leafsnap-field", "wild-trees")
    shared = set.intersection(*({each.name for each in (data / name).iterdir()} for name in names))
    root = tmp_path_factory.mktemp("part")
    for name, step in zip(names, (6, 1, 2), strict=True):
        for species in shared:
            (folder := root / name / species).mkdir(parents=True)
            for photo in sorted((data / name / species).iterdir())[::step]:
                (folder / photo.name).write_bytes(photo.read_bytes())
    with open_labelled([root / name for name in names]) as photos:
        return DescribedPhotos(photos, SMALL, Settings())


def places(described, train, test):
    """Where each test photo's species stands in its answer, from 0; 5 if it is not there."""
    recogniser = Recogniser.of(described, train)
    for row in test:
        answer = recogniser.answer([described.descriptions[row]], 5)
        given = [each.species for each in answer.candidates]
        yield [*given, described.photos.species[row]].index(described.photos.species[row])


def top(found):
    found = np.array(list(found))
    return (found < 1).mean(), (found < 5).mean()


@pytest.mark.parametrize(
    ("train", "test", "floors"),
    [(LAB, FIELD, (0.68, 0.91)), (WILD, FIELD, (0.49, 0.82)), (LAB, WILD, (0.22, 0.45))],
    ids=["pressed leaves to phone photos", "outdoors to paper", "paper to outdoors"],
)
def test_a_library_names_photos_of_another_collection(described, train, test, floors):
    rows = described.photos.rows_of
    top1, top5 = top(places(described, rows([train]), rows([test])))
    assert top1 >= floors[0] and top5 >= floors[1], (top1, top5)


def test_a_library_of_plants_outdoors_names_others_like_them(described):
    rows = described.photos.rows_of([WILD])
    splits = folds(described.photos.species[rows], rows, 5, seed=1)
    top1, top5 = top(each for a, b in splits for each in places(described, rows[a], rows[b]))
    assert top1 >= 0.44 and top5 >= 0.65, (top1, top5)


def test_the_default_model_names_trees_from_their_names_alone(data, standard, tmp_path):
    for species in (data / "wild-trees").iterdir():
        (tmp_path / species.name).mkdir()
        photo = min(species.iterdir())
        (tmp_path / species.name / photo.name).write_bytes(photo.read_bytes())
    with open_labelled([tmp_path]) as photos:
        described = DescribedPhotos(photos, DEFAULT, Settings())
    rows = photos.rows_of([0])
    index = fit_index(described.references(rows).take(rows < 0))

    answers = [index.answer([photo], 5, genus_of={}) for photo in described.queries(rows)]

    given = np.array([[each.species for each in answer.candidates] for answer in answers])
    right = given == photos.species[rows, None]
    assert right[:, 0].mean() >= 0.44 and right.any(axis=1).mean() >= 0.68, right.mean(axis=0)
    sure = np.array([answer.verdict == "confident" for answer in answers])
    assert sure.any() and right[sure, 0].all()
