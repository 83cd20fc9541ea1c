"""Fit a model's weights again, and write them to core/leafwise/index/weights.json.

    LEAFWISE_MODEL=ID python -m benchmarks.recognition.fit

It sees only the photos of the odd species of each test set, in name order. Every species stays a
candidate. Each pairing weighs alike, so that no kind of library is given up for another.
"""

import json
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.recognition import pairings as p
from benchmarks.recognition.sets import FIELD, KEW, LAB, REGIONAL, WILD, sets
from leafwise.index.weights import FILE, Weights

PHOTOS_A_LIBRARY = 250
RIDGE = 2e-4  # on the sum's weights
# What each pairing must meet. They lie inside the figures that we state, which other species must
# meet too.
WRONG_WHEN_CONFIDENT, CONFIDENT_WHEN_MISSING = 0.02, 0.04
WRONG_GENUS, WRONG_GENUS_WHEN_MISSING = 0.04, 0.015
TURNED_AWAY = 0.02


def pairings():
    """By name: the libraries, and whether the photos keep their embeddings."""
    lab, both = partial(p.across, FIELD, LAB), partial(p.across, FIELD, LAB, REGIONAL)
    found = {
        "wild": p.wild(),
        "wild, one photo": p.wild(1),
        "wild, missing": p.missing(p.wild()),
        "wild beside paper": p.wild_beside_paper(),
        "wild, only on paper": p.only_on_paper(WILD),
        "paper to wild": p.across(WILD, LAB, REGIONAL),
        "lab": lab(),
        "lab, missing": p.missing(lab()),
        "lab and regional": both(),
        "lab and regional, missing": p.missing(both()),
        "lab, some with two": p.few_photos(FIELD, LAB, photos=2, of_a_third=True),
        "lab, one photo": p.few_photos(FIELD, LAB, photos=1),
        "wild to field": p.across(FIELD, WILD),
        "wild to field, missing": p.missing(p.across(FIELD, WILD)),
        "field beside wild": p.across(FIELD, LAB, REGIONAL, WILD),
        "field, only outdoors": p.only_outdoors(),
        "outline: lab": lab(),
        "outline: lab and regional": both(),
        "outline: missing": p.missing(both()),
    }
    if has_kew := len(sets().rows(KEW)):
        found |= {
            "kew": p.kew(),
            "kew, missing": p.missing(p.kew()),
            "kew to field": p.across(FIELD, KEW),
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


def _table(case, names):
    """The measures of the library's own species, and the place of the true one."""
    ranking = case.ranking
    table = np.zeros((len(ranking.species), len(names)), np.float32)
    for opinion in ranking.opinions:
        for name, values in opinion.measures.items():
            table[opinion.places, names.index(name)] = values
    own = (case.prior >= 0) & ranking.judged
    return table[own], np.searchsorted(ranking.species[own], case.truth)


def fit_sum(groups):
    """A conditional logit, by Newton's method. Each group is some cases and their weight."""
    every = [case for cases, _ in groups for case in cases]
    names = sorted(
        {name for case in every for one in case.ranking.opinions for name in one.measures}
    )
    tables = [
        (*_table(case, names), share) for cases, share in groups for case in cases if case.is_held
    ]
    total, weights = sum(share for *_, share in tables), np.zeros(len(names))

    def measured(weights):
        loss, slope, curve = (
            RIDGE * weights @ weights / 2,
            RIDGE * weights,
            RIDGE * np.eye(len(names)),
        )
        for table, truth, share in tables:
            logs = log_softmax(table @ weights)
            apart = table - np.exp(logs) @ table
            loss, slope = loss - share / total * logs[truth], slope - share / total * apart[truth]
            curve += share / total * (apart.T * np.exp(logs)) @ apart
        return loss, np.linalg.solve(curve, slope)

    (loss, step), length = measured(weights), 1.0
    while length * np.abs(step).max() > 0.02:
        if (trial := measured(weights - length * step))[0] < loss:
            weights, (loss, step), length = weights - length * step, trial, 1.0
        else:
            length /= 2
    return dict(zip(names, weights, strict=True))


def _logistic(rows, labels, shares):
    names = sorted({name for row in rows for name in row})
    table = np.array([[row.get(name, 0) for name in names] for row in rows])
    spread = table.std(axis=0) + 1e-3
    fitted = LogisticRegression(C=0.1, max_iter=500)
    fitted.fit((table - table.mean(axis=0)) / spread, labels, shares / shares.mean())
    weights = fitted.coef_[0] / spread
    bias = fitted.intercept_[0] - weights @ table.mean(axis=0)
    return dict(zip(names, weights, strict=True)) | {"bias": bias}, table @ weights + bias


def _least(logits, groups, is_met):
    """The lowest threshold from which every group meets a condition, given which cases pass it."""
    for threshold in np.arange(8, 0, -0.05):
        if not all(is_met(logits > threshold - 0.05, group) for group in groups):
            return threshold
    return 0.0


def _at_most(share, events, among):
    """A single event is let pass, since a small group would otherwise decide by chance."""
    return np.count_nonzero(events & among) <= max(share * np.count_nonzero(among), 1)


def fit_verdict(groups, summed):
    """Each library is tried with the starter and without."""
    weights, rows, facts = Weights(summed, {}, {}, {}), [], []
    variants = [
        (
            [
                change(replace(case, ranking=replace(case.ranking, weights=weights)))
                for case in cases
            ],
            share,
        )
        for cases, share in groups
        for change in [
            p.Case.without_starter,
            *[lambda case: case] * bool(sets().starter.species.size),
        ]
    ]
    for group, (cases, share) in enumerate(variants):
        for case in cases:
            scores, odds = case.outcome()
            given, genus_of = int(case.ranking.species[scores.argmax()]), sets().genus_of
            rows.append(odds | case.ranking.measures_of(scores.argmax()))
            is_ranked = case.truth in case.ranking.species[scores > 0]
            same_genus = genus_of[given] == genus_of[case.truth]
            facts.append((given == case.truth, same_genus, case.is_held, is_ranked, share, group))
    *flags, shares, numbers = np.array(facts, float).T
    right, right_genus, held, ranked = np.array(flags, bool)
    groups = [numbers == number for number in np.unique(numbers)]

    genus, logits = _logistic(rows, right_genus, shares)
    genus["threshold"] = _least(
        logits,
        groups,
        lambda stated, own: (
            _at_most(WRONG_GENUS, ~right_genus, stated & own & held)
            and _at_most(WRONG_GENUS_WHEN_MISSING, stated & ~right_genus, own & ~held)
        ),
    )
    has_genus = logits > genus["threshold"]
    species, logits = _logistic(rows, right, shares)
    species["threshold"] = _least(
        np.where(has_genus, logits, -np.inf),
        groups,
        lambda sure, own: (
            _at_most(WRONG_WHEN_CONFIDENT, ~right, sure & own & held)
            and _at_most(CONFIDENT_WHEN_MISSING, sure & ~right, own & ~held)
        ),
    )
    is_held, logits = _logistic(rows, ranked, shares)
    lowest = (np.quantile(logits[own & held], TURNED_AWAY) for own in groups if (own & held).any())
    return {"species": species, "genus": genus, "held": is_held | {"threshold": min(lowest)}}


def fit(found):
    """By kind of photo, from the cases of each pairing."""
    fitted = {}
    for kind in sorted({case.kind for cases in found.values() for case in cases}):
        groups = [
            (own, 1 / len(cases))
            for cases in found.values()
            if (own := [case for case in cases if case.kind == kind])
        ]
        summed = fit_sum(groups)
        fitted[kind] = {
            part: {name: round(float(each), 3) for name, each in sorted(numbers.items())}
            for part, numbers in {"sum": summed, **fit_verdict(groups, summed)}.items()
        }
    return fitted


def gather():
    return {
        name: list(p.cases(pairing, choose=_odd_sample, embedded=not name.startswith("outline")))
        for name, pairing in pairings().items()
    }


def write(fitted):
    stored = json.loads(FILE.read_bytes()) | {sets().described.model.id: fitted}
    FILE.write_text(json.dumps(stored, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    write(fit(gather()))
