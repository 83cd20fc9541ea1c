"""Fit a model's weights again, and write them to core/leafwise/index/weights.json.

    LEAFWISE_MODEL=ID python -m benchmarks.recognition.fit

It sees only the photos of the odd species of each test set, in name order. Every species stays a
candidate. Most pairings weigh alike, so that no kind of library is given up for another.
"""

import json
from functools import partial
from itertools import islice

from benchmarks.recognition import pairings as p
from benchmarks.recognition.sets import FIELD, KEW, LAB, REGIONAL, WILD, WILD_LEAVES, sets
from leafwise.index.fitting import fit_sum, fit_verdict, rounded
from leafwise.index.weights import FILE, stored

PHOTOS_A_LIBRARY = 700
RARE_SHARE = 0.5  # of a pairing that has few species, or asks only about those held least well
RIDGE = 5e-5  # on the sum's weights


def pairings():
    """By name: the libraries, and whether the photos keep their embeddings."""
    lab, both = partial(p.across, FIELD, LAB), partial(p.across, FIELD, LAB, REGIONAL)
    found = {
        "wild": p.wild(),
        "wild, one photo": p.wild(1),
        "wild, missing": p.missing(p.wild()),
        "wild, one photo, missing": islice(p.missing(p.wild(1)), 0, None, 2),
        "wild, few species": p.few_species(p.wild()),
        "wild beside paper": p.wild_beside_paper(),
        "wild, only on paper": p.only_on_paper(WILD),
        "paper to wild": p.across(WILD, LAB, REGIONAL),
        "paper to wild, missing": p.missing(p.across(WILD, LAB, REGIONAL)),
        "paper to leaves, missing": p.missing(p.across(WILD_LEAVES, LAB, REGIONAL)),
        "lab": lab(),
        "lab, missing": p.missing(lab()),
        "lab and regional": both(),
        "lab and regional, missing": p.missing(both()),
        "lab, some regional": p.partly_regional(),
        "lab, some with two": p.few_photos(FIELD, LAB, photos=2, of_a_third=True),
        "lab, one photo": p.few_photos(FIELD, LAB, photos=1),
        "lab, one photo, missing": p.missing(p.few_photos(FIELD, LAB, photos=1)),
        "lab, few species": p.few_species(lab()),
        "lab and regional, few species": p.few_species(both()),
        "uneven, few species": p.few_species(
            p.few_photos(FIELD, LAB, REGIONAL, photos=2, of_a_third=True)
        ),
        "regional, few species": p.few_species(p.few_photos(FIELD, REGIONAL, photos=2)),
        "half outdoors, few species": p.few_species(p.half_as(WILD)),
        "outlines, few species": p.few_species(p.as_outlines()),
        "outline: few species": p.few_species(both()),
        "wild to field": p.across(FIELD, WILD),
        "wild to field, missing": p.missing(p.across(FIELD, WILD)),
        "field beside wild": p.across(FIELD, LAB, REGIONAL, WILD),
        "field, only outdoors": p.only_outdoors(),
        "field, as outlines": islice(p.missing(p.as_outlines()), 1, 2),
        "outline: lab": lab(),
        "outline: lab and regional": both(),
        "outline: missing": p.missing(both()),
    }
    if has_kew := len(sets().rows(KEW)):
        found |= {
            "kew": p.kew(),
            "kew, missing": p.missing(p.kew()),
            "kew, few species": p.few_species(p.kew()),
            "half silhouettes, few species": p.few_species(p.half_as(KEW)),
            "kew to field": p.across(FIELD, KEW),
            "kew to field, missing": p.missing(p.across(FIELD, KEW)),
            "field, as silhouettes": p.as_silhouettes(),
        }
    if sets().described.model.names:
        found |= {
            "wild by name": p.names_alone(WILD, WILD),
            "wild by name, missing": p.missing(p.names_alone(WILD, WILD)),
            "wild, a third by name": p.by_name(p.wild(), 1.5),
            "wild, most by name": p.by_name(p.wild(), 10),
            "field by name": p.names_alone(FIELD, FIELD),
            "field, a third by name": p.by_name(both(), 1.5),
        }
        if has_kew:
            found["kew by name"] = ((each.take(each.rows < 0), rows) for each, rows in p.kew())
    return found


def _odd_sample(rows):
    rows = rows[sets().is_odd(rows)]
    return rows[:: len(rows) // PHOTOS_A_LIBRARY + 1]


def fit(found):
    """By kind of photo, from the cases of each pairing."""
    fitted = {}
    for kind in sorted({case.kind for cases in found.values() for case in cases}):
        groups = [
            (own, (RARE_SHARE if "only" in name or "few species" in name else 1) / len(cases))
            for name, cases in found.items()
            if (own := [case for case in cases if case.kind == kind])
        ]
        fitted[kind] = fit_verdict(groups, fit_sum(groups, RIDGE))
    return rounded(fitted)


def gather():
    stored().setdefault(sets().described.model.id, {})  # a shipped model's measures are unscaled
    return {
        name: list(p.cases(pairing, choose=_odd_sample, embedded=not name.startswith("outline:")))
        for name, pairing in pairings().items()
    }


def write(fitted):
    stored()[sets().described.model.id] = fitted
    FILE.write_text(json.dumps(stored(), indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    write(fit(gather()))
