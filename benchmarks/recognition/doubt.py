"""Knowing when it does not know."""

from collections import Counter

import numpy as np

from benchmarks.described_sets import data_folder
from benchmarks.recognition.sets import (
    FIELD,
    KEW,
    LAB,
    REGIONAL,
    WILD,
    index_of,
    is_odd,
    photos_of,
    sets,
    wild_folds,
)
from leafwise.imaging import read_photo
from leafwise.index.fitted import fit_index
from leafwise.recogniser import Recogniser


def _outcomes(index, photos):
    """Each photo's species, and whether it is known, confident, right, and given which genus."""
    genera = dict(enumerate(sets().library.photos.genus_names))
    for species, photo in photos:
        if photo and (answer := index.answer([photo], 1, genus_of=genera)).candidates:
            yield (
                species,
                species in index.references.species,
                answer.verdict == "confident",
                answer.candidates[0].species == species,
                answer.genus is not None,
                answer.genus == genera[species],
            )


def _share(values):
    return f"{values.mean():.3f}" if len(values) else "–"


def _report(title, name, outcomes):
    table = np.array(list(outcomes))
    odd = is_odd(name, table[:, 0])
    print(title)
    for half, rows in (("all", table), ("odd", table[odd]), ("even", table[~odd])):
        known, confident, right, genus, right_genus = rows[:, 1:].T.astype(bool)
        alone = genus & ~confident
        print(
            f"  {half}: confident on {_share(confident[known])} of known species' photos, "
            f"{_share(right[known & confident])} right, and on {_share(confident[~known])} of "
            f"missing ones. A genus on {_share(genus)}, {_share(right_genus[genus])} right; of "
            f"missing species on {_share(genus[~known])}, {_share(right_genus[genus & ~known])} "
            f"right ({_share(right_genus[alone & ~known])} where no species is confident)"
        )


def _thirds_left_out(library, photos):
    thirds = np.unique(library.species, return_inverse=True)[1] % 3
    for third in range(3):
        yield from _outcomes(fit_index(library.take(thirds != third)), photos)


def doubt():
    """With a third of the species left out, each third in turn, and with none."""
    field, paper = photos_of(FIELD), sets().references(LAB, REGIONAL)
    _report("lab + regional, a third left out", FIELD, _thirds_left_out(paper, field))
    _report("lab + regional, whole", FIELD, _outcomes(index_of(LAB, REGIONAL), field))
    left_out = (row for fold in wild_folds() for row in _thirds_left_out(*fold))
    _report(f"{WILD}, a third left out", WILD, left_out)
    whole = (row for train, test in wild_folds() for row in _outcomes(fit_index(train), test))
    _report(f"{WILD}, whole", WILD, whole)


def starter():
    """A fresh install, which lacks most species."""
    _report("field photos", FIELD, _outcomes(index_of(KEW), photos_of(FIELD)))
    library, rows = sets().library, sets().rows(WILD)
    traced = library.describe(rows, guess=True)[0]
    photos = [(library.photos.species[row], traced.get(row)) for row in rows]
    _report(WILD, WILD, _outcomes(index_of(KEW), photos))


def other_things():
    """Pictures that are not of a leaf."""
    files = sorted((data_folder() / "formats").glob("*.*"))
    photos = [read_photo(path) for path in files if path.suffix not in (".md", ".json")]
    for names in ([LAB, REGIONAL], [WILD], [KEW]):
        recogniser = Recogniser(sets().library.extractor, index_of(*names), {})
        answers = (recogniser.answer([recogniser.look(each).description], 1) for each in photos)
        print(f"{' + '.join(names)}: {dict(Counter(answer.verdict for answer in answers))}")
