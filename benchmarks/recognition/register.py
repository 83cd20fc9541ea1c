"""The photo check of a register, on trees that are made of `wild-trees`' held-out photos."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.recognition import pairings as p
from benchmarks.recognition.sets import WILD, sets
from leafwise import photo_check as rule
from leafwise.index.fitted import fit_index
from leafwise.index.place import Place
from leafwise.names import agree
from leafwise_db.observations.records import KEPT_RESULTS

TOWNS, WRONG = 10, 0.1
THRESHOLDS = [step / 1000 for step in range(1, 51)]
# Of the odd half's right names. It is half of what is allowed, to leave room for other trees.
MOST_CONTRADICTED = 0.01


class Visit(NamedTuple):
    is_odd: bool
    truth: str
    results: list[tuple[str, float]]
    verdict: str
    photos: int


def _visits(pairing, photos_a_tree):
    """Each town deals the photos out to its trees anew, and has other wrong names in its counts."""
    names, visits = sets().described.photos.species_names, []
    for library, rows in pairing:
        index = fit_index(library)
        if library.model.names:
            index = index.with_names(sets().with_starter(library.names))
        photos, truths, odd = (
            sets().described.queries(rows),
            sets().species(rows),
            sets().is_odd(rows),
        )
        listed = np.unique(sets().species(sets().rows(WILD)))
        for random in map(np.random.default_rng, range(TOWNS if photos_a_tree > 1 else 1)):
            registered = sets().species(sets().rows(WILD))
            is_wrong = random.random(len(registered)) < WRONG
            registered = np.where(is_wrong, random.choice(listed, len(registered)), registered)
            place = Place.of((each, None, count) for each, count in Counter(registered).items())
            for truth in np.unique(truths):
                own = random.permutation(np.flatnonzero(truths == truth))
                for tree in own[: len(own) - len(own) % photos_a_tree].reshape(-1, photos_a_tree):
                    answer = index.answer(
                        [photos[at] for at in tree],
                        KEPT_RESULTS,
                        genus_of=sets().genus_of,
                        local_species=listed,
                        place=place,
                    )
                    results = [(sets().name_of[it.species], it.score) for it in answer.candidates]
                    visits.append(
                        Visit(odd[tree[0]], names[truth], results, answer.verdict, len(tree))
                    )
    return visits


def _check(name, visit, below):
    """`below` is the threshold on trial. A confident photo has that of several."""
    if visit.photos == 1 and visit.verdict == "confident":
        below = rule.threshold(1, visit.verdict)
    return rule.check(name, visit.results, visit.verdict, below)


def _shares(visits, below):
    """By kind of name, the share of each check. Every wrong name of the register takes its turn."""
    listed = {sets().name_of[each] for each in sets().species(sets().rows(WILD))}
    counts = {kind: Counter() for kind in ("right", "wrong", "of another genus", "of its genus")}
    for visit in visits:
        for name in listed:
            is_kin = name.split()[0] == visit.truth.split()[0]
            kinds = ("wrong", "of its genus" if is_kin else "of another genus")
            check = _check(name, visit, below)
            for kind in ("right",) if agree(name, visit.truth) else kinds:
                counts[kind][check] += 1
    return {
        kind: Counter({check: count / own.total() for check, count in own.items()})
        for kind, own in counts.items()
    }


def _wronged(visits, below):
    checks = [_check(each.truth, each, below) for each in visits]
    return checks.count("contradicts") / len(checks)


def _print(title, visits, below):
    print(f"{title}: {len(visits)} visits")
    for half, odd in {"all": (True, False), "odd": (True,), "even": (False,)}.items():
        shares = _shares([each for each in visits if each.is_odd in odd], below)
        figures = (
            f"{kind} {100 * own['contradicts']:.1f} / {100 * own['agrees']:.1f}"
            for kind, own in shares.items()
        )
        print(f"  {half}: {'; '.join(figures)}")


def photo_check():
    """Names contradicted / agreed with, in per cent. The odd half chooses the threshold."""
    libraries = {"five folds": p.wild}
    if sets().described.model.names:
        libraries["names alone"] = lambda: p.names_alone(WILD, WILD)
    for photos in (2, 1):
        found = {title: _visits(pairing(), photos) for title, pairing in libraries.items()}
        odd = [[each for each in visits if each.is_odd] for visits in found.values()]
        chosen = next(
            (
                it
                for it in THRESHOLDS[::-1]
                if max(_wronged(own, it) for own in odd) <= MOST_CONTRADICTED
            ),
            0,
        )
        in_use = rule.threshold(photos, "uncertain")
        print(f"Photos a tree: {photos}. Chosen: {chosen}. In use: {in_use}.")
        for title, visits in found.items():
            _print(title, visits, chosen)
