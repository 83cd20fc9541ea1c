"""Knowing when it does not know."""

import numpy as np

from benchmarks.described_sets import describe
from benchmarks.recognition import pairings as p
from benchmarks.recognition.sets import FIELD, LAB, REGIONAL, WILD, WILD_LEAVES, sets
from leafwise.index.verdicts import Candidate, judge, margins


def _outcome(case):
    scores, odds = case.outcome()
    first, genus_of = scores.argmax(), sets().genus_of
    given = int(case.ranking.species[first])
    passed = margins([case.ranking], first, odds)
    answer = judge(
        [Candidate(given, scores[first], [])], passed, genus_of[given], [case.photo], False
    )
    wrong_genus = answer.genus not in (None, genus_of[case.truth])
    sure, unknown = (answer.verdict == each for each in ("confident", "unknown_species"))
    return (
        case.is_odd,
        case.is_held,
        given == case.truth,
        sure,
        bool(answer.genus),
        wrong_genus,
        unknown,
    )


def _share(values):
    return f"{100 * values.mean():.1f}" if len(values) else "–"


def _report(title, cases):
    odd, *table = np.array([_outcome(case) for case in cases]).T
    print(title)
    for half, rows in (("all", odd | ~odd), ("odd", odd), ("even", ~odd)):
        held, right, sure, genus, wrong_genus, unknown = (each[rows] for each in table)
        line = (
            f"  {half}: confident {_share(sure[held])}, {right[held & sure].sum()} of "
            f"{(held & sure).sum()} right ({_share(right[held & sure])}); genus "
            f"{_share(genus[held])}, {_share(~wrong_genus[held & genus])} right; "
            f"unknown {_share(unknown[held])}"
        )
        if not held.all():
            line += (
                f". Missing: confident {_share(sure[~held])}, and wrong "
                f"{_share((sure & ~right)[~held])}; wrong genus {_share(wrong_genus[~held])}; "
                f"unknown {_share(unknown[~held])}"
            )
        print(line)


def verdicts():
    """On each pairing, and with each third of the species left out in turn."""
    lacking = {
        "wild-trees by name": p.names_alone(WILD, WILD),
        "wild-trees": p.wild(),
        "wild-trees → field": p.across(FIELD, WILD),
        "lab + regional → wild-leaves": p.across(WILD_LEAVES, LAB, REGIONAL),
        "lab → field": p.across(FIELD, LAB),
        "lab + regional → field": p.across(FIELD, LAB, REGIONAL),
    }
    lacking = {
        f"{title}, a third missing": p.cases(p.missing(each)) for title, each in lacking.items()
    }
    for title, cases in (p.headline() | lacking).items():
        if cases := list(cases):
            _report(title, [case.without_starter() for case in cases])
            if sets().starter.species.size:
                _report(f"{title}, with the starter", cases)
            if sets().starter.species.size and title in lacking:
                lacked = [case.with_starter_lacking_it() for case in cases]
                _report(f"{title}, from the starter too", lacked)


def no_plant():
    """The share of photos that are called `no_leaf`."""
    things = describe("everyday").library
    rows = np.flatnonzero(["lawns" not in each.file for each in things.photos.photos])
    for title, photos in {
        "everyday, outside its lawns": things.queries(rows),
        WILD: sets().described.queries(sets().rows(WILD)),
        FIELD: sets().described.queries(sets().rows(FIELD)),
    }.items():
        refused = np.array([photo.vector is None for photo in photos])
        print(f"{title}: {refused.sum()} of {len(refused)} ({_share(refused)})")
