"""Fit a model's weights again, and write them to core/leafwise/index/weights.json.

    LEAFWISE_MODEL=ID python -m benchmarks.recognition.fit

It sees only the photos of the odd species of each test set, in name order. Every species stays a
candidate. Most pairings weigh alike, so that no kind of library is given up for another.
"""

import json
from dataclasses import replace
from functools import partial
from itertools import islice, product

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from benchmarks.recognition import pairings as p
from benchmarks.recognition.sets import FIELD, KEW, LAB, REGIONAL, WILD, WILD_LEAVES, sets
from leafwise.index.weights import FILE, Weights, weighted

PHOTOS_A_LIBRARY = 700
RARE_SHARE = 0.5  # of a pairing that has few species, or asks only about those held least well
RIDGE = 5e-5  # on the sum's weights
# What each pairing must meet. They lie inside the figures that we state, which other species must
# meet too.
WRONG_WHEN_CONFIDENT, CONFIDENT_WHEN_MISSING = 0.025, 0.045
WRONG_GENUS, WRONG_GENUS_WHEN_MISSING = 0.05, 0.015
TURNED_AWAY = 0.02  # the share of photos that may be called unknown though their answer is right
# A verdict may only grow surer with these, so that it holds for photos unlike any in the fit.
_EVIDENCE = ("odds", ".mean", ".nearest", ".resemblance", ".votes", ".fit")
_THRESHOLDS = np.arange(-5, 30, 0.05)
# One threshold for all would be that of the least safe library. So it may rise where species are
# few, and fall where all have photos from several collections.
_TILTS = -np.arange(0, 13, 1.5), np.arange(0, 4.1, 0.5)
_LEAST_SPREAD, _VERDICT_RIDGE = 0.15, 10  # a measure that hardly varies must not get a huge weight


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


def _table(case):
    """The measures of the library's own species by their lead and name; the true one's place."""
    ranking, table = case.ranking, {}
    own = (case.prior >= 0) & ranking.judged
    for lead in np.unique(ranking.leads[own]):
        for opinion in ranking.opinions[lead:]:
            for name, values in opinion.measures.items():
                column = np.zeros(len(own), np.float32)
                column[opinion.places] = values
                table[ranking.opinions[lead].scorer, name] = (column * (ranking.leads == lead))[own]
    return table, np.searchsorted(ranking.species[own], case.truth)


def fit_sum(groups):
    """A conditional logit, by Newton's method. Each group is some cases and their weight."""
    libraries = {}
    for cases, share in groups:
        for case in filter(lambda case: case.is_held, cases):
            table, truth = _table(case)
            libraries.setdefault((id(case.prior), share, *table), []).append((table, truth))
    names = sorted({name for _, _, *own in libraries for name in own})
    blocks = [
        (
            np.array([names.index(name) for name in own]),
            np.array([np.column_stack([*table.values()]) for table, _ in found]),
            (np.arange(len(found)), [truth for _, truth in found]),
            share,
        )
        for (_, share, *own), found in libraries.items()
    ]
    total, weights = (
        sum(len(tables) * share for _, tables, _, share in blocks),
        np.zeros(len(names)),
    )

    def measured(weights):
        loss, slope, curve = (
            RIDGE * weights @ weights / 2,
            RIDGE * weights,
            RIDGE * np.eye(len(names)),
        )
        for columns, tables, truths, share in blocks:
            logs = log_softmax(tables @ weights[columns].astype(np.float32), axis=1)
            apart = tables - np.exp(logs)[:, None] @ tables
            loss -= share / total * logs[truths].sum()
            slope[columns] -= share / total * apart[truths].sum(axis=0)
            apart = (apart * np.exp(logs / 2)[..., None]).reshape(-1, len(columns))
            curve[np.ix_(columns, columns)] += share / total * apart.T @ apart
        return loss, np.linalg.solve(curve, slope)

    (loss, step), length = measured(weights), 1.0
    while length * np.abs(step).max() > 0.02:
        if (trial := measured(weights - length * step))[0] < loss:
            weights, (loss, step), length = weights - length * step, trial, 1.0
        else:
            length /= 2
    summed = {}
    for (lead, name), weight in zip(names, weights, strict=True):
        summed.setdefault(lead, {})[name] = weight
    return summed


def _logistic(rows, labels, shares):
    if labels.all() or not labels.any():
        return {"bias": 5.0 if labels.all() else -5.0}
    names = sorted({name for row in rows for name in row})
    table = np.array([[row.get(name, 0) for name in names] for row in rows])
    centre, spread = table.mean(axis=0), np.maximum(table.std(axis=0), _LEAST_SPREAD)
    table = np.column_stack([(table - centre) / spread, np.ones(len(rows))])
    shares, ridge = shares / shares.sum(), np.append([_VERDICT_RIDGE / len(rows)] * len(names), 0)

    def loss(weights):
        logits = table @ weights
        value = shares @ (np.logaddexp(0, logits) - labels * logits) + ridge @ weights**2 / 2
        return value, (shares * (expit(logits) - labels)) @ table + ridge * weights

    bounds = [(0 if name.endswith(_EVIDENCE) else None, None) for name in [*names, "bias"]]
    *weights, bias = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    weights = weights / spread
    return dict(zip(names, weights, strict=True)) | {"bias": bias - weights @ centre}


def _tilted(lead):
    """The measures for the tilts. Breadth on paper says nothing of a photo of another kind."""
    return f"{lead}.few_species", "leaves.among_broad"


def _lead(ranking, place):
    return ranking.opinions[ranking.leads[place].max(initial=-1)].scorer


def _answers(groups, summed):
    """Of each case: the first species' lead and measures, and how the answer fared.

    Among species with leaves, one that is known by name alone is outshone: it counts as missing.
    """
    weights = {lead: Weights(each, {}, {}, {}, {}) for lead, each in summed.items()}
    variants = [p.Case.without_starter, p.Case.with_starter_lacking_it]
    variants = variants[: 1 + bool(sets().starter.species.size)]
    for group, ((cases, share), variant) in enumerate(product(groups, variants)):
        for case in cases:
            case = variant(replace(case, ranking=replace(case.ranking, weights=weights)))
            ranking, (scores, odds), genus_of = case.ranking, case.outcome(), sets().genus_of
            given = int(ranking.species[first := scores.argmax()])
            yield (
                lead := _lead(ranking, first),
                odds | ranking.measures_of(first),
                given == case.truth,
                genus_of[given] == genus_of[case.truth],
                case.is_held,
                lead == "leaves" and _lead(ranking, ranking.species == case.truth) == "names",
                share,
                group,
            )


def _likeness(row):
    """The measures that mean the same in every library. Outlines have only their means."""
    plain = {name: each for name, each in row.items() if name.endswith((".resemblance", ".fit"))}
    return plain or {name: each for name, each in row.items() if name.endswith(".mean")}


def fit_verdict(groups, summed):
    """By lead, the logistic models. The thresholds of `confident` are the same for all leads."""
    leads, rows, right, right_genus, held, outshone, shares, numbers = map(
        np.array, zip(*_answers(groups, summed), strict=True)
    )
    # A pairing sets the thresholds of the kind of photo that it mostly has.
    is_tested = np.bincount(numbers, shares) > RARE_SHARE / 2
    fitted = {lead: {"sum": summed[lead]} for lead in set(leads.tolist())}
    traits = np.array(
        [
            [row.get(name, 0) for name in _tilted(lead)]
            for lead, row in zip(leads, rows, strict=True)
        ]
    )

    def modelled(part, labels, among=True, rows=rows):
        logits = np.zeros(len(rows))
        for lead, parts in fitted.items():
            seen, own = (leads == lead) & among, leads == lead
            parts[part] = _logistic(rows[seen], labels[seen], shares[seen])
            logits[own] = [weighted(parts[part], row | {"bias": 1}) for row in rows[own]]
        return logits

    def counts(levels, which):
        """For each pairing and threshold, how many of these answers pass."""
        table = np.zeros((len(is_tested), len(_THRESHOLDS) + 1))
        np.add.at(table, (numbers[which], levels[which]), 1)
        return table[is_tested, :0:-1].cumsum(axis=1)[:, ::-1]

    def limited(part, logits, wrong, of_passed=(), of_all=()):
        """Which answers pass, under the tilt and threshold that pass most within the limits.

        A limit is a share, and the answers that it is a share of. A single wrong one is let pass,
        since a small pairing would otherwise decide by chance.
        """

        def trial(tilt):
            levels = np.searchsorted(_THRESHOLDS, logits + traits @ tilt)
            allowed = [(share * counts(levels, own), own) for share, own in of_passed]
            allowed += [(share * counts(0 * levels + 1, own)[:, :1], own) for share, own in of_all]
            holds = [counts(levels, wrong & own) <= np.maximum(most, 1) for most, own in allowed]
            at = np.all(holds, axis=(0, 1)).argmax()
            return levels > at, tilt, _THRESHOLDS[at]

        trials = map(trial, product(*_TILTS))
        passed, tilt, threshold = max(trials, key=lambda each: shares @ (each[0] & ~wrong))
        for lead, parts in fitted.items():
            parts[part]["threshold"] = threshold
            for name, more in zip(_tilted(lead), tilt, strict=True):
                if name in parts[part]:
                    parts[part][name] += more
        return np.where(passed, 0, -np.inf)

    passed = limited(
        "genus",
        modelled("genus", right_genus),
        ~right_genus,
        of_passed=[(WRONG_GENUS, held)],
        of_all=[(WRONG_GENUS_WHEN_MISSING, ~held)],
    )
    passed = limited(
        "species",
        passed + modelled("species", right, held),
        ~right,
        of_passed=[(WRONG_WHEN_CONFIDENT, held & ~outshone)],
    )
    limited(
        "held",
        passed + modelled("held", held & ~outshone),
        ~right,
        of_all=[(CONFIDENT_WHEN_MISSING, ~held | outshone)],
    )
    alike = modelled("alike", right, rows=np.array([_likeness(row) for row in rows]))
    asked = [held & (numbers == each) for each in np.flatnonzero(is_tested)]
    for lead, parts in fitted.items():
        named = right & (leads == lead)
        parts["alike"]["threshold"] = min(
            np.quantile(np.where(named, alike, np.inf)[own], TURNED_AWAY, method="higher")
            for own in (*asked, named)
        )
    return fitted


def _rounded(numbers):
    if isinstance(numbers, dict):
        return {name: rounded for name, each in numbers.items() if (rounded := _rounded(each)) != 0}
    return round(float(numbers), 3)


def fit(found):
    """By kind of photo, from the cases of each pairing."""
    fitted = {}
    for kind in sorted({case.kind for cases in found.values() for case in cases}):
        groups = [
            (own, (RARE_SHARE if "only" in name or "few species" in name else 1) / len(cases))
            for name, cases in found.items()
            if (own := [case for case in cases if case.kind == kind])
        ]
        fitted[kind] = fit_verdict(groups, fit_sum(groups))
    return _rounded(fitted)


def gather():
    return {
        name: list(p.cases(pairing, choose=_odd_sample, embedded=not name.startswith("outline:")))
        for name, pairing in pairings().items()
    }


def write(fitted):
    stored = json.loads(FILE.read_bytes()) | {sets().described.model.id: fitted}
    FILE.write_text(json.dumps(stored, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    write(fit(gather()))
